"""The panel's talk: who speaks, what a turn is, when it waits for people and when it ends."""
