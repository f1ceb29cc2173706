"""Whether runs are traced. It does not import OpenTelemetry, so a program that does not use it pays nothing."""

import sys
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider

    from groupchat.engine.spans import Spans

provider: "TracerProvider | None" = None
"""A host's own. Without one, spans go to the global provider, if the program has set that."""

identity: ContextVar[str | None] = ContextVar("identity", default=None)
"""Names the run's or the turn's span that is being started. Either can outlast a worker, and only whoever sees its end
exports it. So a host with several workers makes the ids from this, and they all give children the same parent.
"""


def spans_for(conversation: str) -> "Spans | None":
    chosen, api = provider, sys.modules.get("opentelemetry.trace")
    if chosen is None and api and not isinstance(api.get_tracer_provider(), api.ProxyTracerProvider):
        chosen = api.get_tracer_provider()
    if chosen is None:
        return None
    from groupchat.engine.spans import Spans

    return Spans(chosen.get_tracer("groupchat"), identity, conversation)
