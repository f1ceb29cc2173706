"""A small, strict Slack: its workspace, its Web API and its events."""
