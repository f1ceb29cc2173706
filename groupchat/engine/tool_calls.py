"""Running what an agent proposed. Only this side holds the tools, and with them their credentials."""

from collections.abc import Mapping

from groupchat import events as e
from groupchat.panel import Panel
from groupchat.state.tool_use import ToolUse
from groupchat.talk import calls as talk_calls
from groupchat.tools import Outcome, Tool, Toolbox


def _tool(use: ToolUse, panel: Panel, toolbox: Toolbox) -> Tool | e.ToolEnded:
    """An agent can reach only what it was granted, whatever name it asks for."""
    agent = panel.agent(use.speaker)
    try:
        tools = toolbox.granted(("python",) if agent.seat == "executor" else agent.tools).tools
    except LookupError:
        tools = {}
    return tools.get(use.call.name) or use.end(Outcome.FAILED, talk_calls.no_such_tool(use.call.name, tools))


def vet(use: ToolUse, panel: Panel, toolbox: Toolbox) -> e.ToolVetted | e.ToolEnded:
    """Nobody is asked to approve a call that could not run."""
    tool = _tool(use, panel, toolbox)
    if isinstance(tool, e.ToolEnded):
        return tool
    if problem := tool.problem(use.call.arguments):
        return use.end(Outcome.FAILED, problem)
    return e.ToolVetted(use=use.id, approval=tool.approval)


def runnable(use: ToolUse, panel: Panel, toolbox: Toolbox) -> Tool | e.ToolEnded:
    """A call that was started by a worker that then died may have had its effect already."""
    tool = _tool(use, panel, toolbox)
    if use.started and not (isinstance(tool, Tool) and tool.repeatable):
        return interrupted(use)
    return tool


def interrupted(use: ToolUse) -> e.ToolEnded:
    return use.end(Outcome.UNKNOWN, talk_calls.INTERRUPTED)


async def run(use: ToolUse, tool: Tool, sources: Mapping[str, str]) -> e.ToolEnded:
    result = await tool.run(use.call.arguments, sources)
    return use.end(result.outcome, result.text)
