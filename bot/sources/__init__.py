"""What Slack messages put before the panel: files, links, the channel and the previous direct message."""
