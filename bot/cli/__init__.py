"""The `roundtable` program. `app` declares the commands, and each has a module of its own."""

from bot.cli.app import main
