"""What the operator sets in the environment or in `.env`."""

import io
import os
from pathlib import Path
from typing import Annotated, Literal

from dotenv.parser import parse_stream
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, ValidationError

from bot.errors import SetupError
from groupchat.yaml_files import Choice, Count, Seconds, explain, read_text


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "roundtable"


Place = Annotated[Path, BeforeValidator(lambda path: Path(path).expanduser().absolute())]


def _variable(field: str) -> str:
    outside = field.startswith(("slack_", "openai_", "redis_"))
    return field.upper() if outside else f"ROUNDTABLE_{field.upper()}"


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=_variable, hide_input_in_errors=True)

    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    slack_signing_secret: SecretStr | None = None
    slack_api_url: str = "https://slack.com/api/"
    openai_api_key: SecretStr | None = None
    openai_base_url: str = ""
    redis_url: SecretStr | None = None

    model: str | None = None
    local_model: str | None = None
    data_dir: Place = Field(default_factory=_default_data_dir)
    panels: Place | None = None
    config: Place | None = None
    host: str = "127.0.0.1"
    port: Annotated[Count, Field(ge=0, le=65535)] = 3000
    lease_seconds: Annotated[Seconds, Field(ge=0.5, le=3600)] = 15
    key_prefix: Annotated[str, Field(pattern=r"^[\w.:-]+$")] = "roundtable"
    pace_slack: bool = True
    metrics_token: SecretStr | None = None
    log_text: bool = False
    log_level: Annotated[Literal["debug", "info", "warning", "error"], Choice] = "info"

    def store(self, *, playground: bool = False) -> tuple[str, Path]:
        """The key prefix, and the folder of the built-in Redis. The playground has its own of both."""
        if playground:
            return f"{self.key_prefix}-playground", self.data_dir / "playground"
        return self.key_prefix, self.data_dir


def load_dotenv(path: Path = Path(".env")) -> None:
    """Adds the file's variables to the environment, which wins where both have one."""
    if not path.is_file():
        return
    found = {}
    for binding in parse_stream(io.StringIO(read_text(path))):
        if binding.error or (binding.key and binding.value is None):
            text = binding.original.string
            line = binding.original.line + text[: len(text) - len(text.lstrip())].count("\n")
            raise SetupError(f"{path}, line {line}: expected NAME=value, with any quotes closed.")
        if binding.key and binding.value is not None:
            found[binding.key] = binding.value
    os.environ.update({name: value for name, value in found.items() if not os.environ.get(name)})


def load_settings() -> Settings:
    load_dotenv()
    try:
        return Settings.model_validate({name: value.strip() for name, value in os.environ.items() if value.strip()})
    except ValidationError as error:
        raise SetupError("\n".join(map(str, explain(error, Settings)))) from None
