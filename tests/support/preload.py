"""The work that every `roundtable` process would repeat, done once in the server that they are forked from.

Only that server imports this. Nothing here may read a setting, because each process gets its own after the fork.
"""

import gc
from importlib import import_module

MODULES = (
    "bot.cli.ask",
    "bot.cli.check",
    "bot.cli.evaluation.command",
    "bot.cli.playground",
    "groupchat.models.connection",
    "groupchat.tools.mcp.transports",
    "genai_prices.data",
    "jsonschema",
    "opentelemetry.proto.collector.trace.v1.trace_service_pb2",
    "pydantic_monty",
    "requests",
)


def _warm_up():
    import httpx2

    from groupchat.catalog import builtin_panels
    from groupchat.speech.phrases import read_phrase
    from tests.support import certificates

    for name in MODULES:
        import_module(name)
    certificates.read_once()
    httpx2.create_ssl_context()
    builtin_panels()
    read_phrase("compiles the phrases of every language")


gc.disable()
_warm_up()
gc.freeze()  # A collection in a forked process would copy every page that it looked at.
gc.enable()
