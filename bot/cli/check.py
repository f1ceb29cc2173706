"""`roundtable check`: trying each part of a set-up, and naming the fix for each that fails."""

from collections.abc import Iterable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from pathlib import Path

from bot import tracing
from bot.errors import SetupError
from bot.setup import models as providers
from bot.setup.config import Config, load_config, load_panel_set
from bot.setup.settings import Settings
from groupchat import FileError, ModelError, Models, Panel, Toolbox, load_panel
from groupchat.catalog import builtin_panels
from groupchat.panel.validation import unpriced, warnings


class _Findings:
    """Prints how each part of the check went, and remembers whether any failed."""

    failed = False

    @contextmanager
    def of(self, what: str) -> Iterator[list[str]]:
        """Checks one part. The block adds its warnings to the list, and an error inside it fails this part alone."""
        warned: list[str] = []
        try:
            yield warned
        except (SetupError, FileError, ModelError) as error:
            self.failed = True
            _say("FAILED", what, str(error).splitlines())
        else:
            _say("warning" if warned else "ok", what, warned)


def _say(verdict: str, what: str, lines: Iterable[str]) -> None:
    print(f"{verdict:<8}{what}", *(f"        {line}" for line in lines), sep="\n", flush=True)


async def check(settings: Settings, files: list[Path], live: str | None = None) -> int:
    """Checks the files or else the whole set-up, and returns the exit status.

    `live` is a channel in which to try Slack for real. Each model is then called too.
    """
    if files and live is not None:
        raise SetupError("--live checks the whole set-up, so it takes no files.")
    findings, config = _Findings(), Config()
    if settings.config:
        with findings.of(f"config {settings.config}"):
            config = load_config(settings)
    async with config.toolbox() as toolbox:
        for path in files:
            with findings.of(str(path)) as warned:
                warned += _panel_warnings(load_panel(path), settings, config, toolbox)
        if not files:
            await _check_slack(findings, settings, live)
            await _check_redis(findings, settings, config)
            for name in config.mcp_servers:
                with findings.of(f"MCP server {name}"):
                    if name in toolbox.failures:
                        raise SetupError(toolbox.failures[name])
            if tracing.exporters():
                with findings.of("trace settings"):
                    tracing.make_provider().shutdown()
            panels = _check_panels(findings, settings, config, toolbox)
            await _check_models(findings, settings, config, panels, calls=live is not None)
    return int(findings.failed)


def _panel_warnings(panel: Panel, settings: Settings, config: Config, toolbox: Toolbox) -> list[str]:
    for agent in panel.agents:
        try:
            toolbox.granted(agent.tools)
        except LookupError as error:
            raise SetupError(f"{agent.name}: {error}") from None
    with suppress(ModelError):
        return warnings(panel, None if providers.is_local(settings) else providers.configured_models(settings, config))
    return warnings(panel)


async def _check_slack(findings: _Findings, settings: Settings, live: str | None) -> None:
    from bot.cli.live import SlackTrials
    from bot.slack import identity
    from bot.slack.api import WebApi, web_client
    from bot.store.rates import Cooldowns

    async with AsyncExitStack() as stack:
        me = None
        with findings.of("Slack") as warned:
            token = identity.bot_token(settings)
            client = await stack.enter_async_context(web_client(token, settings.slack_api_url))
            warned += identity.token_warnings(token)
            warned += identity.limitations(me := await identity.identify(client))
            if settings.slack_app_token:
                await identity.check_app_token(client, settings.slack_app_token.get_secret_value())
        if me is None or live is None:
            return
        trials = SlackTrials(WebApi(client, me, Cooldowns()), live)
        with findings.of(f"Slack: a post in {trials.thread.channel}"):
            await trials.begin()
        if not trials.thread.ts:
            return
        try:
            for what, trial in trials.trials().items():
                with findings.of(f"Slack: {what}") as warned:
                    warned += filter(None, [await trial()])
        finally:
            with findings.of("Slack: cleaning up"):
                await trials.clean_up()


async def _check_redis(findings: _Findings, settings: Settings, config: Config) -> None:
    from bot.embedded.valkey import find_server
    from bot.store.database import Database
    from bot.store.jobs import open_jobs

    with findings.of("Redis" if settings.redis_url else "Redis (built in)") as warned:
        if settings.redis_url is None:
            await find_server(settings.data_dir)
            return
        async with open_jobs(settings.redis_url.get_secret_value(), f"{settings.key_prefix}:check") as jobs:
            db = Database(jobs.client, settings.key_prefix, "check", config.retention)
            await db.check()
            warned += await db.risks()


def _check_panels(findings: _Findings, settings: Settings, config: Config, toolbox: Toolbox) -> list[Panel]:
    panel_set = None
    with findings.of("panels"):
        panel_set = load_panel_set(settings, config)
    if panel_set is None:
        return []
    for name, error in panel_set.broken.items():
        with findings.of(f"panel {name}"):
            raise error
    for panel in panel_set.panels.values():
        if panel not in builtin_panels():
            with findings.of(f"panel {panel.name}") as warned:
                warned += _panel_warnings(panel, settings, config, toolbox)
    return list(panel_set.panels.values())


async def _check_models(
    findings: _Findings, settings: Settings, config: Config, panels: list[Panel], *, calls: bool
) -> None:
    from bot.cli.live import try_model

    models: Models | None = None
    with findings.of("model settings"):
        if not providers.is_configured(settings):
            raise SetupError(providers.NO_MODEL)
        models = providers.configured_models(settings, config)
    if models is None:
        return
    names = {voice.model or models.default for panel in panels for voice in (*panel.personas, panel.moderator)}
    async with models:
        for name in sorted(names | {models.default, *config.workspace_panels.models}, key=str):
            with findings.of(f"model {name or '(default)'}") as warned:
                if name == "local":
                    warned.append("It was not started. To try it, run: roundtable ask 'a question'")
                else:
                    await models.probe(name)
                    if calls:
                        warned += await try_model(models, name)
                    warned += filter(None, [unpriced(models.describe(name))])
