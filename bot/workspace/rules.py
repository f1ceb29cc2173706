"""The operator's rules on which models and tools a panel may use, and on what may be spent in a day."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from bot.services import Services
from bot.setup.config import DailyCaps
from bot.slack import words
from bot.store import ledger
from bot.store.ledger import Amount
from groupchat import Panel
from groupchat.catalog import builtin_panels
from groupchat.functions import Function
from groupchat.names import canonical
from groupchat.yaml_files import Place, Problem, shorten

WORKSPACE = "workspace panel"
"""The source of a problem in a stored panel, where one in a file has its path."""


class _Need(NamedTuple):
    kind: Literal["model", "tool"]
    name: str
    place: Place


def is_reserved(services: Services, key: str) -> bool:
    """Whether a built-in panel or an operator's file has the name. A broken file counts, so nobody stands in for it."""
    return key in services.panel_set.panels or key in services.panel_set.broken


def allowed_models(services: Services) -> list[str]:
    return [name for name in dict.fromkeys((services.models.default, *services.config.workspace_panels.models)) if name]


def forbidden(services: Services, panel: Panel) -> Iterator[Problem]:
    """Gives each use of a model or a tool that the operator does not allow in the workspace's own panels."""
    return _beyond(panel, allowed_models(services), services.config.workspace_panels.tools)


def objection(services: Services, panel: Panel, origin: str) -> str | None:
    """Says why a panel may not run, or gives None. It may be an old copy of the panel named `origin`.

    A copy of one of the operator's panels may use what that panel uses now. Any other is held to the workspace's rules.
    """
    models, tools = allowed_models(services), list(services.config.workspace_panels.tools)
    if is_reserved(services, canonical(origin)) and (current := services.panel_set.get(origin)):
        models += [need.name for need in _needs(current) if need.kind == "model"]
        if current not in builtin_panels():  # A team's panel may have had a built-in one's name first.
            tools = []
        tools += [need.name for need in _needs(current) if need.kind == "tool"]
    if reasons := dict.fromkeys(problem.message for problem in _beyond(panel, models, tools)):
        return words.withdrawn(services.slack.me.name, reasons)
    return None


def _needs(panel: Panel) -> Iterator[_Need]:
    for index, agent in enumerate(panel.agents):
        if agent.model:
            yield _Need("model", agent.model, ("agents", index, "model"))
        if agent.seat == "executor":
            yield _Need("tool", "python", ("agents", index, "seat"))
        for grant in agent.tools:
            yield _Need("tool", grant.reference if isinstance(grant, Function) else grant, ("agents", index, "tools"))
    if panel.moderator.model:
        yield _Need("model", panel.moderator.model, ("moderator", "model"))


def _beyond(panel: Panel, models: Sequence[str], tools: Sequence[str]) -> Iterator[Problem]:
    for kind, name, place in _needs(panel):
        if kind == "model" and name not in models:
            yield _refusal(place, kind, name, models)
        if kind == "tool" and not any(_covers(allowed, name) for allowed in tools):
            yield _refusal(place, kind, _without_path(name), list(map(_without_path, tools)))


def _covers(allowed: str, grant: str) -> bool:
    return grant == allowed or (allowed.endswith(".*") and grant.startswith(allowed.removesuffix("*")))


def _without_path(tool: str) -> str:
    """Drops the file from a function's reference, since people in Slack need not see the server's folders."""
    return tool.rpartition(":")[2]


def _refusal(place: Place, kind: str, name: str, allowed: Sequence[str]) -> Problem:
    choices = ", ".join(dict.fromkeys(allowed)) or "none"
    return Problem(
        WORKSPACE, None, place, f'the operator does not allow the {kind} "{shorten(name)}" (allowed: {choices})'
    )


def accounts(caps: DailyCaps, person: str, channel: str) -> dict[str, Amount]:
    capped = {f"person:{person}": caps.person, f"channel:{channel}": caps.channel, ledger.WORKSPACE: caps.workspace}
    return {account: Amount(cap.tokens, cap.usd) for account, cap in capped.items()}
