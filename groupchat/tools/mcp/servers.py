"""An MCP server as the operator describes it."""

from typing import Annotated, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from groupchat.models import environment
from groupchat.tools.results import secrets_in
from groupchat.yaml_files import Seconds


class Unreachable(Exception):
    """A server cannot be reached. The message tells the operator what to fix."""


class McpServer(BaseModel):
    """An MCP server: a `command` to speak to over stdio, or a `url` to reach over streamable HTTP.

    `${NAME}` in a value of `env` or `headers` is read from the environment when connecting.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    command: Annotated[str, Field(min_length=1)] | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str] = Field(default={}, repr=False)
    url: str | None = Field(default=None, repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    approval: bool = True
    no_approval: tuple[str, ...] = ()
    timeout: Annotated[Seconds, Field(gt=0)] = 30

    @field_validator("no_approval", mode="before")
    @classmethod
    def _listed(cls, names: object) -> object:
        return [names] if isinstance(names, str) else names

    @field_validator("url")
    @classmethod
    def _web_address(cls, url: str | None) -> str | None:
        if url is not None and not (urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname):
            raise ValueError("expected an http or https URL")
        return url

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("give either a command or a url")
        if self.url and (self.args or self.env):
            raise ValueError("args and env go with a command; a url takes headers")
        if self.command and self.headers:
            raise ValueError("headers go with a url; a command takes env")
        return self


def server_secrets(server: McpServer) -> set[str]:
    """Returns what a server is given from our environment, or under a name that suggests a secret."""
    found = set(environment.values_read(server.env, server.headers))
    url = urlsplit(server.url or "")
    written = secrets_in({**server.env, **server.headers, **dict(parse_qsl(url.query))})
    without_scheme = {value.rpartition(" ")[2] for value in written}
    return found | written | without_scheme | {url.password or ""}
