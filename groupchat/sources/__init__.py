"""The material that people show the panel: reading it, fitting it into prompts and finding quotes in it."""
