"""The call that reads a new question or a follow-up, and those that write its cast or find options in its sources."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator

from groupchat import names
from groupchat.answers.base import ASK_FOR_LANGUAGE, LISTED, Answer, Language, Line, Lines, Part, Truth, at_most, cut_to
from groupchat.panel import Agent, Moderator
from groupchat.poll.asking import MOST_NAMED, mentioned_in
from groupchat.prompting.calls import Structured, duty, examples, small_call
from groupchat.prompting.frames import clip, frame
from groupchat.sources.views import sources_of
from groupchat.state import Run, State, is_long
from groupchat.state.steps import Ask

FRAMING_SECONDS = 15
EVERYONE = "everyone"

_ANY_QUESTION = """\
- roles: only if the asker says who should discuss it, those roles or departments, copied from the message. \
People whom the message is about do not count. Usually [].
- people: the asker's own colleagues whom they want to hear from, by name, copied from the message. Usually [].
- above: true only if it leans on earlier messages, as "given the above" or "so which one?" does."""
_FRAMING = f"""\
How to describe a topic:
- language: the two-letter code of the language that the topic is written in.
- kind: "discuss" if it asks what to do, or for a decision, an opinion, a diagnosis, ideas or a piece of work. Any \
"should we", in any language, is "discuss". "answer" only for a fact or a definition that one could look up.
- options: the alternatives that the asker names to choose between, copied from the topic. Otherwise [].
{_ANY_QUESTION}
- panel: the one that suits it best. If in doubt, the first.
- why: why that panel, in under ten words, in the asker's language."""
_FRAMING_EXAMPLES: tuple[tuple[object, ...], ...] = (
    ("So do we drop it? Ask @Lee", "en", "discuss", [], [], ["Lee"], True, "debate", "a yes-or-no decision"),
    ("Who wrote Hamlet?", "en", "answer", [], [], [], False, "debate", "a fact"),
    ("¿Debemos subir los precios?", "es", "discuss", [], [], [], False, "debate", "una decisión"),
    ("Lisbon or Prague?", "en", "discuss", ["Lisbon", "Prague"], [], [], False, "compare", "two named options"),
    ("Have HR and a nurse weigh the new rota", "en", "discuss", [], ["HR", "nurse"], [], False, "debate", "a decision"),
)
_QUESTION_TOKENS = 600
_EARLIER_TOKENS = 100
_MOST_SOURCES = 12
_MOST_NAMES = 20
_AS_CHAIR = (
    "You chaired this discussion, and take no side. Give the person what they ask for, in the form that they ask for, "
    "from the sources, the talk and the closing. Where the panel differed, say so. Do no sums of your own."
)
SHORT_ANSWER = (
    "Answer the latest question directly, in one to three sentences, from the sources if there are any, and otherwise "
    "from what is well established. If you are not sure, or it may have changed, or it takes judgement, say so."
)


def _distinct_names(listed: tuple[str, ...]) -> tuple[str, ...]:
    """Nobody asks for more than a few, so a very long list is a model that has run on."""
    found = names.distinct(listed)
    return found if len(found) <= _MOST_NAMES else ()


_Names = Annotated[Lines, AfterValidator(_distinct_names), at_most(10)]
_People = Annotated[Lines, AfterValidator(names.distinct), at_most(MOST_NAMED)]
_DEADLINE = (
    ' Add "by": the words that say by when those people are to answer, copied from the message. Usually "". '
    'Add "deadline": the same in English, as a weekday or date with any time, or as "in" so many hours or days.'
)
"""It gives no example, because small models copy one as their answer."""
_DEADLINE_KEYS = {"by", "deadline"}


def _with_a_deadline(state: State, run: Run, task: str, answer: type[Answer], **choices: Sequence[str]) -> Structured:
    """Asks for a poll's deadline only if someone could be polled."""
    if mentioned_in(state, run):
        return task + _DEADLINE, answer.json_schema(without=(), **choices)
    return task, answer.json_schema(without=_DEADLINE_KEYS, **choices)


def _question(state: State, run: Run) -> str:
    """Frames the question with the message before it, without which "and which header?" means nothing."""
    topic, parts = run.opened.text, []
    earlier = (
        entry for entry in reversed(state.entries[: run.start]) if entry.kind == "person" and not is_long(entry, run)
    )
    if before := next((entry.text for entry in earlier if entry.text != topic), None):
        parts.append(frame("quoted", clip(before, _EARLIER_TOKENS), name="the message before it"))
    if attached := [source.name for source in sources_of(state, run)][-_MOST_SOURCES:]:
        parts.append(frame("quoted", ", ".join(attached), name="the names of its attachments"))
    return "\n\n".join((*parts, frame("topic", clip(topic, _QUESTION_TOKENS))))


class Framing(Answer):
    """What a new question asks for. Its `kind` and `panel` count only if nobody has chosen a panel."""

    title = "framing"
    language: Language = ""
    kind: Annotated[Line, AfterValidator(names.canonical)] = ""
    options: _Names = ()
    roles: _Names = ()
    people: _People = ()
    above: Truth = None
    panel: Line = ""
    why: Annotated[str, cut_to(120)] = ""
    by: Line = ""
    deadline: Line = ""


def framing(state: State, run: Run, key: str) -> Ask:
    offers = run.setup.offers
    task = "Describe the topic in JSON, as in the examples."
    asked = _with_a_deadline(state, run, task, Framing, kind=("discuss", "answer"), panel=[one.name for one in offers])
    keys = [name for name in asked[1]["properties"] if name not in _DEADLINE_KEYS]
    listed = frame("quoted", "\n".join(f"- {offer.name}: {offer.about}" for offer in offers), name="the panels")
    guide = "\n\n".join((listed, _FRAMING, examples(keys, _FRAMING_EXAMPLES)))
    return small_call(run, key, _question(state, run), asked, FRAMING_SECONDS, guide)


class FollowUp(Answer):
    """Who should answer a follow-up."""

    title = "framing"
    who: Line = ""
    roles: _Names = ()
    people: _People = ()
    above: Truth = None
    changes_figures: Truth = None
    by: Line = ""
    deadline: Line = ""


def follow_up(state: State, run: Run, key: str, candidates: Sequence[Agent]) -> Ask:
    listed = "".join(f"\n- {agent.name}: {duty(agent)}" for agent in candidates)
    task = (
        f"The topic is a follow-up to a finished discussion among {', '.join(run.panel.names)}. These can answer:"
        f"{listed}\n\nDescribe it:\n"
        f'- who: the one best placed to answer it. "{EVERYONE}" only if it asks for everyone\'s view or for '
        "more discussion, or brings a new fact that could change the conclusion.\n"
        f"{_ANY_QUESTION}\n"
        "- changes_figures: true if it corrects, adds or supposes a fact, an amount or a requirement.\n"
        'Answer in JSON: {"who": "...", "roles": [], "people": [], "above": false, "changes_figures": false}'
    )
    asked = _with_a_deadline(state, run, task, FollowUp, who=[*(agent.name for agent in candidates), EVERYONE])
    return small_call(run, key, _question(state, run), asked, FRAMING_SECONDS)


def chairs_seat(chair: Moderator) -> Agent:
    """Seats the chair for a follow-up. Its own instructions were for the closing, so they become background."""
    instructions = _AS_CHAIR
    if chair.instructions:
        instructions += f" For the closing, which is over, you were told: {chair.instructions}"
    duties = {"instructions": instructions, "description": "Takes no side, and answers most follow-ups."}
    return Agent.model_construct(**{**dict(chair), **duties})


class Persona(Part):
    name: Annotated[str, cut_to(60)] = ""
    description: Annotated[str, cut_to(120)] = ""
    instructions: Annotated[str, cut_to(1000)] = ""


class Personas(Answer):
    """A persona for each role that the asker named. An empty list is the finding that they named none."""

    title = "cast"
    bare_list = "agents"
    agents: Annotated[tuple[Persona, ...], LISTED] = ()
    language: Language = ""


def cast(run: Run, key: str, roles: list[str]) -> Ask:
    wanted = (
        "If the asker says who should discuss the topic, write one persona for each of those roles, in that order. "
        "People whom the topic is about, things, conditions and polite words are not roles. "
        "If no role is asked for, give an empty list. "
    )
    if roles:
        wanted = f"The asker wants the topic discussed by: {'; '.join(roles)}. Write one persona for each, in order. "
    task = (
        f"{wanted}name: the role as the asker put it, with no article, in the asker's language. "
        "description: what they answer for, in under ten words, in the asker's language. "
        'instructions: two or three sentences, starting "You", on their stake in this topic and what they press for. '
        'Answer in JSON: {"agents": [{"name": "...", "description": "...", "instructions": "..."}], '
        f"{ASK_FOR_LANGUAGE}}}"
    )
    topic = frame("topic", clip(run.opened.text, _QUESTION_TOKENS))
    return small_call(run, key, topic, (task, Personas.json_schema()), seconds=None)


class NamedOptions(Answer):
    """The options that the asker wants compared."""

    title = "named_options"
    bare_list = "options"
    options: _Names = ()
    language: Language = ""


def named_options() -> Structured:
    task = (
        "List the options that the asker wants compared, each by its short name, as the topic, the thread or the "
        "sources spell it. Invent none: if there are none, give an empty list. "
        f'Answer in JSON: {{"options": ["...", "..."], {ASK_FOR_LANGUAGE}}}'
    )
    return task, NamedOptions.json_schema()


def advocate(instructions: str, option: str) -> str:
    return f"Your option is: {option}\n{instructions}"


def stock_persona(role: str) -> str:
    return f"Speak as the {role} would: from that role's interests, duties and knowledge. Add what the others miss."
