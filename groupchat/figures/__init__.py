"""Numbers as people write them: reading them, finding them in a text, and working out a formula."""
