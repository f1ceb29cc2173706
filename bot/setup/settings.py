"""What the operator sets in the environment or in `.env`."""

import io
import os
from pathlib import Path
from typing import Annotated, Literal

from dotenv.parser import parse_stream
from platformdirs.unix import Unix
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.errors import SetupError
from groupchat.sources.documents import LinkRule
from groupchat.yaml_files import Choice, Count, Seconds, explain, read_text

AbsolutePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


def _default_data_dir() -> Path:
    """It is Linux's folder on macOS too. platformdirs alone would ignore an XDG_DATA_HOME such as `~/data`."""
    return Path(os.environ.get("XDG_DATA_HOME") or Unix().user_data_dir, "roundtable")


def _checked_links(setting: str) -> str:
    LinkRule.parse(setting)
    return setting


def _variable(field: str) -> str:
    outside = field.startswith(("slack_", "openai_", "anthropic_", "redis_"))
    return field.upper() if outside else f"ROUNDTABLE_{field.upper()}"


class Settings(BaseModel):
    """The settings, each under the name of its variable: `port` is given as ROUNDTABLE_PORT."""

    model_config = ConfigDict(frozen=True, alias_generator=_variable, hide_input_in_errors=True)

    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    slack_signing_secret: SecretStr | None = None
    slack_api_url: str = "https://slack.com/api/"
    openai_api_key: SecretStr | None = None
    openai_base_url: str = ""
    anthropic_api_key: SecretStr | None = None
    anthropic_base_url: str = ""
    redis_url: SecretStr | None = None

    model: str | None = None
    local_model: str | None = None
    data_dir: AbsolutePath = Field(default_factory=_default_data_dir, validate_default=True)
    panels: AbsolutePath | None = None
    config: AbsolutePath | None = None
    host: str = "127.0.0.1"
    port: Annotated[Count, Field(ge=0, le=65535)] = 3000
    lease_seconds: Annotated[Seconds, Field(ge=0.5, le=3600)] = 15
    key_prefix: Annotated[str, Field(pattern=r"^[\w.:-]+$")] = "roundtable"
    pace_slack: bool = True
    metrics_token: SecretStr | None = None
    links: Annotated[str, AfterValidator(_checked_links)] = "public"
    log_text: bool = False
    log_level: Annotated[Literal["debug", "info", "warning", "error"], Choice] = "info"

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, variables: dict[str, str]) -> dict[str, str]:
        return {name: value.strip() for name, value in variables.items() if value.strip()}

    def variables(self) -> dict[str, str]:
        """Gives the settings that are text, secrets included, by the names of their variables."""
        values = {_variable(field): value for field, value in self}
        secrets = {name: value.get_secret_value() for name, value in values.items() if isinstance(value, SecretStr)}
        return {name: value for name, value in values.items() if isinstance(value, str)} | secrets

    def store(self, *, playground: bool = False) -> tuple[str, Path]:
        """Gives the key prefix, and the folder of the built-in Redis. The playground has its own of both."""
        if playground:
            return f"{self.key_prefix}-playground", self.data_dir / "playground"
        return self.key_prefix, self.data_dir


class _EnvironmentSettings(BaseSettings, Settings):
    """Settings that fill themselves from the environment. Plain `Settings` take only what they are given."""

    model_config = SettingsConfigDict(case_sensitive=True)


def _load_dotenv(path: Path) -> None:
    """Adds the file's variables to the environment, where keys and OTEL_* are looked for too. The environment wins."""
    already_set = {name for name, value in os.environ.items() if value}
    for binding in parse_stream(io.StringIO(read_text(path))):
        text = binding.original.string
        line = binding.original.line + text[: len(text) - len(text.lstrip())].count("\n")
        if binding.error or (binding.key and binding.value is None):
            raise SetupError(f"{path}, line {line}: expected NAME=value, with any quotes closed.")
        if binding.key and binding.key not in already_set:
            try:
                os.environ[binding.key] = binding.value or ""
            except UnicodeEncodeError:
                raise SetupError(
                    f"{path}, line {line}: this has a character that the system's locale cannot hold. "
                    "Start Roundtable with PYTHONUTF8=1 in its environment."
                ) from None


def load_settings() -> Settings:
    """Reads the environment and `.env`. Raises SetupError or FileError."""
    if (dotenv := Path(".env")).is_file():
        _load_dotenv(dotenv)
    try:
        return _EnvironmentSettings()
    except ValidationError as error:
        raise SetupError("\n".join(map(str, explain(error, Settings)))) from None
