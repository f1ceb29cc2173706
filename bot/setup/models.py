"""Choosing the models to run on: the configured providers, or else the local model."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from bot.embedded.local_model import local_model
from bot.embedded.progress import Report
from bot.errors import SetupError
from bot.setup import slow_model
from bot.setup.config import Config
from bot.setup.settings import Settings
from groupchat import ModelError, Models, Price, Provider
from groupchat.models.environment import default_provider

log = logging.getLogger(__name__)

_LOCAL_TEMPERATURE = 0.4
"""For a call that sets none. At 1, which is Ollama's own, a small model rambles."""

NO_MODEL = (
    "No model is configured. Set OPENAI_API_KEY or ANTHROPIC_API_KEY (or OPENAI_BASE_URL and ROUNDTABLE_MODEL) to use "
    "a provider, or set ROUNDTABLE_MODEL=local to run an open model on this machine."
)


@dataclass(frozen=True)
class OpenModels:
    """The models that a command runs on, and what to tell people about the default one."""

    models: Models
    label: str
    """The default model's name for people."""
    caveat: str = ""
    is_slow: bool = False
    """Whether it is the local model, and so slow here that it should be given less work: see `slow_model`."""

    @property
    def caveats(self) -> str:
        """The caveat, and what becomes of the panels if the model is slow."""
        return f"{self.caveat} {slow_model.CAVEAT}".strip() if self.is_slow else self.caveat


def is_configured(settings: Settings) -> bool:
    return bool(settings.model or settings.openai_api_key or settings.openai_base_url or settings.anthropic_api_key)


def is_local(settings: Settings) -> bool:
    return settings.model == "local" or not is_configured(settings)


def configured_models(settings: Settings, config: Config) -> Models:
    """Builds the models of the providers that the settings and the config file name."""
    try:
        provider = default_provider(settings.variables())
    except ModelError as error:
        raise SetupError(str(error)) from None
    return Models(settings.model, provider, providers=config.providers, prices=config.prices)


@asynccontextmanager
async def open_models(settings: Settings, config: Config, report: Report) -> AsyncIterator[OpenModels]:
    """Opens the configured providers, or else starts the local model."""
    if not is_local(settings):
        async with configured_models(settings, config) as models:
            yield OpenModels(models, models.default or "")
        return
    async with local_model(settings.data_dir, settings.local_model, report) as local:
        provider = Provider(
            base_url=local.base_url,
            profile="ollama",
            context_tokens=local.context_tokens,
            max_output_tokens=local.max_output_tokens,
            timeout_seconds=600,
            extra_body={"temperature": _LOCAL_TEMPERATURE},
        )
        prices = {**config.prices, local.model: Price(input=0, output=0)}
        async with Models(local.model, provider, providers=config.providers, prices=prices) as models:
            yield OpenModels(models, local.label, local.caveat or "", local.is_slow)


async def check_default(models: Models) -> None:
    """Tries the default model. A wrong key or name raises SetupError, and an outage is only logged."""
    try:
        await models.probe()
    except ModelError as error:
        if not error.fault.transient:
            raise SetupError(str(error)) from None
        log.warning("%s", error)
