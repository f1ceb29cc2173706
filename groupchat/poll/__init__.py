"""A sealed poll of the team, which comes before the panel."""
