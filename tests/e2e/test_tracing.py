"""Spans, as an OTLP receiver on loopback gets them."""

import asyncio
import json
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.scripted_model import Failure, Reply
from tests.support.verdicts import script_verdicts
from tests.support.world import buttons, held, panel

CODER = {"name": "Coder", "instructions": "Compute.", "tools": ["python"], "temperature": 0.5}
MATHS = panel("maths", [CODER, "Bob"], max_turns=2, closing="summary")
SCRIPT = (Reply(calls=[("python", {"code": "'zebra' * 2"})]), "A zebra.", "Two zebras.", "Zebras, then.")
TREE = [
    ("chat scripted", "invoke_agent Bob"),
    ("chat scripted", "invoke_agent Coder"),
    ("chat scripted", "invoke_agent Coder"),
    *[("chat scripted", "invoke_workflow maths")] * 2,
    ("execute_tool python", "invoke_agent Coder"),
    ("invoke_agent Bob", "invoke_workflow maths"),
    ("invoke_agent Coder", "invoke_workflow maths"),
    ("invoke_workflow maths", ""),
]


def plain(attributes):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in attributes}


class Collector:
    def __init__(self):
        self.spans, self.raw, self.headers, self.resource, self.hangs = [], b"", {}, {}, False

    async def receive(self, request):
        if self.hangs:
            await asyncio.Event().wait()
        self.raw += (body := await request.read())
        self.headers = request.headers
        for group in ExportTraceServiceRequest.FromString(body).resource_spans:
            self.resource = plain(group.resource.attributes)
            for span in (span for scope in group.scope_spans for span in scope.spans):
                self.spans.append(SimpleNamespace(name=span.name, sent=span, of=plain(span.attributes)))
        return web.Response(content_type="application/x-protobuf")

    def named(self, name):
        return [span for span in self.spans if span.name == name]

    @property
    def tree(self):
        """Each span with its parent, which must have arrived too."""
        names = {b"": "", **{span.sent.span_id: span.name for span in self.spans}}
        assert len(names) == len(self.spans) + 1
        return sorted((span.name, names[span.sent.parent_span_id]) for span in self.spans)


@pytest.fixture
async def collector():
    made, app = Collector(), web.Application()
    app.router.add_post("/v1/traces", made.receive)
    async with TestServer(app, host="127.0.0.1") as server:
        made.variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": str(server.make_url("")), "OTEL_BSP_SCHEDULE_DELAY": 50}
        yield made


async def asked(world, collector, *script, panel=MATHS, **variables):
    world.write(panel)
    world.model.script(*script)
    program = await world.run("ask", "How many zebras?", **collector.variables | variables)
    await program.exit_status()
    return program


async def test_a_run_its_turns_its_calls_and_its_tools_are_one_trace_with_no_text(world, collector):
    await asked(world, collector, *SCRIPT, OTEL_EXPORTER_OTLP_HEADERS="x-team=blue")
    assert collector.tree == TREE and len({span.sent.trace_id for span in collector.spans}) == 1
    assert b"zebra" not in collector.raw.lower() and b"Compute" not in collector.raw
    assert (collector.resource["service.name"], collector.headers["x-team"]) == ("roundtable", "blue")
    [run], [tool], call = map(collector.named, ("invoke_workflow maths", "execute_tool python", "chat scripted"))
    assert (run.of["roundtable.outcome"], tool.of["gen_ai.tool.name"]) == ("max_turns", "python")
    expected = {"operation.name": "chat", "provider.name": "plain", "request.model": "scripted"}
    expected |= {"request.temperature": 0.5, "usage.input_tokens": len(world.model.calls[0].prompt) // 4}
    assert {key: call[1].of[f"gen_ai.{key}"] for key in expected} == expected
    for span in collector.spans:
        assert run.sent.start_time_unix_nano <= span.sent.start_time_unix_nano <= span.sent.end_time_unix_nano
        assert span.sent.end_time_unix_nano <= run.sent.end_time_unix_nano


async def test_text_is_sent_when_it_is_asked_for(world, collector):
    await asked(world, collector, *SCRIPT, OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT="true")
    [tool], last = collector.named("execute_tool python"), collector.named("chat scripted")[-1]
    assert "zebrazebra" in tool.of["gen_ai.tool.call.result"] and "Two zebras." in last.of["gen_ai.input.messages"]
    assert json.loads(last.of["gen_ai.output.messages"])[0]["parts"] == [{"type": "text", "content": "Zebras, then."}]


async def test_a_failure_is_an_error_on_its_call_and_its_run_and_an_invented_tool_has_no_name(world, collector):
    await asked(world, collector, Reply(calls=[("zebra", {})]), Failure(402), OTEL_SERVICE_NAME="panels")
    errors = {span.name: span.of["error.type"] for span in collector.spans if span.sent.status.code == 2}
    assert errors == {"execute_tool unknown": "failed", "chat scripted": "quota", "invoke_workflow maths": "failed"}
    assert collector.tree and b"zebra" not in collector.raw and collector.resource["service.name"] == "panels"


async def test_a_run_that_another_worker_finishes_is_still_one_trace(world, collector):
    first = await world.serve(MATHS, config={"sandbox": {"approval": True}}, **collector.variables)
    world.model.script(*SCRIPT)
    talk = world.mention("how many zebras?")
    await world.slack.until(lambda: any("Approve" in buttons(post) for post in talk.posts))
    first.signal(signal.SIGTERM)
    await first.exit_status()
    await world.serve(**collector.variables)
    await talk.click("Approve")
    await world.slack.until(lambda: collector.named("invoke_workflow maths"))
    assert collector.tree == TREE and len({span.sent.trace_id for span in collector.spans}) == 1
    assert {span.of["gen_ai.conversation.id"] for span in collector.spans} == {f"{talk.channel}:{talk.ts}"}


async def test_a_draft_that_is_redone_after_a_pause_and_one_that_is_stopped_are_dropped(world, collector):
    await world.serve(panel(), config={"steering": False, "framing": False}, **collector.variables)
    talk = await world.midway(held())
    talk.say("pause")
    await world.settled()
    talk.say("Mind the budget.")
    talk.say("continue")
    await world.called(3)
    talk.say("stop")
    await world.slack.until(lambda: len(collector.spans) == 7)
    outcomes = sorted((span.name, span.of.get("roundtable.outcome", "")) for span in collector.spans)
    assert outcomes == [
        ("chat scripted", ""),
        *[("chat scripted", "dropped")] * 2,
        ("invoke_agent Ann", "spoke"),
        *[("invoke_agent Bob", "dropped")] * 2,
        ("invoke_workflow trio", "stopped"),
    ]
    assert collector.tree


async def test_blind_openings_and_ballots_are_in_the_trace(world, collector):
    script_verdicts(world.model)
    await asked(world, collector, panel=panel(opening="blind", closing="verdict"))
    turns = [f"invoke_agent {name}" for name in ("Ann", "Bob", "Cy")]
    calls = [("chat scripted", parent) for parent in (*turns, *["invoke_workflow trio"] * 6)]
    assert collector.tree == [*calls, *((turn, "invoke_workflow trio") for turn in turns), ("invoke_workflow trio", "")]


async def test_nothing_waits_for_a_collector_that_never_answers(world, collector):
    """An export would hold for longer than this test may take."""
    collector.hangs = True
    program = await asked(world, collector, *SCRIPT, OTEL_EXPORTER_OTLP_TIMEOUT=1000)
    assert await program.exit_status() == 0 and "Zebras, then." in program.output


@pytest.mark.parametrize(
    ("variables", "words", "traced"),
    [
        ({"OTEL_SDK_DISABLED": "true"}, "", False),
        ({"OTEL_TRACES_EXPORTER": "none"}, "", False),
        ({"OTEL_TRACES_SAMPLER": "always_off"}, "", False),
        ({"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "pip install opentelemetry-exporter-otlp-proto-grpc", False),
        ({"OTEL_TRACES_EXPORTER": "jeager"}, "jeager, which is not installed", False),
        ({"OTEL_EXPORTER_OTLP_HEADERS": "Authorization: Bearer hunter22"}, "not NAME=VALUE", True),
    ],
)
async def test_the_standard_variables_are_obeyed_and_a_bad_one_stops_nothing(
    world, collector, variables, words, traced
):
    program = await asked(world, collector, *SCRIPT, **variables)
    assert await program.exit_status() == 0 and words in program.output and "hunter22" not in program.output
    assert bool(collector.spans) is traced


LIBRARY = """
import asyncio, sys
from groupchat import Discussion, Models, parse_panel

async def main():
    panel = parse_panel("name: solo\\nagents: [{name: Ann, instructions: Go.}]\\nmax_turns: 1\\nclosing: none")
    async with Models.from_env() as models:
        await Discussion(panel, models).run("What now?")

asyncio.run(main())
optional = ("opentelemetry", "anthropic", "botocore", "mcp", "groupchat.engine.spans")
assert sys.modules.keys().isdisjoint((*optional, "groupchat.models.messages.connection"))

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

trace.set_tracer_provider(provider := TracerProvider())
provider.add_span_processor(export.SimpleSpanProcessor(kept := InMemorySpanExporter()))
with trace.get_tracer("shop").start_as_current_span("order"):
    asyncio.run(main())
spans = kept.get_finished_spans()
assert [span.name for span in spans] == ["chat scripted", "invoke_agent Ann", "invoke_workflow solo", "order"]
assert all(span.parent.span_id == parent.context.span_id for span, parent in zip(spans, spans[1:]))
"""


@pytest.mark.slow
async def test_the_library_loads_none_of_this_until_a_program_traces_and_then_joins_its_trace(world):
    world.model.script("One.", "Two.")
    await asyncio.to_thread(subprocess.run, [sys.executable, "-c", LIBRARY], env=world.environment(), check=True)
