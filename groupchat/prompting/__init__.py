"""Building prompts. Each starts with most of the one before it, so that providers serve that part from their cache."""
