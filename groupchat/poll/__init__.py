"""People's own votes on a verdict."""
