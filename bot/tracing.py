"""Sending the engine's spans where the standard `OTEL_*` variables say. With none set, nothing of it is loaded."""

import hashlib
import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from typing import TYPE_CHECKING, Any

from bot.errors import SetupError
from groupchat.engine import tracing
from groupchat.models.faults import how_to_install

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider

log = logging.getLogger(__name__)

_LAST_SPANS_SECONDS = 1.0
"""How long an exit waits for the collector."""
_PROTOCOLS = {"http/protobuf": "otlp_proto_http", "grpc": "otlp_proto_grpc"}


def _setting(*names: str) -> str:
    return next(filter(None, (os.environ.get(f"OTEL_{name}", "").strip() for name in names)), "")


def exporters() -> list[str]:
    """Lists the exporters that the variables ask for, by name."""
    implied = "otlp" if _setting("EXPORTER_OTLP_TRACES_ENDPOINT", "EXPORTER_OTLP_ENDPOINT") else ""
    if _setting("SDK_DISABLED").lower() == "true":
        return []
    named = (_setting("TRACES_EXPORTER").lower() or implied).replace(",", " ").split()
    return [name for name in named if name != "none"]


def _exporter(name: str) -> Any:
    if name == "otlp":
        protocol = _setting("EXPORTER_OTLP_TRACES_PROTOCOL", "EXPORTER_OTLP_PROTOCOL").lower() or "http/protobuf"
        if protocol not in _PROTOCOLS:
            raise SetupError(f"OTEL_EXPORTER_OTLP_PROTOCOL must be {' or '.join(_PROTOCOLS)}.")
        name = _PROTOCOLS[protocol]
    for entry in metadata.entry_points(group="opentelemetry_traces_exporter", name=name):
        return entry.load()()
    if name == _PROTOCOLS["http/protobuf"]:
        raise ImportError(name)
    if name == _PROTOCOLS["grpc"]:
        raise SetupError("For gRPC, run: pip install opentelemetry-exporter-otlp-proto-grpc. Or use http/protobuf.")
    raise SetupError(f"OTEL_TRACES_EXPORTER names {name}, which is not installed. Use otlp, console or none.")


def make_provider() -> "TracerProvider":
    """Builds the tracer provider. It is not made global, or the job queue and the MCP client would add spans too."""
    logging.getLogger("opentelemetry.util.re").addFilter(_without_the_header)
    try:
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
        from opentelemetry.sdk.trace.id_generator import RandomIdGenerator

        class SharedIds(RandomIdGenerator):
            def generate_span_id(self) -> int:
                return _shared_id(8) or super().generate_span_id()

            def generate_trace_id(self) -> int:
                return _shared_id(16) or super().generate_trace_id()

        resource = Resource.create({"service.version": metadata.version("roundtable")})
        if str(resource.attributes["service.name"]).startswith("unknown_service"):
            resource = resource.merge(Resource({"service.name": "roundtable"}))
        provider = TracerProvider(resource=resource, id_generator=SharedIds(), shutdown_on_exit=False)
        for name in exporters():
            provider.add_span_processor(BatchSpanProcessor(_exporter(name)))
    except ImportError:
        raise SetupError(f"Tracing needs the extra {how_to_install('otel')}") from None
    except ValueError as error:
        raise SetupError(f"One of the OTEL_* variables cannot be used: {error}") from None
    return provider


def _shared_id(size: int) -> int | None:
    """Derives an id of `size` bytes from the span's identity, if it has one, so that every worker gives it the same."""
    if identity := tracing.identity.get():
        return int.from_bytes(hashlib.blake2b(identity.encode(errors="replace"), digest_size=size).digest())
    return None


def _without_the_header(record: logging.LogRecord) -> bool:
    """Rewords the SDK's warning about a malformed header, which would quote its secret."""
    record.msg, record.args = "OTEL_EXPORTER_OTLP_HEADERS has an entry that is not NAME=VALUE. It is left out.", ()
    return True


@contextmanager
def traced() -> Iterator[None]:
    """Sends spans inside this block. A fault is only logged, since a platform may set OTEL_* for all that it runs."""
    provider = None
    try:
        provider = tracing.provider = make_provider() if exporters() else None
    except SetupError as error:
        log.warning("No traces are sent. %s", error)
    try:
        yield
    finally:
        if provider:
            tracing.provider = None
            sending = threading.Thread(target=provider.shutdown, daemon=True)
            sending.start()
            sending.join(_LAST_SPANS_SECONDS)
