"""Framing: one small call settles how a question is taken, or who answers a follow-up.

An outage is waited out, since the turns would meet it too. Whatever else is wrong with that call or its answer, the run
goes on with what it would have had without it.
"""

from collections.abc import Sequence
from dataclasses import replace

from groupchat import events as e
from groupchat.acts import InputContext
from groupchat.framing import calls, words
from groupchat.framing.casting import about_the_seats, obstacle_to_a_seat, stock_agent
from groupchat.languages import card_words
from groupchat.names import find
from groupchat.panel import Agent, Panel
from groupchat.panel.copies import derive, in_the_seat_of, with_seat
from groupchat.panel.definition import has_stages
from groupchat.prompting.calls import language_events
from groupchat.sources.views import sources_of
from groupchat.speech import phrases
from groupchat.speech.options import respelt
from groupchat.speech.typed import addressee
from groupchat.state import Run, State
from groupchat.state.steps import Convene, Steps, optional_answer, record


def frame(state: State, run: Run) -> Steps:
    if not run.setup.frames:
        return ()
    key, is_follow_up = run.key("framing"), run.setup.frames == "follow_up"
    if (text := optional_answer(run, key)) is None:
        if is_follow_up:
            return (calls.follow_up(state, run, key, _candidates(run.panel)),)
        return (calls.framing(state, run, key),)
    if is_follow_up:
        return _settle_follow_up(state, run, calls.FollowUp.read_if_whole(text))
    found = calls.Framing.read_if_whole(text)
    if language := language_events(run, found.language):
        return record(*language)
    return _settle_question(state, run, found)


def _roles(run: Run, given: Sequence[str], options: Sequence[str] = ()) -> tuple[str, ...]:
    """Small models make roles up, or give the options again. Most must be the topic's words."""
    topic, stems = run.opened.text, phrases.stems(run.opened.text)
    roles = tuple(role for role in given if not find(role, options))
    named = [role for role in roles if phrases.is_among(role, topic) or set() < phrases.stems(role) <= stems]
    return roles if 2 * len(named) > len(roles) else ()


def _options(state: State, run: Run, given: Sequence[str]) -> tuple[str, ...]:
    """Keeps the options only if they are the asker's own words."""
    asked = " ".join((run.opened.text, *(source.name for source in sources_of(state, run))))
    if len(given) < 2 or not all(phrases.is_among(option, asked) for option in given):
        return ()
    return respelt(given, run.opened.text)


def _settle_question(state: State, run: Run, found: calls.Framing) -> Steps:
    setup, roles = run.setup, _roles(run, found.roles, found.options)
    framed = replace(setup, frames="", offers=(), roles=roles, may_name_roles=setup.may_name_roles and not roles)
    if found.kind == "answer" and setup.frames == "question" and not (roles or setup.may_name_roles):
        panel = _short_answer(run.panel, card_words(setup.language)["answer"])
        short = replace(framed, panel=panel, kind="short_answer", to=panel.names[0], reseated=True)
        return record(e.Framed(setup=replace(short, why=words.A_MATTER_OF_FACT)))
    if (name := find(found.panel, [offer.name for offer in setup.offers])) is None:
        return record(e.Framed(setup=replace(framed, why=words.NOT_FRAMED)))
    return (Convene(name, replace(framed, why=found.why, options=_options(state, run, found.options))),)


def _short_answer(panel: Panel, name: str) -> Panel:
    """Makes a panel of one, which answers once on the chair's model and under the panel's limits."""
    seat = in_the_seat_of(panel.moderator, Agent(name=name, instructions=calls.SHORT_ANSWER, icon="speech_balloon"))
    once = {"opening": "none", "closing": "none", "human_input": "never", "max_turns": 1, "max_questions": 0}
    return derive(panel, agents=[seat], name=words.SHORT_ANSWER, **once)


def follow_up_setup(context: InputContext, setup: e.Setup, question: str, to: str | None) -> e.Setup:
    """Sets up the short run that answers a question after the end. A small call may be left to settle who answers."""
    panel, chair = setup.panel, setup.panel.moderator
    to = to or addressee(question, (*(agent.name for agent in panel.personas), chair.name))
    if to is None and chair.instructions and any(agent.seat == "person" for agent in panel.agents):
        to = chair.name  # The scene is over, and the question is for whoever debriefed it.
    needs_a_speaker = to is None and _is_for_one(panel, question)
    if setup.may_name_roles or (needs_a_speaker and context.listens and len(panel.personas) > 1):
        return replace(setup, kind="follow_up", to=to, frames="follow_up")
    if needs_a_speaker:
        to = _candidates(panel)[0].name
    return replace(setup, kind="follow_up", to=to, panel=_short_round(context.state, panel, to, question))


def _settle_follow_up(state: State, run: Run, found: calls.FollowUp) -> Steps:
    """Several roles make it a new discussion. A single role joins the panel to answer."""
    question, panel, roles = run.opened.text, run.panel, _roles(run, found.roles)
    framed = replace(run.setup, frames="", may_name_roles=False, changes_figures=found.changes_figures)
    if len(roles) > 1 and not all(find(role, panel.names) for role in roles):
        return (Convene(None, replace(framed, kind="discussion", to=None, roles=roles)),)
    to, note = framed.to, ""
    if len(roles) == 1 and not find(roles[0], panel.names):
        newcomer = stock_agent(roles[0])
        if not (note := obstacle_to_a_seat(state, panel, newcomer.name)):
            panel, to = with_seat(panel, newcomer), newcomer.name
            framed = framed.with_cast(panel, run.opened.question_id)
    elif run.setup.may_name_roles and not found.who:
        note = words.ROLES_UNREAD
    if to is None and _is_for_one(panel, question) and not find(found.who, [calls.EVERYONE]):
        candidates = [agent.name for agent in _candidates(panel)]
        to = find(found.who, candidates) or candidates[0]
    framed = replace(framed, panel=_short_round(state, panel, to, question), to=to)
    return record(e.Framed(setup=framed), *about_the_seats(note))


def _is_for_one(panel: Panel, question: str) -> bool:
    """Whether a question that names nobody gets a single answer. New work goes through all of its stages."""
    return not has_stages(panel) and not phrases.calls_for_a_round(question)


def _candidates(panel: Panel) -> list[Agent]:
    """Lists who may answer a follow-up that names nobody. The first does, unless a small call picks another.

    That is the chair, who has no side to argue. An agent is on offer only for its tools, or if the chair never closes.
    """
    if panel.closing != "none":
        return [_chair_of(panel), *(agent for agent in panel.personas if agent.tools)]
    return list(panel.personas) if len(panel.personas) == 1 else [_chair_of(panel), *panel.personas]


def _chair_of(panel: Panel) -> Agent:
    """A chair that never closes may have no model of its own."""
    chair = calls.chairs_seat(panel.moderator)
    return in_the_seat_of(panel.personas[0], chair) if panel.closing == "none" and not chair.model else chair


def _short_round(state: State, panel: Panel, to: str | None, question: str) -> Panel:
    """Gives one turn to each persona, or only to whoever was asked. New work goes through all of its stages."""
    if has_stages(panel) and (to is None or (to in panel.names and not panel.is_checker(to))):
        return derive(panel, max_turns=2) if panel.drafts else derive(panel, opening="none")
    ruled_out = state.last_full_run.talk.ruled_out if state.last_full_run and to is None else ()
    plain = {"checks": False, "per_option": False, "human_input": None}
    agents = [agent.model_copy(update=plain) for agent in panel.personas if agent.name not in ruled_out]
    if not agents or (to == panel.moderator.name and to not in panel.names):
        agents = [_chair_of(panel)]
    return derive(
        panel,
        agents=agents,
        selection="round_robin",
        opening="none",
        closing="none",
        human_input="never",
        max_turns=1 if to else len(agents) * phrases.rounds_in(question),
    )
