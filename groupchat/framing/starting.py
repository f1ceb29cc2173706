"""Opening a run: a first one, a follow-up, a cast, an update, or the last one again. All of them go through `_open`."""

from dataclasses import replace

from groupchat import events as e
from groupchat import wording
from groupchat.acts import Asked, InputContext, Meaning, Notice, Opening, Typed
from groupchat.catalog import builtin_panels
from groupchat.events.setup import Frames
from groupchat.framing import plan, words
from groupchat.names import canonical, distinct
from groupchat.panel import MAX_TOPIC, Panel
from groupchat.panel.copies import derive
from groupchat.panel.definition import purpose
from groupchat.speech import phrases
from groupchat.speech.typed import has_question_mark, split_panel
from groupchat.state import Run, Tally

_A_PASTE = 200
"""A line of this many characters is taken for pasted material."""


def start(context: InputContext, act: Asked, to: str | None = None) -> Meaning:
    """A topic that names no panel follows up on the last full run, if a panel has had one."""
    panels, last = context.panels, None if act.is_polled else context.state.last_full_run
    if context.state.live:
        return Notice(wording.ALREADY_RUNNING)
    chosen, topic = act.panel, act.topic
    if chosen is None:
        name, topic = split_panel(topic, {*panels.panels, *panels.broken})
        if name and (chosen := panels.get(name)) is None:
            return Notice(words.broken_panel(panels.broken[name]), public=True)
    if len(topic) > MAX_TOPIC:
        return Notice(wording.topic_too_long(len(topic)), public=True)

    panel = chosen or panels.default
    setup = e.Setup(panel=panel, origin=panel.name, may_name_roles=phrases.may_name_roles(topic))
    if last and chosen is None and not last.setup.awaits_a_panel and last.setup.kind != "short_answer":
        setup = replace(setup, panel=last.panel, seats=last.setup.seats, origin=last.setup.origin)
        if topic and last.awaits_material and last is context.state.run:
            return _open(context, setup, topic, about=act.about)  # There is nothing to follow up on.
        setup = plan.follow_up_setup(context, replace(setup, language=last.setup.language), topic, to)
        return _open(context, setup, topic, act.source, act.about)
    if chosen is None and (wanted := panels.unusable_default):
        return Notice(words.default_is_unusable(wanted, panels.broken.get(canonical(wanted))), public=True)
    frames = _only_read(context)
    if panels.framing and (chosen is None or act.open_to_framing):
        frames = "panel" if act.is_polled else "question"
    setup = replace(setup, frames=frames, beside=None if chosen else act.beside)
    if topic:
        return _open(context, setup, topic, act.source, act.about)
    if last and not act.about:
        return _open(context, setup, last.opened.text, last.opened.question_id)
    return _open(context, setup, "", source=act.about, about=act.about)


def _only_read(context: InputContext) -> Frames:
    return "chosen" if context.panels.reads_questions else ""


def again(
    context: InputContext, before: Run, *, resumes: bool = False, reads_all: e.ReadItAll | None = None
) -> Meaning:
    """Runs the same topic with the panel as it is defined now, in case it was mended.

    A failed run is only taken up if the panel still has the same seats. One that failed before its question had been
    read or anyone had spoken starts again from the question.
    """
    setup = before.setup
    if resumes and before.opened.setup.frames and setup.has_options is None and not before.talk.moves:
        setup, resumes = before.opened.setup, False
    panel = setup.panel
    if not (setup.is_follow_up or setup.reseated):
        if error := context.panels.broken.get(canonical(panel.name)):
            return Notice(words.broken_panel(error), public=True)
        if (current := context.panels.get(panel.name)) and not _only_took_the_name(current, panel):
            panel = current
    asked = before.opened
    seed = asked.seed if resumes and _seats(panel) == _seats(before.panel) else None
    setup = replace(setup, panel=panel, beside=None, poll=None, reads_all=setup.reads_all if resumes else reads_all)
    return _open(context, setup, asked.text, asked.question_id, asked.about, seed)


def _only_took_the_name(current: Panel, earlier: Panel) -> bool:
    """Whether a built-in panel now has the name of an unrelated one, as it does once a team's has been renamed."""
    return current in builtin_panels() and set(current.names).isdisjoint(earlier.names)


def before_a_panel(context: InputContext, asked: e.Opened) -> Meaning:
    """Puts a question that got a short answer to a panel after all."""
    panel = context.panels.default
    setup = e.Setup(panel=panel, origin=panel.name, frames="panel" if context.panels.framing else _only_read(context))
    return _open(context, setup, asked.text, asked.question_id)


def update(context: InputContext, tally: Tally) -> Meaning:
    """Opens a new vote on the same question and options, with no talk."""
    table = tally.verdict.table
    setup = e.Setup(
        panel=derive(tally.setup.panel, opening="none", table=bool(table) or tally.lacks_its_table),
        seats=tally.setup.seats,
        origin=tally.setup.origin,
        kind="update",
        options=distinct((*(table.options if table else ()), *tally.verdict.options), key=str),
        language=tally.setup.language,
    )
    return _open(context, setup, tally.opened.text, tally.opened.question_id)


def with_material(context: InputContext, line: Typed) -> Meaning | None:
    """The question whose material could not be read is put again, if this line is what was asked for."""
    run, panels = context.state.run, context.panels
    if run is None or not run.awaits_material:
        return None
    if not (line.has_files or len(line.text) >= _A_PASTE or (line.addressed and not has_question_mark(line.text))):
        return None
    if not (line.addressed or context.may_act_for(run.opened.by)):
        return None
    if split_panel(line.text, {*panels.panels, *panels.broken})[0]:
        return None
    meaning = again(context, run)
    if isinstance(meaning, Opening):
        return Opening(meaning.opened, context.signed(e.Said(text=line.text, kind="background")))
    return meaning


def _seats(panel: Panel) -> tuple[object, ...]:
    return (panel.opening, *((agent.name, agent.seat) for agent in panel.agents))


def _offers(context: InputContext) -> tuple[e.Offer, ...]:
    """Lists the panels that could be called by name here, with the default first."""
    panels = sorted(context.panels.panels.values(), key=lambda panel: panel is not context.panels.default)
    usable = (panel for panel in panels if not context.objection(panel, panel.name))
    return tuple(e.Offer(name=panel.name, about=purpose(panel)) for panel in usable)


def _open(
    context: InputContext, setup: e.Setup, topic: str, source: str = "", about: str = "", old_seed: int | None = None
) -> Meaning:
    """Every run opens here, so that even a panel from the log must meet the operator's rules as they are now.

    A run that takes up a failed one keeps its `old_seed`, which has ordered the options on ballots already cast.
    """
    if objection := context.objection(setup.panel, setup.origin):
        return Notice(objection, public=True)
    if setup.awaits_a_panel:
        setup = replace(setup, offers=_offers(context))
    elif setup.frames == "chosen":
        setup = replace(setup, offers=(e.Offer(name=setup.panel.name, about=purpose(setup.panel)),))
    seed = context.seed if old_seed is None else old_seed
    resumes = old_seed is not None
    brief = context.panels.brief
    opened = e.Opened(text=topic, source=source, about=about, brief=brief, seed=seed, resumes=resumes, setup=setup)
    return Opening(context.signed(opened))
