"""A small Slack: its workspace, its Web API and its events. The tests build a strict one on top of it."""
