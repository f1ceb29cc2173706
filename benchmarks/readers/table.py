"""Every reader of text from a person, a model or a tool, with the most that it can be given."""

import json
import re
import textwrap
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime
from itertools import islice

import httpx2

from benchmarks.readers import syntax
from benchmarks.readers.fuzzing import Reader
from bot import dates
from bot.decisions import typed as typed_decisions
from bot.playground.fake_slack import markup as typing_in
from bot.playground.fake_slack.workspace import Workspace
from bot.playground.ui import render
from bot.poll import asking as polls
from bot.poll import verdicts
from bot.slack import markup, reading
from bot.threads import export
from groupchat import FileError, names, parse_panel
from groupchat import events as e
from groupchat.answers import cleaning, markers, structured
from groupchat.answers.keywords import closing_line
from groupchat.answers.scaffolding import Setting
from groupchat.answers.streaming import Draft
from groupchat.answers.structured import read_calls
from groupchat.cards import VerdictCard
from groupchat.cards.citations import Point
from groupchat.catalog import builtin_panel
from groupchat.framing import calls as framing_calls
from groupchat.markdown.inert import inert
from groupchat.panel import MAX_TOPIC
from groupchat.poll.asking import deadline_in
from groupchat.prompting.frames import frame
from groupchat.sections import Place, Section
from groupchat.sources import evidence, quotes
from groupchat.sources.calls import Picks
from groupchat.sources.choosing.ranking import matches
from groupchat.sources.choosing.selecting import select
from groupchat.sources.documents import LinkRule
from groupchat.speech import options as option_words
from groupchat.speech import phrases as speech
from groupchat.speech import terms as search_terms
from groupchat.speech import typed
from groupchat.speech.links import links_in
from groupchat.speech.votes import may_be_votes_for
from groupchat.state import Move, fold
from groupchat.state.steps import Select, Shortened
from groupchat.steering import calls as steering_calls
from groupchat.steering import commands
from groupchat.table.calls import GivenTable
from groupchat.table.cells import checked
from groupchat.table.scoring import scored
from groupchat.talk import calls as talk_calls
from groupchat.talk import conditions
from groupchat.talk.turns import read_code
from groupchat.tools import calls as tool_calls
from groupchat.tools import results
from groupchat.verdict import calls as verdict_calls
from groupchat.verdict import output
from groupchat.yaml_files import dump_yaml

MESSAGE = 40_000
ANSWER = 130_000
FIELD = 3_000
"""Of a form in Slack."""
POST = 12_000
SOURCE = 4_000_000
"""The bytes that a window of a million tokens holds."""

_AGENTS = ("Ann", "Bob", "QA Lead")
_OPTIONS = ("Oslo", "a a")
_SETTING = Setting("Ann", _AGENTS[1:], "Speak.", (("Bob", "a"),), may_ask=True)
_PROSE = "The lease costs 400 a month, and a second one a little less.\n"
_QUOTES = [f"a {number}" for number in range(20)]
_WORKSPACE = Workspace()


def _all(*readers: Callable[[str], object]) -> Callable[[str], object]:
    return lambda text: [read(text) for read in readers]


def _streamed(reply: str) -> None:
    draft = Draft(_SETTING)
    for at in range(0, len(reply), 20):
        draft.feed(reply[at : at + 20])


def _in_blocks(text: str) -> object:
    """As an app's message, with a table and a forward."""
    rows = [[{"type": "raw_text", "text": cell} for cell in line.split("|")] for line in text.split("\n")]
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": text}}, {"type": "table", "rows": rows}]
    forward = {"is_share": True, "text": text, "message_blocks": [{"message": {"blocks": blocks}}]}
    message = {"bot_id": "B1", "text": text[1:], "blocks": blocks, "attachments": [{"text": text}, forward]}
    return reading.message_text(message), list(reading.quotes(message))


def _opened(topic: str) -> e.Opened:
    return e.Opened(setup=e.Setup(panel=builtin_panel()), text=topic, seed=0)


def _on_a_card(text: str) -> object:
    """As the claims of a write-up, against a topic of the greatest length."""
    state = fold([_opened(_PROSE * (MAX_TOPIC // len(_PROSE)))])
    assert state.run
    claims = [text[at : at + 600] for at in range(0, len(text), 600)]
    write_up = verdict_calls.WriteUp.read(json.dumps({"reasons": claims[::2], "objection": claims[1::2]}))
    material = evidence.Evidence(state, state.run, options=_OPTIONS)
    points = {claim: material.check(claim.reason) for claim in (*write_up.reasons, *write_up.objection)}
    verdict = e.Verdict(options=_OPTIONS, ballots=(e.Ballot(voter="Ann", option="Oslo"),))
    reasons, objections = (tuple(map(points.get, claims)) for claims in (write_up.reasons, write_up.objection))
    card = VerdictCard(verdict=verdict, ballot_reasons=(Point(text=""),), reasons=reasons, objections=objections)
    return e.Closing(speaker="Chair", card=card, question="Where?").text


def _in_a_table(text: str) -> object:
    """As the formulas and values of a table, against a topic that has the same text."""
    state = fold([_opened(text[:MAX_TOPIC])])
    assert state.run
    pieces = [text[at : at + 400] for at in range(0, min(len(text), 16_000), 400)]
    criteria = [{"name": f"C{at}", "kind": "figure", "better": "lower", "weight": "5"} for at in range(20)]
    cells = [
        {"option": _OPTIONS[at % 2], "criterion": f"C{at // 2}", ("formula", "value")[at // 2 % 2]: piece}
        for at, piece in enumerate(pieces)
    ]
    given = GivenTable.read(json.dumps({"criteria": criteria, "cells": cells}))
    table = scored(checked(given, _OPTIONS, evidence.Evidence(state, state.run), ""))
    return e.Tabulated(speaker="Chair", table=table).text


def _against_a_schema(text: str) -> None:
    """One with a pattern that backtracks, as many do."""
    rules = {"words": {"pattern": r"^(\w+\s?)*$"}, "lines": {"uniqueItems": True}}
    tool_calls.check_schema({"properties": rules}, {"words": text, "lines": [{"a": line} for line in text.split()]})


def _as_an_output(answer: str) -> object:
    with suppress(output.Misfit):
        return output.filled_in(e.Verdict, answer)
    return None


def _chosen_from(source: str) -> object:
    given = Shortened("a", (Section(source, Place(line=1)),), {})
    return select(Select("", (given,), _PROSE, 10_000, 24_000, 60, reads_all=False, progress=e.Reading(name="a")))


def _searched(source: str) -> object:
    read = source.encode()[:SOURCE].decode(errors="ignore")
    searchable = quotes.Searchable("a", [Section(read, Place(line=1))])
    return [list(islice(searchable.find(quote), 30)) for quote in (*_QUOTES, source[1:600])]


def _as_events(stream: str) -> object:
    """With the reader that the MCP client uses."""
    chunks = (stream[at : at + 100].encode() for at in range(0, len(stream), 100))
    request, headers = httpx2.Request("POST", "http://127.0.0.1"), {"content-type": "text/event-stream"}
    return list(httpx2.EventSource(httpx2.Response(200, headers=headers, content=chunks, request=request)))


_FROM_PEOPLE = (
    Reader(
        "Slack's wire text",
        _all(reading.mentioned_users, reading.leading_mention, lambda text: reading.readable(text, {})),
        MESSAGE,
        syntax.WIRE,
    ),
    Reader("mentions of the bot", lambda text: reading.without_mention(text, "U1"), MESSAGE, syntax.WIRE),
    Reader("blocks and attachments", _in_blocks, MESSAGE, syntax.WIRE),
    Reader(
        "commands",
        _all(lambda text: commands.read_command(text, _AGENTS), commands.tries_to_steer, commands.commands_meant),
        MESSAGE,
        syntax.SPEECH,
    ),
    Reader(
        "asides, thanks and panels' names",
        _all(typed.is_aside, typed.is_thanks, lambda text: typed.split_panel(text, {"debate"})),
        MESSAGE,
        syntax.SPEECH,
    ),
    Reader("roles in a topic", speech.may_name_roles, MESSAGE, syntax.SPEECH),
    Reader(
        "typed votes",
        lambda text: may_be_votes_for(text, _OPTIONS),
        MESSAGE,
        syntax.SPEECH,
    ),
    Reader("search terms", search_terms.key_terms, MESSAGE, syntax.SPEECH),
    Reader("questions", _all(verdicts.question_in, markers.questions_in), MESSAGE, syntax.SPEECH),
    Reader("links", lambda text: list(links_in(text)), MESSAGE, syntax.SPEECH),
    Reader(
        "options in a topic",
        _all(option_words.names_to_choose_from, lambda text: option_words.those_in(text, (*_OPTIONS, text[:600]))),
        MAX_TOPIC,
        syntax.SPEECH,
    ),
    Reader("dates", lambda text: dates.read_date(text, date(2030, 1, 1)), FIELD, syntax.DATE, (dates.BadDate,)),
    Reader(
        "deadlines",
        lambda text: dates.read_deadline(text, datetime(2030, 1, 1, tzinfo=UTC)),
        MESSAGE,
        syntax.DATE,
        (dates.BadDate,),
    ),
    Reader(
        "polls in ordinary words",
        _all(option_words.options_in, lambda text: deadline_in(text, [e.Person(id="U1", name="a")])),
        MAX_TOPIC,
        syntax.SPEECH,
    ),
    Reader(
        "the command for a poll",
        lambda text: (polls.PEOPLE.match(text), polls.deadline_and_question(text)),
        MESSAGE,
        syntax.WIRE,
    ),
    Reader(
        "typed decisions", _all(typed_decisions._OWNER.search, typed_decisions._REVIEW.search), MESSAGE, syntax.DECISION
    ),
    Reader("panels", parse_panel, 10 * FIELD, syntax.YAML, (FileError,)),
    Reader(
        "conditions",
        lambda text: re.search(names.any_of(tuple(textwrap.wrap(text, 500)) or ("a",)), _PROSE * 20 + text[1:], re.I),
        FIELD,
        syntax.SPEECH,
    ),
    Reader("panels, written", lambda text: dump_yaml({"instructions": text}), 10 * FIELD, syntax.YAML),
)

_FROM_MODELS = (
    Reader("replies", lambda text: cleaning.clean(text, _SETTING), ANSWER, syntax.REPLY),
    Reader("replies, cut short", lambda text: cleaning.clean(text, _SETTING, cut_short=True), ANSWER, syntax.REPLY),
    Reader("replies, all chunks of a stream", _streamed, ANSWER, syntax.REPLY),
    Reader("replies, in a prompt", lambda text: frame("agent", text), ANSWER, syntax.REPLY),
    Reader("names", lambda text: names.addressed(text, _AGENTS), ANSWER, syntax.SPEECH),
    Reader(
        "endings",
        _all(
            closing_line,
            lambda text: conditions._adds_nothing(Move("Ann", text), (Move("Bob", text),), _AGENTS),
        ),
        ANSWER,
        syntax.SPEECH,
    ),
    Reader("JSON", _all(structured.read_structured, _as_an_output), structured._LONGEST, syntax.JSON),
    Reader(
        "picks, ballots and checks",
        _all(
            lambda text: talk_calls.Pick.read(text).speaker(_AGENTS),
            lambda text: verdict_calls.Vote.read(text).counted("Ann", _OPTIONS),
            lambda text: talk_calls.read_review(text, ("Short",)).open_points,
        ),
        ANSWER,
        syntax.JSON,
    ),
    Reader(
        "options",
        lambda text: option_words.those_in(
            _PROSE * 150, (*verdict_calls.Options.read(text).asked, *verdict_calls.Options.read(text).options[:26])
        ),
        ANSWER,
        syntax.JSON,
    ),
    Reader(
        "write-ups, findings and calls",
        _all(verdict_calls.WriteUp.read, verdict_calls.Findings.read, lambda text: read_calls((text,))),
        ANSWER,
        syntax.JSON,
    ),
    Reader(
        "small answers",
        _all(framing_calls.Framing.read, steering_calls.Wish.read, framing_calls.Personas.read),
        ANSWER,
        syntax.JSON,
    ),
    Reader("code and drafts", _all(read_code, verdict_calls.read_draft), ANSWER, syntax.MARKDOWN),
    Reader(
        "picks from a part",
        Picks.read,
        ANSWER,
        syntax.JSON,
    ),
    Reader("sources, for passages", _chosen_from, SOURCE, syntax.QUOTES),
    Reader("questions, for passages", lambda text: matches(text, [_PROSE]), MESSAGE, syntax.SPEECH),
    Reader("links to fetch", LinkRule(None).to_fetch, MESSAGE, syntax.MARKDOWN),
    Reader("cards", _on_a_card, 48_000, syntax.QUOTES),
    Reader("tables", _in_a_table, 16_000, syntax.FIGURES),
    Reader("sources, for quotes", _searched, SOURCE, syntax.QUOTES),
    Reader("Markdown, for Slack", markup.markdown_parts, ANSWER, syntax.MARKDOWN),
    Reader(
        "mrkdwn, for Slack",
        lambda text: markup.mrkdwn_parts(markup.in_slacks_dialect(text), FIELD),
        ANSWER,
        syntax.MARKDOWN,
    ),
    Reader("previews and labels", _all(markup.line, lambda text: markup.label(text, 80)), ANSWER, syntax.MARKDOWN),
    Reader("Markdown, made inert", inert, ANSWER, syntax.MARKDOWN),
    Reader("exports", lambda text: export.as_markdown([_opened(text)]), MESSAGE, syntax.MARKDOWN),
)

_FROM_TOOLS = (
    Reader("tools' schemas", _against_a_schema, ANSWER, syntax.TOOL, (tool_calls.BadArguments,)),
    Reader("tools' arguments", tool_calls.parse, tool_calls.MAX_ARGUMENTS, syntax.TOOL, (tool_calls.BadArguments,)),
    Reader(
        "tools' results",
        lambda text: results.Result(results.Outcome.OK, results.redact(text, ["a a a b"])),
        SOURCE,
        syntax.TOOL,
    ),
    Reader("MCP events", _as_events, ANSWER, syntax.EVENTS),
)

_IN_THE_PLAYGROUND = (
    Reader(
        "playground: typing",
        lambda text: typing_in.as_typed(typing_in.from_typed(text, ()), ()),
        MESSAGE,
        syntax.MARKDOWN,
    ),
    Reader("playground: mrkdwn", lambda text: render.mrkdwn_html(text, _WORKSPACE), MESSAGE, syntax.MARKDOWN),
    Reader("playground: Markdown", lambda text: render.markdown_html(text, _WORKSPACE), POST, syntax.MARKDOWN),
)

READERS = {reader.name: reader for reader in (*_FROM_PEOPLE, *_FROM_MODELS, *_FROM_TOOLS, *_IN_THE_PLAYGROUND)}
