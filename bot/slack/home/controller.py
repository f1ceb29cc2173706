"""What happens when someone opens the tab, presses one of its buttons or submits a modal."""

from typing import Any

from bot.services import Services
from bot.slack.api import Json


class Home:
    def __init__(self, services: Services) -> None:
        self._services = services

    async def opened(self, user: str) -> None:
        return None

    async def action(self, body: Json) -> None:
        return None

    async def submission(self, body: Json) -> dict[str, Any] | None:
        return None
