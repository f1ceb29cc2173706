"""Talks to Slack: its Web API, its markup, and the messages that come in and go out."""
