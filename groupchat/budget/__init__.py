"""The limits on tokens and dollars that every model call must pass, and how much a prompt may hold."""
