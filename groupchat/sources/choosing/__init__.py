"""Chooses what the panel gets of sources that do not fit. It gets their own words, and never a paraphrase."""
