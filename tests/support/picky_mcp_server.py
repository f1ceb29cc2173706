"""A server of protocol 2025-11-25 that lists tools which a plain client cannot call. The SDK's own server has none."""

import json
import sys

TOOLS = {
    "plain": {},
    "either_way": {"execution": {"taskSupport": "optional"}},
    "task_only": {"execution": {"taskSupport": "required"}},
    "shared": {"_meta": {"ui": {"visibility": ["model", "app"]}}},
    "app_only": {"_meta": {"ui": {"visibility": ["app"]}}},
}
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "picky", "version": "1"},
    },
    "tools/list": {
        "tools": [{"name": name, "inputSchema": {"type": "object"}, **more} for name, more in TOOLS.items()]
    },
}

for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = RESULTS.get(request["method"])
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
