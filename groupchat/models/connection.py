"""Reaches OpenAI, and every server that speaks its API, through the `openai` SDK.

The SDK sends over our own `Transport` and hands back the raw response. We read its bytes ourselves, because many
servers send what the SDK's readers refuse or miss, and their model for each chunk costs more than all the rest of a
turn. The SDK is slow to import, so nothing imports this module before it is needed.
"""

from collections.abc import Mapping
from typing import Any

import httpx2
import openai

from groupchat.models.body import Body
from groupchat.models.faults import FaultMessage, Progress, ProviderError
from groupchat.models.provider import Provider
from groupchat.models.transport import Transport


class OpenAIConnection:
    def __init__(self, provider: Provider, headers: Mapping[str, str]) -> None:
        try:
            self._client = openai.AsyncOpenAI(
                api_key="unused",  # Each request brings its own, since a token from Entra ID expires.
                base_url=provider.base_url,
                http_client=httpx2.AsyncClient(transport=Transport(), trust_env=False),
                max_retries=0,
                timeout=None,
            )
        except httpx2.InvalidURL:
            raise ProviderError(FaultMessage.UNKNOWN_HOST) from None
        # The SDK takes headers from OPENAI_* variables. They are meant for OpenAI, and this may be any provider.
        self._headers: dict[str, str | openai.Omit] = {
            **{name.lower(): openai.omit for name in self._client.default_headers},
            "accept": "application/json",
            "accept-encoding": "identity",
            "content-type": "application/json",
            "user-agent": self._client.user_agent,
        }
        self._added = headers

    async def send(self, url: str, body: bytes | None, key: str | None) -> Body:
        """Posts `body`, or gets without one. The caller must close what comes back."""
        bearer = f"Bearer {key}" if key else openai.omit
        options: openai.RequestOptions = {"headers": {**self._headers, "authorization": bearer, **self._added}}
        response: Any
        try:
            if body is None:
                response = await self._client.get(url, cast_to=httpx2.Response, options=options, stream=True)
            else:
                response = await self._client.post(
                    url, content=body, cast_to=httpx2.Response, options=options, stream=True
                )
        except openai.APIConnectionError:
            raise Progress.current.get().failure or ProviderError(FaultMessage.BROKE_OFF, billed=True) from None
        return Body(response)

    async def aclose(self) -> None:
        await self._client.close()
