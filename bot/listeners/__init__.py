"""What happens before Slack's request is acknowledged: checking it, storing it, or answering it on the spot."""
