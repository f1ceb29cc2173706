"""A program that takes a file on standard input, and prints its text and its pictures as JSON.

`extraction.py` runs it once for each file, as a package of its own, because importing `groupchat` would add a second.
So its imports are relative, and none leads outside it.
"""
