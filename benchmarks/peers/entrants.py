"""Who takes part, and the pinned environment that each one runs in."""

import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

UV = os.environ.get("UV") or shutil.which("uv") or str(Path(__file__).parents[2] / ".tools" / "bin" / "uv")
"""The one that `uv run` was started with, or else the one that `make` would use."""
_PYDANTIC = "pydantic==2.14.4"
_OPENAI = "openai==3.76.1"


@dataclass(frozen=True)
class Entrant:
    title: str
    module: str
    """In `contenders`."""
    pins: tuple[str, ...] = ()
    """With none, it runs in this project's environment."""


OURS = Entrant("Roundtable", "roundtable")
LONG_RUN = Entrant("Roundtable", "long_run")
FLOOR = Entrant("Bare loop", "bare", (_OPENAI, _PYDANTIC))
PEERS = (
    Entrant("AgentChat", "agentchat", ("autogen-agentchat==0.7.5", "autogen-ext[openai]==0.7.5", _OPENAI, _PYDANTIC)),
    Entrant("AG2", "ag2", ("ag2[openai]==0.14.0", "openai==2.54.0", _PYDANTIC)),
    Entrant(
        "Agent Framework",
        "agent_framework",
        (
            "agent-framework-orchestrations==1.4.2",
            "agent-framework-openai==1.18.2",
            "agent-framework-core==1.26.0",
            _OPENAI,
            _PYDANTIC,
        ),
    ),
)


def interpreter(entrant: Entrant) -> Path:
    """Makes the environment on first use, from the Python that is running."""
    if not entrant.pins:
        return Path(sys.executable)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    digest = hashlib.sha256(repr((entrant.pins, sys.version)).encode()).hexdigest()[:12]
    folder = cache / "roundtable" / "peers" / f"{entrant.module}-{digest}"
    python, complete = folder / "bin" / "python", folder / "complete"
    if not complete.exists():
        subprocess.run([UV, "venv", "-q", "--no-project", "--clear", "--python", sys.executable, folder], check=True)
        install = [UV, "pip", "install", "-q", "--compile-bytecode", "--python", str(python), *entrant.pins]
        subprocess.run(install, check=True, cwd=folder)
        complete.touch()
    return python
