"""Every decision, as pure functions of the state: what happens next, and what a person's input means."""
