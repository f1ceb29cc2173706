"""A question after the end: the short run that answers it."""

from groupchat.framing import calls
from groupchat.panel import Agent, Panel
from groupchat.panel.definition import has_stages
from groupchat.panel.derive import derive
from groupchat.speech import phrases as speech
from groupchat.speech.typed import addressee
from groupchat.state import State


def whom_it_names(panel: Panel, question: str) -> str | None:
    chair = panel.moderator
    to = addressee(question, (*(agent.name for agent in panel.personas), chair.name))
    if to is None and chair.instructions and any(agent.seat == "person" for agent in panel.agents):
        return chair.name  # The scene is over, and the question is for whoever debriefed it.
    return to


def is_for_one(panel: Panel, question: str) -> bool:
    """Whether a question that names nobody gets a single answer. New work goes through all of its stages."""
    return not has_stages(panel) and not speech.calls_for_a_round(question)


def closest_to(question: str, panel: Panel, state: State) -> str:
    """With no model's word on it: the persona whose duty, and then whose turns, share the most with the question."""
    asked = speech.stems(question)

    def closeness(agent: Agent) -> tuple[int, int]:
        duty = f"{agent.name} {agent.description or ''} {agent.instructions}"
        turns = [entry.text for entry in state.entries if entry.kind == "agent" and entry.speaker == agent.name]
        return len(asked & speech.stems(duty)), len(asked & speech.stems(" ".join(turns[-3:])))

    return max(panel.personas, key=closeness).name


def short_round(panel: Panel, to: str | None, question: str) -> Panel:
    """One turn for each persona, or one answer from whoever was asked. New work goes through all of its stages."""
    if has_stages(panel) and (to is None or (to in panel.names and not panel.is_checker(to))):
        return derive(panel, max_turns=2) if panel.drafts else derive(panel, opening="none")
    agents = [
        agent.model_copy(update={"checks": False, "per_option": False, "human_input": None}) for agent in panel.personas
    ]
    chair = panel.moderator
    if to == chair.name and to not in panel.names:
        agents = [Agent.model_construct(**{**dict(chair), "instructions": chair.instructions or calls.AS_CHAIR})]
    return derive(
        panel,
        agents=agents,
        selection="round_robin",
        opening="none",
        closing="none",
        human_input="never",
        max_turns=1 if to else len(agents) * speech.rounds_in(question),
    )
