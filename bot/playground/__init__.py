"""A local stand-in for Slack and a page to use it by. It knows nothing about the bot that connects."""

from bot.playground.notice import Notice
from bot.playground.standin import StandIn

__all__ = ["Notice", "StandIn"]
