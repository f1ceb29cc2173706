"""Words: those that models and people are shown, and reading those that they write."""
