"""Less work for a local model that is slow on this machine, so that a first discussion takes a few minutes.

Only defaults change. The operator's own panels, and whatever the config file sets, stay as they are.
"""

from dataclasses import replace

from bot.setup.config import Config
from groupchat import Agent, Panel
from groupchat.catalog import PanelSet, builtin_panels
from groupchat.panel.copies import derive
from groupchat.panel.definition import has_stages

CAVEAT = (
    "The model is slow on this machine, so the built-in panels take fewer and shorter turns and make no table. "
    "By default it also picks no panel: to get a different one, name it."
)

_MOST_TURNS = 5
_TURN_TOKENS = 200
_BE_BRIEF = "Answer in one short paragraph of under 50 words."
"""It is the panel's style and also ends each agent's instructions, since a small model heeds what it read last."""


def without_small_calls(config: Config) -> Config:
    """Turns framing and steering off, unless they are set. Each takes longer than a turn, and empties the cache."""
    unset = {"framing", "steering"} - config.model_fields_set
    return config.model_copy(update=dict.fromkeys(unset, False))


def shortened(panel: Panel) -> Panel:
    """Shortens a built-in panel's talk. Drafts and code need their length, and a role-play goes at a person's pace."""
    if panel not in builtin_panels() or has_stages(panel) or len(panel.personas) < len(panel.agents):
        return panel
    turns = min(panel.max_turns, _MOST_TURNS)
    # A small model can neither fill in a table nor list the options that came up.
    brief = derive(panel, max_turns=turns, max_questions=0, style=_BE_BRIEF, table=False, ballot="asked")
    return brief.model_copy(update={"agents": tuple(map(_brief, panel.agents))})


def _brief(agent: Agent) -> Agent:
    return Agent(**{**dict(agent), "instructions": f"{agent.instructions} {_BE_BRIEF}", "max_tokens": _TURN_TOKENS})


def lightened(config: Config, panel_set: PanelSet) -> tuple[Config, PanelSet]:
    config = without_small_calls(config)
    return config, replace(
        panel_set,
        panels={name: shortened(panel) for name, panel in panel_set.panels.items()},
        default=shortened(panel_set.default),
        framing=panel_set.framing and config.framing,
        reads_questions=config.framing,
    )
