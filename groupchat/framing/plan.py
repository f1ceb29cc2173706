"""Framing: one small call reads each new question, or settles who answers a follow-up.

An outage is waited out, since the turns would meet it too. Whatever else is wrong with that call or its answer, the run
goes on with what it would have had without it.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from groupchat import events as e
from groupchat.acts import InputContext
from groupchat.framing import calls, words
from groupchat.framing.casting import about_the_seats, obstacle_to_a_seat, stock_agent
from groupchat.languages import card_words
from groupchat.names import find
from groupchat.panel import Agent, Panel
from groupchat.panel.copies import chair_of, derive, in_the_seat_of, with_seat
from groupchat.panel.definition import has_stages
from groupchat.poll import asking
from groupchat.prompting.calls import language_events
from groupchat.sources.views import sources_of
from groupchat.speech import phrases
from groupchat.speech.options import options_in, respelt
from groupchat.speech.terms import terms
from groupchat.speech.typed import addressee
from groupchat.state import Run, State
from groupchat.state.steps import Convene, Steps, optional_answer, record

_MOST_ROUNDS = 10
_TO_EVERYONE = re.compile(r"(?i)\b(?:everyone|everybody|you all|all of you)\b")
"""If no model reads a follow-up, only these words put it to the whole panel."""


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
    return _settle_question(state, run, found, was_refused=isinstance(run.work.answers.get(key), e.Refused))


def _from_the_topic(run: Run, given: Sequence[str], besides: Sequence[str] = ()) -> tuple[str, ...]:
    """Small models make roles and people up, or give the options again. Most must be the topic's words."""
    topic, names = run.opened.text, tuple(name for name in given if not find(name, besides))
    topic_terms = set(terms(topic) if names else ())
    named = [name for name in names if phrases.is_among(name, topic) or set() < set(terms(name)) <= topic_terms]
    return names if 2 * len(named) > len(names) else ()


def _poll(
    state: State, run: Run, found: calls.Framing | calls.FollowUp, people: Sequence[str], options: Sequence[str]
) -> e.PollRequest | None:
    """A poll holds the panel up for days, and a model that makes things up also lists whoever is merely mentioned."""
    roles = [role for role in found.roles if not find(role, run.panel.names)]
    made_up_roles = any(roles) and not _from_the_topic(run, roles)
    made_up_deadline = found.by and not _from_the_topic(run, [found.by])
    if made_up_roles or made_up_deadline:
        return None
    return asking.request(state, run, people, options, by=found.by, deadline=found.deadline)


def _options(state: State, run: Run, given: Sequence[str]) -> tuple[str, ...]:
    """Keeps the options only if they are the asker's own words."""
    asked = " ".join((run.opened.text, *(source.name for source in sources_of(state, run))))
    if len(given) < 2 or not all(phrases.is_among(option, asked) for option in given):
        return ()
    return respelt(given, run.opened.text)


def _settle_question(state: State, run: Run, found: calls.Framing, *, was_refused: bool) -> Steps:
    setup, framed = run.setup, replace(run.setup, frames="", offers=())
    if found.is_whole:
        roles = _from_the_topic(run, found.roles, found.options)
        people = _from_the_topic(run, found.people, (*roles, *found.options))
        options = _options(state, run, found.options)
        poll = _poll(state, run, found, people, options)
        framed = replace(
            framed,
            # Casting says who is a colleague, and seats the rest.
            roles=roles if poll or run.poll else (*roles, *people),
            poll=poll,
            may_name_roles=False,
            people=people,
            above=setup.above or bool(found.above),
            has_options=len(found.options) > 1,
            options=options,
        )
    if not setup.awaits_a_panel or was_refused:
        return record(e.Framed(setup=framed))
    if found.kind == "answer" and setup.frames == "question" and not (framed.roles or framed.poll):
        panel = _short_answer(run.panel, card_words(setup.language)["answer"])
        short = replace(framed, panel=panel, kind="short_answer", to=panel.names[0], reseated=True)
        return record(e.Framed(setup=replace(short, why=words.A_MATTER_OF_FACT)))
    if (name := find(found.panel, [offer.name for offer in setup.offers])) is None:
        return record(e.Framed(setup=replace(framed, why=words.NOT_FRAMED)))
    return (Convene(name, replace(framed, why=found.why)),)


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
    if setup.may_name_roles or (context.listens and to is None and not _rounds_in(question)):
        return replace(setup, kind="follow_up", to=to, frames="follow_up")
    to = to or _who_answers(panel, question, "")
    return replace(setup, kind="follow_up", to=to, panel=_short_round(context.state, panel, to, question))


def _settle_follow_up(state: State, run: Run, found: calls.FollowUp) -> Steps:
    """A poll or several roles make it a new discussion. A single role joins the panel to answer."""
    question, panel, roles = run.opened.text, run.panel, _from_the_topic(run, found.roles)
    people = _from_the_topic(run, found.people, (*roles, *panel.names, panel.moderator.name))
    framed = replace(run.setup, frames="", may_name_roles=False, changes_figures=found.changes_figures)
    framed = replace(framed, people=people, above=bool(found.above))
    options = options_in(question) or (state.tally.verdict.options if state.tally else ())
    if poll := _poll(state, run, found, people, options):
        return (Convene(None, replace(framed, kind="discussion", to=None, roles=roles, poll=poll)),)
    if len(roles) > 1 and not all(find(role, panel.names) for role in roles):
        return (Convene(None, replace(framed, kind="discussion", to=None, roles=(*roles, *people))),)
    to, note = framed.to, words.not_played(people, can_poll=bool(asking.mentioned_in(state, run)))
    if len(roles) == 1 and not find(roles[0], panel.names):
        newcomer = stock_agent(roles[0])
        if obstacle := obstacle_to_a_seat(state, panel, newcomer.name):
            note = obstacle
        else:
            panel, to = with_seat(panel, newcomer), newcomer.name
            framed = framed.with_cast(panel, run.opened.question_id)
    elif run.setup.may_name_roles and not found.who:
        note = words.ROLES_UNREAD
    to = to or _who_answers(panel, question, found.who)
    framed = replace(framed, panel=_short_round(state, panel, to, question), to=to)
    return record(e.Framed(setup=framed), *about_the_seats(note))


def _rounds_in(follow_up: str) -> int:
    """Gives the number in a follow-up that is only "two more rounds" or the like. Any other gives 0."""
    phrase = phrases.read_phrase(follow_up)
    return min(phrase.number, _MOST_ROUNDS) if phrase and phrase.command == "more_rounds" else 0


def _who_answers(panel: Panel, question: str, picked: str) -> str | None:
    """Settles who answers a question that names nobody, given the call's pick if there is one. None is everyone."""
    is_for_everyone = find(picked, [calls.EVERYONE]) if picked else _TO_EVERYONE.search(question)
    if is_for_everyone or has_stages(panel) or _rounds_in(question):
        return None
    candidates = [agent.name for agent in _candidates(panel)]
    return find(picked, candidates) or candidates[0]


def seat_whoever_is_asked(state: State, run: Run) -> Steps:
    """Brings back someone whom a follow-up's short run has left out, once a second question is put to them."""
    if set(run.audience.asked) <= set(run.panel.names):
        return ()
    for agent in absent(state, run):
        if agent.name in run.audience.asked:
            panel = derive(run.panel, agents=(*run.panel.agents, agent))
            return record(e.Seated(setup=replace(run.setup, panel=panel)))
    return ()


def absent(state: State, run: Run) -> list[Agent]:
    """Lists those who could answer a follow-up, but have no seat in this one."""
    if run.setup.kind != "follow_up" or run.panel.edges or run.panel.drafts or state.last_full_run is None:
        return []
    panel = state.last_full_run.panel
    return [one for one in (*map(_only_talking, panel.personas), _chair_of(panel)) if one.name not in run.panel.names]


def _only_talking(agent: Agent) -> Agent:
    return agent.model_copy(update={"checks": False, "per_option": False, "human_input": None})


def _candidates(panel: Panel) -> list[Agent]:
    """Lists who may answer a follow-up that names nobody. The first does, unless a small call picks another.

    That is the chair, who has no side to argue. An agent is on offer only for its tools, or if the chair never closes.
    """
    if panel.closing != "none":
        return [_chair_of(panel), *(agent for agent in panel.personas if agent.tools)]
    return list(panel.personas) if len(panel.personas) == 1 else [_chair_of(panel), *panel.personas]


def _chair_of(panel: Panel) -> Agent:
    return calls.chairs_seat(chair_of(panel))


def _short_round(state: State, panel: Panel, to: str | None, question: str) -> Panel:
    """Gives one turn to each persona, or only to whoever was asked. New work goes through all of its stages."""
    if has_stages(panel) and (to is None or (to in panel.names and not panel.is_checker(to))):
        return derive(panel, max_turns=2) if panel.drafts else derive(panel, opening="none")
    ruled_out = state.last_full_run.talk.ruled_out if state.last_full_run and to is None else ()
    agents = [_only_talking(agent) for agent in panel.personas if agent.name not in ruled_out]
    if not agents or (to == panel.moderator.name and to not in panel.names):
        agents = [_chair_of(panel)]
    return derive(
        panel,
        agents=agents,
        selection="round_robin",
        opening="none",
        closing="none",
        human_input="never",
        max_turns=1 if to else len(agents) * max(1, _rounds_in(question)),
    )
