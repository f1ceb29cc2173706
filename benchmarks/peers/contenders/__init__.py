"""One program for each contender, written the way that its own documentation suggests.

All share one model client across discussions, stream every turn and count the characters that reach them as deltas.
"""
