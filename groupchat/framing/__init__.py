"""Taking a question in: opening a run, choosing its panel, and seating the roles or options that it names."""
