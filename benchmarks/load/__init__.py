"""The whole bot under load: `serve` processes between a stand-in Slack, a stub model and a real Redis."""
