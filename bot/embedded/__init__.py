"""What runs when nothing is configured: a private Valkey and a local model."""
