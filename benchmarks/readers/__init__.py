"""Fuzzes everything that reads text from a person, a model or a tool, for crashes and for time."""
