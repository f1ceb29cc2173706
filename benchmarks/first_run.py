"""Times whole debates on the local model, as `roundtable ask` runs them with nothing configured."""

import argparse
import json
import os
import subprocess
import sys
from tempfile import TemporaryDirectory
from time import monotonic

QUESTIONS = (
    "Should we raise our prices?",
    "We are a team of six. Should we move from weekly releases to deploying every day?",
    "Lisbon or Prague for our March offsite? We are 12 people from London on a tight budget.",
    "Should we open our bakery on Sundays? Two of our five staff do not want to work then.",
    "Postgres or MongoDB for our new billing system?",
)
_MOMENTS = {"started": "The panel starts", "turn": "First turn", "closing": "Card"}


def timed(question: str) -> dict[str, float]:
    """Gives the seconds from the command's start to the first event of each type."""
    seconds: dict[str, float] = {}
    command = [sys.executable, "-m", "bot", "ask", "--json", question]
    environment = {**os.environ, "ROUNDTABLE_MODEL": "local", "ROUNDTABLE_LINKS": "off"}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with TemporaryDirectory() as folder:  # It has no .env.
        began = monotonic()
        with subprocess.Popen(command, cwd=folder, env=environment, text=True, **pipes) as asking:
            for line in asking.stdout or ():
                seconds.setdefault(json.loads(line)["type"], monotonic() - began)
    if asking.returncode or "closing" not in seconds:
        sys.exit(f"No card came for: {question}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.first_run", description=__doc__)
    parser.add_argument("questions", nargs="*", default=QUESTIONS)
    rows = [(question, timed(question)) for question in parser.parse_args().questions]
    print(f"| Seconds from the command's start | {' | '.join(_MOMENTS.values())} |", "|---|---|---|---|", sep="\n")
    for question, seconds in rows:
        print(f"| {question} | {' | '.join(f'{seconds[kind]:.0f}' for kind in _MOMENTS)} |")


if __name__ == "__main__":
    main()
