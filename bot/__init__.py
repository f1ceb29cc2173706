"""Roundtable: the Slack bot and the command line around the `groupchat` engine."""
