"""Opening a run: a first one, a follow-up, a cast, or the last one again. All of them go through `_open`."""

from groupchat import events as e
from groupchat.flow.acts import Asked, InputContext, Meaning, Notice, Opening, Typed
from groupchat.flow.casting import cast_for
from groupchat.names import canonical
from groupchat.panel import MAX_TOPIC, Agent, Panel
from groupchat.panel.definition import has_stages
from groupchat.panel.derive import derive
from groupchat.state import State
from groupchat.text import prompts, words
from groupchat.text.commands import addressee, has_question_mark, split_panel

_A_PASTE = 200
"""Characters."""


def start(context: InputContext, act: Asked, to: str | None = None) -> Meaning:
    """A topic that neither names a panel nor casts one follows up on the last full run, if there was one."""
    panels, basis = context.panels, context.state.basis
    if context.state.live:
        return Notice(words.ALREADY_RUNNING)
    chosen, topic = act.panel, act.topic
    if chosen is None:
        name, topic = split_panel(topic, {*panels.panels, *panels.broken})
        if name and (chosen := panels.get(name)) is None:
            return Notice(words.broken_panel(panels.broken[name]), public=True)
    if len(topic) > MAX_TOPIC:
        return Notice(words.topic_too_long(len(topic)), public=True)

    panel = chosen or panels.default
    draft = e.Opened(panel=panel, origin=panel.name, text=topic, about=act.about, seed=0)
    roles = cast_for(panel, topic)
    if basis and chosen is None and not roles:
        if awaits_material(context.state) and topic and context.state.run and context.state.run.opened is basis:
            return _open(context, draft, panel=basis.panel, origin=basis.origin)  # There is nothing to follow up on.
        return _follow_up(context, draft, basis, to)
    if chosen is None and (wanted := panels.unusable_default):
        return Notice(words.default_is_unusable(wanted, panels.broken.get(canonical(wanted))), public=True)
    if roles:
        return _open(context, draft, cast=roles)
    if topic:
        return _open(context, draft)
    if basis and not act.about:
        return _open(context, draft, text=basis.text, source=basis.source or basis.id)
    return _open(context, draft, source=act.about)


def again(context: InputContext, before: e.Opened, *, resumes: bool = False) -> Meaning:
    """On the same topic, with the panel as it is defined now, in case it was mended. Other seats must start afresh."""
    panel = before.panel
    if not before.follow_up:
        if error := context.panels.broken.get(canonical(panel.name)):
            return Notice(words.broken_panel(error), public=True)
        panel = context.panels.get(panel.name) or panel
    changes: dict[str, object] = {"panel": panel, "source": before.source or before.id, "resumes": False}
    if resumes and _seats(panel) == _seats(before.panel):
        changes |= {"resumes": True, "seed": before.seed}  # The seed has ordered the options on ballots already cast.
    return _open(context, before, **changes)


def awaits_material(state: State) -> bool:
    return state.run is not None and state.run.ended is not None and state.run.ended.reason is e.Reason.UNREAD


def with_material(context: InputContext, line: Typed) -> Meaning | None:
    """The question whose material could not be read is put again, if this line is what was asked for."""
    run, panels = context.state.run, context.panels
    if run is None or not awaits_material(context.state):
        return None
    if not (line.has_files or len(line.text) >= _A_PASTE or (line.addressed and not has_question_mark(line.text))):
        return None
    if not (line.addressed or context.may_act_for(run.opened.by)):
        return None
    if split_panel(line.text, {*panels.panels, *panels.broken})[0]:
        return None
    meaning = again(context, run.opened)
    if isinstance(meaning, Opening):
        return Opening(meaning.opened, context.signed(e.Said(text=line.text, kind="background")))
    return meaning


def _seats(panel: Panel) -> tuple[object, ...]:
    return (panel.opening, *((agent.name, agent.seat) for agent in panel.agents))


def _follow_up(context: InputContext, draft: e.Opened, basis: e.Opened, to: str | None) -> Meaning:
    panel, chair = basis.panel, basis.panel.moderator
    to = to or addressee(draft.text, (*(agent.name for agent in panel.personas), chair.name))
    if to is None and chair.instructions and any(agent.seat == "person" for agent in panel.agents):
        to = chair.name  # The scene is over, and the question is for whoever debriefed it.
    return _open(context, draft, panel=_short_round(panel, to), origin=basis.origin, to=to, follow_up=True)


def _short_round(panel: Panel, to: str | None) -> Panel:
    """One turn for each persona, or one answer from whoever was asked. New work goes through all of its stages."""
    if has_stages(panel) and (to is None or (to in panel.names and not panel.is_checker(to))):
        return derive(panel, max_turns=2) if panel.drafts else derive(panel, opening="none")
    agents = [agent.model_copy(update={"checks": False, "human_input": None}) for agent in panel.personas]
    chair = panel.moderator
    if to == chair.name and to not in panel.names:
        agents = [Agent.model_construct(**{**dict(chair), "instructions": chair.instructions or prompts.AS_CHAIR})]
    return derive(
        panel,
        agents=agents,
        selection="round_robin",
        opening="none",
        closing="none",
        human_input="never",
        max_turns=1 if to else len(agents),
    )


def _open(context: InputContext, draft: e.Opened, **changes: object) -> Meaning:
    """The one door. A panel that comes from the log is held to the operator's rules as they are now."""
    opened = context.signed(draft).model_copy(update={"seed": context.seed, "brief": context.panels.brief, **changes})
    if objection := context.objection(opened.panel, opened.origin):
        return Notice(objection, public=True)
    return Opening(opened)
