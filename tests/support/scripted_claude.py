"""The scripted model behind Claude's Messages API, at Anthropic's, Bedrock's and Vertex's paths.

It refuses what that API documents that it refuses, such as thinking that follows another prompt than it did.
keeps a cache by its rules: an entry is written at each mark, found from a mark at most 20 blocks later, and not shared
between requests with other tools, schema or effort.
"""

import asyncio
import base64
import json
import re
import struct
import zlib

import pytest
from aiohttp import web

from tests.support.scripted_model import Call, Failure, Reply, ScriptedModel, chunks_of, functions_of, response_event

LOOKBACK, MOST_MARKS = 20, 4
MARK = ', "cache_control": {"type": "ephemeral"}'


def blocks_of(body):
    return [*body["system"], *(block for message in body["messages"] for block in message["content"])]


def marked(body):
    return [block.get("text", block["type"]).strip() for block in blocks_of(body) if "cache_control" in block]


def signature_after(body, messages):
    """The seal on thinking that follows these messages. It covers the tools and the system prompt, but no marks."""
    before = json.dumps([body.get("tools"), body["system"], messages])
    return f"sealed-{zlib.crc32(before.replace(MARK, '').encode())}"


def has_stale_thinking(body):
    return any(
        block["signature"] != signature_after(body, body["messages"][:place])
        for place, message in enumerate(body["messages"])
        for block in message["content"]
        if block["type"] == "thinking"
    )


def mistake_in(body):
    blocks, schema = blocks_of(body), json.dumps(body.get("output_config", {}).get("format"))
    uses = [block["id"] for block in blocks if block["type"] == "tool_use"]
    checks = {
        "A maximum of 4 blocks with cache_control may be provided": len(marked(body)) > MOST_MARKS,
        "text content blocks must be non-empty": any(not block.get("text", ".").strip() for block in blocks),
        "tool_use ids without tool_result blocks": uses != [b["tool_use_id"] for b in blocks if "tool_use_id" in b],
        "tool_use.id: String should match pattern": not all(re.fullmatch(r"[\w-]+", id_) for id_ in uses),
        "output_config.format.schema: property is not supported": re.search('"(maxItems|minimum)":', schema),
        "Invalid `signature` in `thinking` block": has_stale_thinking(body),
        "input_schema does not support oneOf, allOf, or anyOf at the top level": any(
            tool["input_schema"].keys() & {"oneOf", "allOf", "anyOf"} for tool in body.get("tools", ())
        ),
    }
    return next((words for words, is_wrong in checks.items() if is_wrong), None)


def aws_frame(event):
    """One message of an AWS event stream."""
    fields = {":message-type": "event", ":event-type": "chunk", ":content-type": "application/json"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + b"\x07" + struct.pack(">H", len(value)) + value.encode()
        for name, value in fields.items()
    )
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


class ScriptedClaude(ScriptedModel):
    def __init__(self, **options):
        super().__init__(**options)
        self.usages = []
        self._cache = set()

    def _add_routes(self, router):
        router.add_get("/v1/models", self._list)
        for path in ("/v1/messages", "/model/{model}/{method}", "/v1/projects/{rest:.*}"):
            router.add_post(path, self._complete)

    def models(self, default="claude-sonnet-5", **settings):
        return super().models(default, **{"profile": "claude", **settings})

    async def _choose(self, call: Call):
        if mistake := mistake_in(call.body):
            return Failure(400, {"type": "error", "error": {"type": "invalid_request_error", "message": mistake}})
        return await super()._choose(call)

    def _usage(self, body):
        """A token for every four characters."""
        key, size, prefixes, marks = json.dumps([body.get("tools"), body.get("output_config")]), 0, [], []
        for place, block in enumerate(blocks_of(body)):
            plain = json.dumps({name: value for name, value in block.items() if name != "cache_control"})
            key, size = hash((key, plain)), size + len(plain) // 4
            prefixes.append((key, size))
            marks += [place] if "cache_control" in block else []
        reached = (each for mark in marks for each in prefixes[max(0, mark - LOOKBACK + 1) : mark + 1])
        read = max((tokens for key, tokens in reached if key in self._cache), default=0)
        written = prefixes[marks[-1]][1] - read if marks else 0
        self._cache.update(prefixes[mark][0] for mark in marks)
        return {
            "input_tokens": size - read - written,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
        }

    async def _send(self, request: web.Request, call: Call, reply: Reply):
        chunks, functions, usage = chunks_of(reply), functions_of(reply), self._usage(call.body)
        written = len("".join(chunks)) // 4 + 1
        self.usages.append({**usage, "output_tokens": written})
        stop = {"stop": "tool_use" if functions else "end_turn", "length": "max_tokens"}.get(reply.finish, reply.finish)
        on_aws = call.path.endswith("/invoke-with-response-stream")
        if not (on_aws or call.body.get("stream")):
            content = [{"type": "text", "text": "".join(chunks)}]
            return web.json_response({"type": "message", "content": content, "stop_reason": stop, "usage": usage})
        kind = "application/vnd.amazon.eventstream" if on_aws else "text/event-stream"
        response = web.StreamResponse(headers={"Content-Type": kind})
        await response.prepare(request)

        async def send(kind, **fields):
            await response.write(
                aws_frame({"type": kind, **fields}) if on_aws else response_event(kind, **fields).encode()
            )

        seal = signature_after(call.body, call.body["messages"])
        thoughts = [{"type": "thinking_delta", "thinking": "Hm."}, {"type": "signature_delta", "signature": seal}]
        blocks = [({"type": "thinking", "thinking": "", "signature": ""}, thoughts)]
        if chunks:
            blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": each} for each in chunks]))
        for id_, function in functions.items():
            pieces = ["", *re.findall(".{1,5}", function["arguments"])]
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
            blocks.append(({"type": "tool_use", "id": id_, "name": function["name"], "input": {}}, deltas))
        await send("message_start", message={"type": "message", "content": [], "usage": {**usage, "output_tokens": 1}})
        await send("ping")
        for index, (start, deltas) in enumerate(blocks):
            await send("content_block_start", index=index, content_block=start)
            for delta in deltas:
                await send("content_block_delta", index=index, delta=delta)
                if reply.hold and "text" in delta:
                    await reply.hold.wait()
                await asyncio.sleep(reply.gap)
            await send("content_block_stop", index=index)
        if stop:
            await send("message_delta", delta={"stop_reason": stop}, usage={"output_tokens": written})
            await send("message_stop")
        return response


@pytest.fixture
async def claude(monkeypatch, tmp_path):
    """No SDK can find credentials of the developer's, or goes looking for a cloud's metadata server."""
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "AWS_PROFILE"):
        monkeypatch.delenv(name, raising=False)
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION", "AWS_DEFAULT_REGION", "CLOUD_ML_REGION"):
        monkeypatch.delenv(name, raising=False)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS"):
        monkeypatch.setenv(name, str(tmp_path / "missing"))
    monkeypatch.setenv("ANTHROPIC_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    async with ScriptedClaude(key="sk-ant-test") as server:
        yield server
