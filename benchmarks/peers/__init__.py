"""The engine against other group chat frameworks, all on one loopback stub: `python -m benchmarks.peers`.

The peers' environments import `scenario`, `trial` and `contenders`, so those three use the standard library alone.
"""
