"""Opening a run: a first one, a follow-up, a cast, an update, or the last one again. All of them go through `_open`."""

from groupchat import events as e
from groupchat import wording
from groupchat.acts import Asked, InputContext, Meaning, Notice, Opening, Typed
from groupchat.framing import follow_ups, words
from groupchat.names import canonical
from groupchat.panel import MAX_TOPIC, Panel
from groupchat.panel.definition import purpose
from groupchat.panel.derive import derive
from groupchat.speech import phrases as speech
from groupchat.speech.typed import has_question_mark, split_panel
from groupchat.state import Poll

_A_PASTE = 200
"""Characters."""


def start(context: InputContext, act: Asked, to: str | None = None) -> Meaning:
    """A topic that names no panel follows up on the last full run, if a panel has had one."""
    panels, basis, last = context.panels, context.state.basis, context.state.run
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
    draft = e.Opened(
        panel=panel, origin=panel.name, text=topic, about=act.about, seed=0, may_cast=speech.may_name_roles(topic)
    )
    if basis and chosen is None and not (basis.frames or basis.short):
        if topic and last and last.awaits_material and last.opened is basis:
            return _open(context, draft, panel=basis.panel, origin=basis.origin)  # There is nothing to follow up on.
        return _follow_up(context, draft, basis, to)
    if chosen is None and (wanted := panels.unusable_default):
        return Notice(words.default_is_unusable(wanted, panels.broken.get(canonical(wanted))), public=True)
    if panels.framing and (chosen is None or act.open_to_framing):
        draft = draft.model_copy(update={"frames": "question"})
    if topic:
        return _open(context, draft)
    if basis and not act.about:
        return _open(context, draft, text=basis.text, source=basis.source or basis.id)
    return _open(context, draft, source=act.about)


def again(context: InputContext, before: e.Opened, *, resumes: bool = False) -> Meaning:
    """On the same topic, with the panel as it is defined now, in case it was mended. Other seats must start afresh."""
    panel = before.panel
    if not (before.follow_up or before.reseated):
        if error := context.panels.broken.get(canonical(panel.name)):
            return Notice(words.broken_panel(error), public=True)
        panel = context.panels.get(panel.name) or panel
    changes: dict[str, object] = {"panel": panel, "source": before.source or before.id, "resumes": False}
    if resumes and _seats(panel) == _seats(before.panel):
        changes |= {"resumes": True, "seed": before.seed}  # The seed has ordered the options on ballots already cast.
    return _open(context, before, **changes)


def before_a_panel(context: InputContext, asked: e.Opened) -> Meaning:
    """The question that got a short answer, for a discussion after all."""
    panel, source = context.panels.default, asked.source or asked.id
    draft = e.Opened(panel=panel, origin=panel.name, text=asked.text, source=source, seed=0)
    return _open(context, draft, frames="panel" if context.panels.framing else "")


def update(context: InputContext, poll: Poll) -> Meaning:
    """A new vote on the same question and options, with no talk."""
    asked = poll.opened
    draft = e.Opened(
        panel=derive(asked.panel, opening="none"),
        origin=asked.origin,
        text=asked.text,
        source=asked.source or asked.id,
        options=poll.verdict.options,
        language=asked.language,
        follow_up=True,
        updates=True,
        seed=0,
    )
    return _open(context, draft)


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
    meaning = again(context, run.opened)
    if isinstance(meaning, Opening):
        return Opening(meaning.opened, context.signed(e.Said(text=line.text, kind="background")))
    return meaning


def _seats(panel: Panel) -> tuple[object, ...]:
    return (panel.opening, *((agent.name, agent.seat) for agent in panel.agents))


def _follow_up(context: InputContext, draft: e.Opened, basis: e.Opened, to: str | None) -> Meaning:
    panel, question = basis.panel, draft.text
    to = to or follow_ups.whom_it_names(panel, question)
    needs_a_speaker = to is None and follow_ups.is_for_one(panel, question)
    same = {"origin": basis.origin, "language": basis.language, "follow_up": True}
    if draft.may_cast or (needs_a_speaker and context.listens and len(panel.personas) > 1):
        return _open(context, draft, panel=panel, to=to, frames="follow_up", **same)
    if needs_a_speaker:
        to = follow_ups.closest_to(question, panel, context.state)
    return _open(context, draft, panel=follow_ups.short_round(panel, to, question), to=to, **same)


def _offers(context: InputContext) -> tuple[e.Offer, ...]:
    """Only what could be called by name here, with the default first."""
    panels = sorted(context.panels.panels.values(), key=lambda panel: panel is not context.panels.default)
    usable = (panel for panel in panels if not context.objection(panel, panel.name))
    return tuple(e.Offer(name=panel.name, about=purpose(panel)) for panel in usable)


def _open(context: InputContext, draft: e.Opened, **changes: object) -> Meaning:
    """The one door. A panel that comes from the log is held to the operator's rules as they are now."""
    opened = context.signed(draft).model_copy(update={"seed": context.seed, "brief": context.panels.brief, **changes})
    if objection := context.objection(opened.panel, opened.origin):
        return Notice(objection, public=True)
    if opened.frames in ("question", "panel"):
        opened = opened.model_copy(update={"offers": _offers(context)})
    return Opening(opened)
