"""The team's own say: a sealed poll before the panel, and the tally under a verdict."""
