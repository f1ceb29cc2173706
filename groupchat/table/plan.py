"""When the table is made: before the talk, again for the closing if something may have changed it, and for a what-if.

The run goes on without a table if the budget refuses its call, or if the answer cannot be read.
"""

import re

from groupchat import events as e
from groupchat import names
from groupchat.cards import table_text
from groupchat.cards.table import Table
from groupchat.prompting.calls import language_events
from groupchat.sources.evidence import Evidence
from groupchat.sources.views import what_people_wrote
from groupchat.speech.options import is_named_in, names_to_choose_from, respelt
from groupchat.state import Run, State
from groupchat.state.steps import Ask, Steps, optional_answer, record
from groupchat.table import calls, cells
from groupchat.table.scoring import scored

_MOST_CRITERIA = _MOST_OPTIONS = 20
"""A table with more comes from a model that has run on."""
_MAY_NAME_OPTIONS = re.compile(r"\b(?:or|vs|versus)\b", re.IGNORECASE)


def _is_wanted(run: Run) -> bool:
    """The table's own call looks for options if they may be above the question, or if framing has not read it."""
    setup = run.setup
    if not (run.panel.table and run.panel.closing == "verdict"):
        return False
    has_options = _MAY_NAME_OPTIONS.search(run.opened.text) if setup.has_options is None else setup.has_options
    return bool(setup.compared or setup.options or has_options or setup.above)


def is_due(run: Run) -> bool:
    """Whether a table is still to be made before this run's verdict."""
    return _is_wanted(run) and (run.tables.latest is None or run.tables.is_stale)


def before_the_talk(state: State, run: Run) -> Steps:
    if run.tables.latest or run.talk.moves or run.setup.kind == "update":
        return ()
    if run.setup.kind != "follow_up":
        return _make(state, run, is_for_people=True) if _is_wanted(run) else ()
    if (changes_figures := run.setup.changes_figures) is None:
        changes_figures = any(map(str.isdigit, run.opened.text))
    return _make(state, run, is_for_people=True) if state.table and (changes_figures or state.material.new) else ()


def before_the_vote(state: State, run: Run, calls_after: int) -> Steps:
    return _make(state, run, calls_after=calls_after) if is_due(run) else ()


def _make(state: State, run: Run, *, is_for_people: bool = False, calls_after: int = 0) -> Steps:
    key, chair, last = run.key("table"), run.panel.moderator, state.table
    known = last.options if last else run.setup.compared or run.setup.options or names_to_choose_from(run.opened.text)
    if (text := optional_answer(run, key, retried=True)) is None:
        return (Ask(key, "table", chair, *calls.table(known, again=last is not None), followed_by=calls_after),)
    given = calls.GivenTable.read_if_whole(text)
    language = run.setup.language or given.language
    table = _worked_out(state, run, given, known, language)
    has_nothing_to_compare = not known and not given.cells and given.is_whole
    earlier = run.tables.posted or state.table_on_the_card
    is_news = table is not None
    if run.setup.kind == "follow_up" and earlier:
        is_news = table is None or bool(table_text.changes(table, earlier, language))
    made = e.Tabulated(
        speaker=chair.name,
        table=table,
        earlier=earlier,
        has_failed=table is None and not has_nothing_to_compare,
        is_news=is_for_people and is_news,
        language=language,
        ruled_out=_advocates_ruled_out(run, table),
    )
    return record(made, *language_events(run, given.language))


def _worked_out(state: State, run: Run, given: calls.GivenTable, known: tuple[str, ...], language: str) -> Table | None:
    """Returns None if the answer is no table of these options."""
    said = what_people_wrote(state, run)
    options = known
    if not known or state.table:
        others = names.distinct(cell.option for cell in given.cells if not cells.match(cell.option, known))
        options += respelt((one for one in others[:_MOST_OPTIONS] if one and is_named_in(one, said)), said)
    titles = [criterion.name for criterion in given.criteria]
    if not 2 <= len(options) <= _MOST_OPTIONS or len(titles) > _MOST_CRITERIA:
        return None
    if not any(cells.match(cell.option, options) and cells.match(cell.criterion, titles) for cell in given.cells):
        return None
    table = cells.checked(given, options, Evidence(state, run, options=options, language=language), said)
    return scored(table) if table.criteria else None


def _advocates_ruled_out(run: Run, table: Table | None) -> tuple[str, ...]:
    out = table.ruled_out if table else ()
    return tuple(seat for seat, option in zip(run.setup.advocates, run.setup.compared, strict=False) if option in out)
