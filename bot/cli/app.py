"""The `roundtable` program. Each command imports what it needs when it runs, so that `--help` is quick."""

import asyncio
import io
import logging
import os
import sys
from collections.abc import Coroutine
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from bot.errors import SetupError
from bot.setup.settings import Settings, load_settings
from groupchat import FileError, ModelError

T = TypeVar("T")

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _settings() -> Settings:
    """Loads the settings, and sets up logging by them."""
    settings = load_settings()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z")
    for ours in ("bot", "groupchat"):
        logging.getLogger(ours).setLevel(settings.log_level.upper())
    for name in ("bot.turns", "bot.audit"):
        lines = logging.getLogger(name)
        lines.handlers, lines.propagate = [logging.StreamHandler()], False  # Its lines are JSON and nothing else.
    logging.getLogger("bot.audit").setLevel(logging.INFO)
    return settings


def _traced(work: Coroutine[Any, Any, T]) -> T:
    """Runs a command with tracing set up. The caller has loaded the settings, so `.env` has been read."""
    from bot.tracing import traced

    with traced():
        return asyncio.run(work)


@app.callback(invoke_without_command=True)
def default_command(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """A panel of persona agents that discusses your question in a Slack thread.

    With no command, it serves Slack if a Slack token is set, and opens the playground if not.
    """
    if version:
        print(f"roundtable {metadata.version('roundtable')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        settings = _settings()
        if settings.slack_bot_token or settings.slack_app_token:
            serve()
        else:
            playground()


@app.command()
def serve(
    worker_only: Annotated[bool, typer.Option("--worker-only", help="Take work from Redis, and no events.")] = False,
) -> None:
    """Run the bot and a worker. More copies on one Redis share the work."""
    from bot.cli.console import progress_bar
    from bot.serve import serve, until_signalled

    _traced(until_signalled(serve(_settings(), progress_bar(), listens=not worker_only)))


@app.command()
def playground(
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Try the bot in a local stand-in for Slack. Needs no account and no key."""
    from bot.cli.playground import playground
    from bot.serve import until_signalled

    _traced(until_signalled(playground(_settings(), browser=browser)))


@app.command()
def ask(
    topic: Annotated[str, typer.Argument(help="The question to discuss.")],
    panel: Annotated[
        str | None,
        typer.Option(metavar="NAME_OR_FILE", help="Which panel, or auto to fit the question despite a default_panel."),
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print one JSON event a line.")] = False,
    follow_ups: Annotated[bool, typer.Option("--follow-ups", help="Stay after the end for more questions.")] = False,
    file: Annotated[list[Path] | None, typer.Option(metavar="PATH", help="A file to read. Repeat it for more.")] = None,
) -> None:
    """Run a panel in the terminal. Type a line to join in, or `stop`.

    With no --panel, the question is framed as in Slack: a fact gets a short answer, and anything else the panel that
    suits it. The config file's `default_panel` or `framing: false` turns that off.
    """
    from bot.cli.ask import ask

    raise typer.Exit(_traced(ask(_settings(), topic, panel, file or [], as_json=json, follow_ups=follow_ups)))


@app.command()
def mcp(
    allow: Annotated[
        list[Path] | None, typer.Option(metavar="FOLDER", help="A folder whose files panels may read. Repeat it.")
    ] = None,
) -> None:
    """Let an editor or an agent ask a panel, over MCP on stdio."""
    from bot.cli.mcp import serve

    _traced(serve(_settings(), allow or []))


@app.command("eval")
def evaluate(
    file: Annotated[Path, typer.Argument(help='JSON Lines: {"question": ..., "expected": optional}. Up to 256 KB.')],
    panel: Annotated[str | None, typer.Option(metavar="NAME_OR_FILE", help="Which panel to evaluate.")] = None,
    judge: Annotated[str | None, typer.Option(metavar="MODEL", help="Judges where no answer is expected.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Keep each question's answers here.")] = None,
) -> None:
    """Compare a panel with plain calls on a file of questions."""
    from bot.cli.evaluation.command import evaluate

    raise typer.Exit(_traced(evaluate(_settings(), file, panel, judge, out, as_json=json)))


@app.command()
def check(
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...")] = None,
    live: Annotated[
        str | None, typer.Option(metavar="CHANNEL", help="Also post there, and make one small call to each model.")
    ] = None,
) -> None:
    """Check panel files; with none, the whole set-up."""
    from bot.cli.check import check

    raise typer.Exit(asyncio.run(check(_settings(), files or [], live)))


@app.command()
def panels(
    name: Annotated[str | None, typer.Argument(metavar="[NAME_OR_FILE]")] = None,
    yaml: Annotated[bool, typer.Option("--yaml", help="Print only the panel's file, to save and edit.")] = False,
) -> None:
    """List the panels, or print one with its graph as Mermaid."""
    from bot.cli.panels import listing, with_graph
    from bot.setup.config import find_panel, load_config, load_panel_set
    from groupchat.catalog import as_file

    settings = _settings()
    config = load_config(settings)
    if name or yaml:
        print((as_file if yaml else with_graph)(find_panel(settings, config, name)).rstrip("\n"))
    else:
        print(listing(load_panel_set(settings, config)))


FromPlayground = Annotated[bool, typer.Option("--playground", help="Read the playground's data.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@app.command()
def export(
    thread: Annotated[str, typer.Argument(help="A link to a message in it, or CHANNEL_ID:TIMESTAMP.")],
    json: AsJson = False,
    xlsx: Annotated[Path | None, typer.Option(help="Also save the verdict's table as a new workbook.")] = None,
    playground: FromPlayground = False,
) -> None:
    """Print a thread's discussion as Markdown or JSON."""
    from bot.cli.records import exported

    print(asyncio.run(exported(_settings(), thread, as_json=json, playground=playground, xlsx=xlsx)).rstrip())


@app.command()
def decisions(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[WORDS]...", help="Only those with all of these.")
    ] = None,
    json: AsJson = False,
    playground: FromPlayground = False,
) -> None:
    """Print the recorded decisions of every channel, the latest first."""
    from bot.cli.records import decisions

    print(asyncio.run(decisions(_settings(), " ".join(words or ()), as_json=json, playground=playground)))


@app.command()
def usage(
    days: Annotated[int, typer.Option(min=1, max=90)] = 30, json: AsJson = False, playground: FromPlayground = False
) -> None:
    """Print what was spent, by day, person and channel."""
    from bot.cli.records import usage

    print(asyncio.run(usage(_settings(), days, as_json=json, playground=playground)))


@app.command()
def manifest(
    url: Annotated[str | None, typer.Option(help="The bot's public address, for HTTP instead of Socket Mode.")] = None,
    agent: Annotated[
        bool, typer.Option("--agent", help="Add Slack's own status and stop button. Guests then cannot use the app.")
    ] = False,
) -> None:
    """Print the Slack app's manifest, and a link that creates it."""
    from bot.slack.manifest import creation_link, manifest

    text = manifest(url, agent=agent)
    if agent:
        print("# An agent cannot be used by guests.")
    print(f"{text}\n# Create the app: {creation_link(text)}")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal may lack an agent's script.
    try:
        app(prog_name="roundtable")
    except (SetupError, FileError, ModelError) as error:
        sys.exit(str(error))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
