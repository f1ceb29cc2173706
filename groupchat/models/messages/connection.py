"""Reaches Claude through the `anthropic` SDK, which knows how Anthropic, Bedrock and Vertex address and sign a request.

The SDK sends it over our own `Transport`, and we read the answer's bytes, so that failures and limits are the same as
with any provider. It is an extra and slow to import, so nothing imports this module before it is needed.
"""

import json
from collections.abc import Mapping
from typing import Any

import anthropic
import httpx2

from groupchat.models.body import Body
from groupchat.models.faults import FaultMessage, Progress, ProviderError
from groupchat.models.provider import Provider
from groupchat.models.transport import Transport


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
            "http_client": httpx2.AsyncClient(transport=Transport(), trust_env=False),
            "max_retries": 0,
            "middleware": [_unchanged],
            "open_telemetry": False,
            "timeout": None,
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

    async def send(self, url: str, body: bytes | None, key: str | None) -> Body:
        """Works like `OpenAIConnection.send`, but with the key given at the start: the SDK logs a request's own."""
        path = "/v1" + url.removeprefix(self._base_url)
        response: Any
        try:
            if body is None:
                response = await self._client.get(path, cast_to=httpx2.Response, stream=True)
            else:
                response = await self._client.post(path, body=json.loads(body), cast_to=httpx2.Response, stream=True)
        except Exception as error:
            if failure := Progress.current.get().failure:
                raise failure from None
            if isinstance(error, anthropic.APIConnectionError):
                raise ProviderError(FaultMessage.BROKE_OFF, billed=True) from None
            # Nothing was sent. Each cloud's credentials fail in their own way, and their words may name secrets.
            raise ProviderError(self._cannot_sign) from None
        return Body(response)

    async def aclose(self) -> None:
        await self._client.close()
