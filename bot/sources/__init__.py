"""What Slack messages put before the panel: files, linked threads and the previous direct message."""
