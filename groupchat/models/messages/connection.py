"""Reaches Claude through the `anthropic` SDK, which knows how Anthropic, Bedrock and Vertex address and sign a request.

The SDK sends it over our own `Connection`, and we read the answer's bytes, so that failures and limits are the same as
with any provider. It is an extra and slow to import, so nothing imports this module before it is needed.
"""

import json
from collections.abc import Mapping
from time import monotonic
from typing import Any

import anthropic
import httpx2

from groupchat.models.body import Body
from groupchat.models.connection import CONNECT_SECONDS, Connection
from groupchat.models.faults import FaultMessage, ProviderError
from groupchat.models.provider import Provider


class _Transport(httpx2.AsyncBaseTransport):
    """Sends the SDK's requests over a `Connection`, made on first use since only the SDK knows the address."""

    def __init__(self) -> None:
        self._connection: Connection | None = None

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        self._connection = self._connection or Connection(str(request.url))
        return await self._connection.respond(request)

    async def aclose(self) -> None:
        if self._connection:
            await self._connection.aclose()


async def _unchanged(request: anthropic.APIRequest, call_next: anthropic.AsyncCallNext) -> Any:
    """Does nothing. With any middleware, the SDK turns Bedrock's binary stream into ordinary events."""
    return await call_next(request)


class ClaudeConnection:
    def __init__(self, provider: Provider, key: str | None, headers: Mapping[str, str]) -> None:
        """With no key, the SDK looks for credentials in its usual places."""
        self._base_url = provider.base_url
        options: dict[str, Any] = {
            "base_url": provider.base_url or None,
            "default_headers": {"Accept-Encoding": "identity", **headers},
            "http_client": httpx2.AsyncClient(transport=_Transport(), trust_env=False),
            "max_retries": 0,
            "middleware": [_unchanged],
            "open_telemetry": False,
            "timeout": httpx2.Timeout(None, connect=CONNECT_SECONDS),
        }
        self._client: anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex
        self._cannot_sign = FaultMessage.KEY_UNSET
        try:
            match provider.profile:
                case "bedrock":
                    self._cannot_sign = FaultMessage.NO_AWS_ACCESS
                    self._client = anthropic.AsyncAnthropicBedrock(api_key=key, **options)
                case "vertex":
                    self._cannot_sign = FaultMessage.NO_GOOGLE_ACCESS
                    self._client = anthropic.AsyncAnthropicVertex(access_token=key, **options)
                case _:
                    options["base_url"] = provider.base_url.removesuffix("/v1")
                    self._client = anthropic.AsyncAnthropic(api_key=key, **options)
        except Exception:
            raise ProviderError(self._cannot_sign) from None

    async def send(self, url: str, body: bytes | None, headers: Mapping[str, str]) -> Body:
        """Works like `Connection.send`, but uses the headers given at the start, since the SDK logs a request's own."""
        requested_at = monotonic()
        try:
            response = await self._request("/v1" + url.removeprefix(self._base_url), body)
        except anthropic.APIConnectionError as error:
            if isinstance(error.__cause__, ProviderError):
                raise error.__cause__ from None
            raise ProviderError(FaultMessage.BROKE_OFF, billed=True) from None
        except Exception:
            # Nothing was sent. Each cloud's credentials fail in their own way, and their words may name secrets.
            raise ProviderError(self._cannot_sign) from None
        return Body(response, requested_at, dropped=(Exception,))

    async def _request(self, path: str, body: bytes | None) -> httpx2.Response:
        if body is None:
            return await self._client.get(path, cast_to=httpx2.Response)
        fields = json.loads(body)
        answer: object = await self._client.post(path, body=fields, cast_to=httpx2.Response, stream=fields["stream"])
        assert isinstance(answer, httpx2.Response)
        return answer

    async def aclose(self) -> None:
        await self._client.close()
