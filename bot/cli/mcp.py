"""`roundtable mcp`: an MCP server on stdio, through which an editor or another agent asks a panel."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel, Field

from bot import audit
from bot.cli.console import progress_bar
from bot.errors import SetupError
from bot.setup import models as providers
from bot.setup import slow_model
from bot.setup.config import Config, choose_panel, load_config, load_panel_set
from bot.setup.settings import Settings
from groupchat import (
    Convened,
    Discussion,
    FileError,
    Models,
    Noted,
    Reading,
    Reason,
    SourceRead,
    Started,
    Transcript,
    Turn,
    Update,
    Verdict,
    wording,
)
from groupchat.catalog import PanelSet
from groupchat.markdown.inert import inert, inert_json
from groupchat.panel.definition import check_topic, purpose

_ABOUT = """\
Has a panel of persona agents discuss a question, and returns its conclusion with the whole discussion. It makes many \
model calls and can take minutes, so use it for a decision or a review, not for a fact. The panel sees only the topic \
and the files, and cannot ask you anything.

The panels:
{panels}

{files}"""
_AUTO = "One of these is picked to fit the topic. A question of fact gets a short answer."


class Said(BaseModel):
    """One agent's turn."""

    speaker: str
    text: str


class Outcome(BaseModel):
    """What came of the discussion."""

    panel: str
    text: str = Field(description="The closing card in Markdown, or else the last turn")
    recommendation: str | None = Field(description="The recommended option. Null for 'not yet', or with no vote.")
    verdict: Verdict | None
    draft: str | None = Field(description="The final draft of a maker and a checker")
    reason: Reason = Field(description="Why the discussion ended")
    detail: str = Field(description="What fell short, if anything did")
    sources: list[SourceRead] = Field(description="How much of each file was read")
    turns: list[Said]
    tokens: int
    usd: float | None


def _outcome(panel: str, done: Transcript) -> Outcome:
    turns = [Said(speaker=entry.speaker, text=inert(entry.text)) for entry in done.entries if entry.kind == "agent"]
    if done.reason is None or done.reason is Reason.FAILED or not (turns or done.closing):
        why = done.detail or f"Nobody spoke. The discussion ended as {done.reason}."
        raise ToolError(f"{why}\n{done.sources.text}" if done.sources else why)
    verdict = done.closing.verdict if done.closing else None
    return Outcome(
        panel=panel,
        text=inert(done.closing.text) if done.closing else turns[-1].text,
        recommendation=verdict.winner if verdict else None,
        verdict=verdict,
        draft=done.closing.draft if done.closing else None,
        reason=done.reason,
        detail=inert(done.detail),
        sources=list(done.sources.sources) if done.sources else [],
        turns=turns,
        tokens=done.tokens,
        usd=done.usd,
    )


def _progress(update: Update) -> str | None:
    match update:
        case Reading():
            return wording.reading_progress(update)
        case Noted():
            return update.note
        case Started():
            return f"{update.speaker} is writing…"
        case Turn():
            return f"{update.speaker} has spoken."
    return None


def _allowed_file(given: str, folders: Sequence[Path]) -> Path:
    """Finds the file in an allowed folder, once links are followed. The error never shows what exists elsewhere."""
    try:
        paths = [(folder / Path(given).expanduser()).resolve() for folder in folders]
    except (ValueError, RuntimeError, OSError):
        paths = []
    for path in paths:
        inside = (path.relative_to(folder).parts for folder in folders if path.is_relative_to(folder))
        if any(not any(part.startswith(".") for part in parts) for parts in inside) and path.is_file():
            return path
    raise ToolError(f"{given!r} is not a file that may be read. {_about_files(folders)}")


def _about_files(folders: Sequence[Path]) -> str:
    if not folders:
        return "This server may read no files. Put the text in the topic, or have it started with --allow FOLDER."
    return f"Files may be read from {', '.join(map(str, folders))}, but not hidden ones."


@dataclass(frozen=True)
class _PanelTool:
    config: Config
    panel_set: PanelSet
    models: Models
    folders: Sequence[Path]

    async def ask_panel(
        self,
        topic: Annotated[str, Field(description="The question, with the options and any background")],
        context: Context[None, None],
        panel: Annotated[str | None, Field(description="A panel's name. Leave it out for the default.")] = None,
        files: Annotated[list[str] | None, Field(description="Paths of files for the panel to read")] = None,
    ) -> Annotated[CallToolResult, Outcome]:
        # In a task of its own, because the SDK would cancel each step of the tidying up as well.
        asking = asyncio.create_task(self._ask(topic, panel, files or [], context))
        try:
            outcome = await asyncio.shield(asking)
        except (SetupError, FileError, ToolError) as error:
            raise ToolError(inert(str(error))) from None
        finally:
            asking.cancel()
        text = TextContent(type="text", text=inert_json(outcome.model_dump_json(indent=2)))
        return CallToolResult(content=[text], structured_content=outcome.model_dump(mode="json"))

    async def _ask(self, topic: str, name: str | None, files: list[str], context: Context[None, None]) -> Outcome:
        try:
            check_topic(topic)
        except ValueError as error:
            raise ToolError(str(error)) from None
        panel, candidates = choose_panel(self.panel_set, self.config, name)
        fixed_panel = None if candidates else panel
        documents, steps = [_allowed_file(file, self.folders) for file in files], count(1)
        user, where = os.environ.get("USER") or str(os.getuid()), {"via": "mcp", "request": context.request_id}
        audit.record("start", user, **where, panel=fixed_panel and fixed_panel.name)
        try:
            async with self.config.open_toolbox(fixed_panel) as toolbox:
                discussion = Discussion(
                    panel, self.models, toolbox=toolbox, framing=self.config.framing, choose_from=candidates
                )
                discussion.close_input()
                async with aclosing(discussion.stream(topic, documents=documents)) as updates:
                    async for update in updates:
                        if isinstance(update, Convened):
                            panel = update.panel
                        elif message := _progress(update):
                            await context.report_progress(next(steps), message=inert(message))
        except asyncio.CancelledError:
            audit.record("stop", user, **where)
            raise
        return _outcome(panel.name, discussion.transcript)


@asynccontextmanager
async def open_server(settings: Settings, allowed: Sequence[Path]) -> AsyncIterator[MCPServer]:
    """Builds the server with its one tool. Panels may read the files in the `allowed` folders."""
    if not providers.is_configured(settings):
        raise SetupError(providers.NO_MODEL)
    folders = [folder.expanduser().resolve() for folder in allowed]
    for folder in folders:
        if not folder.is_dir():
            raise SetupError(f"--allow takes a folder, and {folder} is not one.")
    config = load_config(settings)
    panel_set = load_panel_set(settings, config)
    async with providers.open_models(settings, config, progress_bar()) as opened:
        if opened.is_slow:
            config, panel_set = slow_model.lightened(config, panel_set)
        description = _ABOUT.format(panels=_listed(panel_set), files=_about_files(folders))
        server = MCPServer("roundtable", version=metadata.version("roundtable"), log_level=None)
        tool = _PanelTool(config, panel_set, opened.models, folders)
        server.add_tool(tool.ask_panel, title="Ask a panel", description=description)
        yield server


def _listed(panel_set: PanelSet) -> str:
    purposes = {panel.name: purpose(panel) for panel in panel_set.panels.values()}
    purposes.setdefault("auto", _AUTO)
    default = panel_set.default_name or "auto"
    return "\n".join(
        f"- {name}{' (the default)' if name == default else ''}: {about}" for name, about in purposes.items()
    )


async def serve(settings: Settings, allowed: Sequence[Path]) -> None:
    async with open_server(settings, allowed) as server:
        await server.run_stdio_async()
