"""Judging a panel as a whole: mistakes that stop it loading, and warnings for `check`."""

from collections.abc import Iterator
from difflib import SequenceMatcher, get_close_matches
from itertools import combinations
from typing import Self

from pydantic import model_validator

from groupchat.models import ModelInfo, Models
from groupchat.names import canonical, find
from groupchat.panel.definition import Condition, PanelKeys
from groupchat.yaml_files import Mistake

KeyPath = tuple[str | int, ...]


class Panel(PanelKeys):
    """Who takes part, who speaks when, and how it ends. It takes a panel file's keys."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        seen: set[str] = set()
        for index, name in enumerate(self.names):
            if canonical(name) in seen:
                raise Mistake(f'two agents are named "{name}"; each needs its own name', "agents", index, "name")
            seen.add(canonical(name))
        if ":" in self.name:
            raise Mistake("a panel's name cannot hold a colon, which ends it in a mention", "name")
        if not self.personas:
            raise Mistake("at least one agent must be played by a model", "agents")
        for name, place in _references(self):
            if name not in self.names:
                close = get_close_matches(find(name, self.names) or name.title(), self.names, 1)
                hint = f'did you mean "{close[0]}"?' if close else f"the agents are {', '.join(self.names)}"
                raise Mistake(f'there is no agent named "{name}"; {hint}', *place)
        _refuse_idle_keys(self)
        _refuse_unreachable(self)
        _refuse_misplaced_advocates(self)
        return self


def _conditions(panel: Panel) -> Iterator[tuple[Condition, KeyPath]]:
    roots: list[tuple[Condition | None, KeyPath]] = [(panel.stop_when, ("stop_when",))]
    roots += [(rule.when, ("rules", index, "when")) for index, rule in enumerate(panel.rules)]
    roots += [(edge.when, ("graph", index, "when")) for index, edge in enumerate(panel.graph)]
    return ((part, place) for root, place in roots if root for part in root.walk())


def _references(panel: Panel) -> Iterator[tuple[str, KeyPath]]:
    if panel.first:
        yield panel.first, ("first",)
    yield from ((name, ("pattern", index)) for index, name in enumerate(panel.pattern))
    yield from ((name, ("weights", name)) for name in panel.weights)
    yield from ((name, place) for part, place in _conditions(panel) for name in part.speaker)
    for index, rule in enumerate(panel.rules):
        yield rule.speaker, ("rules", index, "speaker")
    for index, edge in enumerate(panel.graph):
        yield edge.source, ("graph", index, "from")
        yield from ((name, ("graph", index, "to")) for name in edge.to)


def _refuse_idle_keys(panel: Panel) -> None:
    """A key that would be ignored, or a condition that could never be met, is a mistake and not a no-op."""
    selection = panel.selection
    if panel.drafts and len(panel.agents) != 2:
        raise Mistake("maker_checker takes two agents: the first drafts and the second checks", "agents")
    checked = any(panel.is_checker(name) for name in panel.names)
    takes_weights = selection in ("weighted", "random")
    needs_checker = "needs a checker: selection: maker_checker, or an agent with checks: true"
    for wrong, key, message in (
        (panel.drafts and panel.graph, "graph", "maker_checker has its own graph; remove one of them"),
        (panel.drafts and panel.opening == "blind", "opening", "a checker has nothing to open blind with"),
        (panel.drafts and panel.closing in ("verdict", "findings"), "closing", "maker_checker closes with the draft"),
        (panel.drafts and panel.first, "first", "in maker_checker the first agent always starts"),
        (selection == "pattern" and not panel.pattern, "selection", "add pattern: [NAME, NAME, ...]"),
        (selection == "weighted" and not panel.weights, "selection", "add weights: {NAME: 2, ...}"),
        (panel.pattern and selection != "pattern", "pattern", f"selection: {selection} follows no pattern"),
        (panel.weights and not takes_weights, "weights", "weights go with selection: weighted or random"),
        (panel.chooser and selection != "auto", "chooser", f"remove this or selection: {selection}"),
        (panel.criteria and not checked, "criteria", f"this {needs_checker}"),
    ):
        if wrong:
            raise Mistake(message, key)
    for part, place in _conditions(panel):
        if part.check and not checked:
            raise Mistake(f"this condition {needs_checker}", *place)


def _refuse_unreachable(panel: Panel) -> None:
    if not panel.graph:
        return
    start = panel.first or panel.names[0]
    reached, frontier = {start}, [start]
    while frontier:
        source = frontier.pop()
        found = {name for edge in panel.graph if edge.source == source for name in edge.to} - reached
        reached |= found
        frontier += found
    if missing := [name for name in panel.names if name not in reached]:
        raise Mistake(f"no path leads from {start}, who starts, to {', '.join(missing)}", "graph")


def _refuse_misplaced_advocates(panel: Panel) -> None:
    """The advocates' names and number are not known until a question is asked."""
    places = [index for index, agent in enumerate(panel.agents) if agent.per_option]
    if len(places) > 1:
        raise Mistake("only one agent can stand for the options' advocates", "agents", places[1], "per_option")
    if places and (panel.drafts or panel.chooser or panel.criteria or any(_references(panel))):
        why = "this cannot go with a checker, a selection function, or any key that names an agent"
        raise Mistake(why, "agents", places[0], "per_option")


def warnings(panel: Panel, models: Models | None = None) -> list[str]:
    """Lists what is legal but probably not what the author wants."""
    found = []
    if len(panel.agents) > 5:
        found.append(f"{len(panel.agents)} agents: more than five cost more and mostly repeat one another.")
    for one, other in combinations(panel.personas, 2):
        words = [canonical(agent.instructions.replace(agent.name, "")).split() for agent in (one, other)]
        if SequenceMatcher(None, words[0], words[1], autojunk=False).ratio() >= 0.8:
            found.append(f"{one.name} and {other.name} have near-identical instructions; give each a duty.")
    if panel.max_turns < len(panel.agents):
        found.append(f"max_turns is {panel.max_turns}, so not all {len(panel.agents)} agents can speak.")
    if panel.table and panel.closing != "verdict":
        found.append("table has no effect, since only closing: verdict uses one.")
    if silent := [name for name in panel.names if panel.pattern and name not in panel.pattern]:
        found.append(f"The pattern leaves out {', '.join(silent)}, who will speak only when asked.")
    if models is not None:
        used = [models.describe(voice.model) for voice in (*panel.personas, panel.moderator)]
        found += sorted(set(filter(None, map(unpriced, used))))
    return found


def unpriced(model: ModelInfo) -> str | None:
    if model.price:
        return None
    return (
        f"No price is known for {model.name}, so dollar caps cannot apply to it. "
        "Unless it runs on this machine, a run is held to the panel's unpriced_tokens, 100,000 by default. "
        "Set a price in the config file, 0 for your own server, or say under deployments which model it is."
    )
