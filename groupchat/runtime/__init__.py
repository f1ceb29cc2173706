"""Carrying out steps: the one loop, the budget that every model call passes, and the calls themselves."""
