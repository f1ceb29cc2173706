"""Makes tools of what an MCP server lists, and results of what it answers."""

import json
from functools import partial
from typing import TYPE_CHECKING, Any

from groupchat.models import ToolSpec
from groupchat.tools.arguments import check_schema
from groupchat.tools.calls import Tool, spec_name
from groupchat.tools.mcp.connection import NotSent, ServerConnection
from groupchat.tools.mcp.servers import server_secrets
from groupchat.tools.results import MAX_ERROR, Outcome, Result, cut_middle, redact, without_invisibles

if TYPE_CHECKING:
    from mcp.types import CallToolResult, ContentBlock
    from mcp.types import Tool as Listed

_LONGEST_DESCRIPTION = 2_000
_UNSURE = "The call may have had an effect, so check before repeating it."


def why_not_callable(listed: "Listed") -> str | None:
    if listed.execution and listed.execution.task_support == "required":
        return "it runs only as an MCP task, which Roundtable does not start"
    match listed.meta:
        case {"ui": {"visibility": list(audiences)}} if "model" not in audiences:
            return "its server keeps it for its own interface, and not for models"
    return None


def remote_tool(connection: ServerConnection, listed: "Listed") -> Tool:
    """Makes a tool of one that a server lists. Only the operator waives approval, never the server's own hints."""
    server = connection.server
    description = without_invisibles(
        cut_middle(redact(listed.description or "", server_secrets(server)), _LONGEST_DESCRIPTION)
    )
    parameters = {"type": "object", "properties": {}, **listed.input_schema}
    return Tool(
        ToolSpec(spec_name(f"{connection.name}__{listed.name}"), description, parameters),
        approval=server.approval and listed.name not in server.no_approval,
        repeatable=False,
        check=partial(check_schema, parameters),
        perform=partial(_call, connection, listed.name),
    )


async def _call(connection: ServerConnection, tool: str, arguments: dict[str, Any]) -> Result:
    subject = f"The server {connection.name}"
    secrets = server_secrets(connection.server)
    try:
        answer = await connection.call(tool, arguments)
    except NotSent:
        return Result(Outcome.FAILED, f"{subject} is down, so the call was not sent. Go on without it, or try later.")
    except TimeoutError:
        return Result(Outcome.UNKNOWN, f"{subject} gave no answer in {connection.server.timeout:g} s. {_UNSURE}")
    except Exception as error:
        if _is_refusal(error):
            return Result(Outcome.FAILED, f"{subject} refused: {cut_middle(redact(str(error), secrets), MAX_ERROR)}")
        return Result(Outcome.UNKNOWN, f"{subject} failed during the call. {_UNSURE}")
    text = redact(_text_of(answer), secrets)
    if answer.is_error:
        return Result(Outcome.FAILED, cut_middle(text, MAX_ERROR) or "The tool failed and gave no reason.")
    return Result(Outcome.OK, text or "Done.")


def _is_refusal(error: Exception) -> bool:
    """Whether the error shows that the tool never ran. Any other may be a gateway's, or an answer that was lost."""
    from mcp.shared.exceptions import MCPError, SessionNotFoundError
    from mcp.types import INVALID_PARAMS, METHOD_NOT_FOUND

    if isinstance(error, SessionNotFoundError):
        return True
    return isinstance(error, MCPError) and error.code in (INVALID_PARAMS, METHOD_NOT_FOUND)


def _text_of(answer: "CallToolResult") -> str:
    if not answer.content and answer.structured_content is not None:
        return json.dumps(answer.structured_content, ensure_ascii=False)
    return "\n".join(map(_block_text, answer.content))


def _block_text(block: "ContentBlock") -> str:
    match block.type:
        case "text":
            return block.text
        case "resource":
            return getattr(block.resource, "text", f"[a file that is not text: {block.resource.uri}]")
        case "resource_link":
            return f"[{block.name}: {block.uri}]"
        case _:
            return f"[{block.type}, which cannot be shown]"
