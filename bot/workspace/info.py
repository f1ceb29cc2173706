"""What the bot answers about itself, whether it was asked by a mention or by the slash command."""

import asyncio

from bot.services import Services
from bot.slack import words
from bot.slack.api import is_direct
from bot.slack.people import channels_of
from bot.store import ledger
from bot.store.ledger import WORKSPACE, Amount
from bot.workspace import rules
from bot.workspace.panels import panel_set_for

_DAYS = 30


async def help_text(services: Services, channel: str) -> str:
    panel_set = await panel_set_for(services, channel)
    return words.help_text(services.slack.me.name, panel_set.default_name)


async def panel_list(services: Services, channel: str) -> str:
    panel_set = await panel_set_for(services, channel)
    return words.panel_list(services.slack.me.name, panel_set.panels.values(), panel_set.default_name)


async def usage(services: Services, user: str, channel: str) -> str:
    """Reports today's spending against the caps. Only an admin is told what other people spent."""
    is_admin = user in services.config.admins
    days = await ledger.by_day(services.db, _DAYS if is_admin else 1)
    today = next(iter(days.values()))
    caps = rules.accounts(services.config.daily_caps, user, channel)
    text = words.usage_today([(today.get(account, Amount()), cap) for account, cap in caps.items()])
    if not is_admin:
        return text
    sums = ledger.totals(days)
    people, channels = ledger.of_kind(sums, "person"), ledger.of_kind(sums, "channel")
    spenders = [((await services.people.person(id_)).name, amount) for id_, amount in people[:5]]
    names = await asyncio.gather(*(_channel_name(services, user, id_) for id_, _ in channels[:5]))
    spenders += [(name, amount) for name, (_, amount) in zip(names, channels, strict=False)]
    return f"{text}\n\n{words.usage_over(_DAYS, sums.get(WORKSPACE, Amount()), spenders)}"


async def _channel_name(services: Services, user: str, channel: str) -> str:
    """Names a channel for this person. A private one's name is only for those who are in it."""
    if is_direct(channel):
        return "a direct message"
    answer = await services.slack.attempt("conversations.info", attempts=1, patience=0, channel=channel)
    if not (info := (answer or {}).get("channel") or {}).get("name"):
        return f"channel {channel}"
    if info.get("is_private") and channel not in (await channels_of(services.slack, user, archived_too=True) or ()):
        return f"a private conversation ({channel})"
    return f"#{info['name']}"
