"""The whole bot under load: one `serve` process between a stand-in Slack, a stub model and a real Redis."""
