"""Checks the tool calls that agents propose, and runs them. Only this package holds a tool's credentials.

Who may call what, and whether a person agreed, is the discussion's business and unknown here.
"""

from groupchat.tools.calls import Tool
from groupchat.tools.mcp.servers import McpServer
from groupchat.tools.results import Outcome, Result
from groupchat.tools.sandbox import PYTHON_SUBSET, Sandbox
from groupchat.tools.toolbox import Granted, Toolbox
from groupchat.tools.typed import tool
