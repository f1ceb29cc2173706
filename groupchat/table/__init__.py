"""The table of options against criteria that a verdict starts from. A model fills it in, and code works it out."""
