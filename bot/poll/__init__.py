"""The team's own vote under a verdict."""
