"""A graph says who may follow whom: an admin, a coder, a reviewer, and a runner that executes the approved code.

python examples/coding_graph.py "What is the sum of the primes below 1,000?"
"""

import asyncio
import sys

from groupchat import Agent, Condition, Discussion, Edge, Models, Panel

panel = Panel(
    name="coding",
    agents=[
        Agent(name="Admin", instructions="Say what must be computed. Once it has run, give the answer in a sentence."),
        Agent(name="Coder", instructions="Write one Python program that prints the answer. Fix what is reported."),
        Agent(name="Reviewer", instructions="Check the latest program by reading it.", checks=True),
        Agent(name="Runner", seat="executor"),
    ],
    criteria=["It computes what was asked", "It prints the result"],
    graph=[
        Edge(source="Admin", to=["Coder"]),
        Edge(source="Coder", to=["Reviewer"]),
        Edge(source="Reviewer", to=["Runner"], when=Condition(check="approved")),
        Edge(source="Reviewer", to=["Coder"], when=Condition(check="not_approved")),
        Edge(source="Runner", to=["Admin"], when=Condition(tool="succeeded")),
        Edge(source="Runner", to=["Coder"], when=Condition(tool="failed")),
    ],
    stop_when=Condition(speaker=["Admin"], tool="succeeded"),
    closing="none",
    max_turns=12,
)


async def main(task: str) -> None:
    async with Models.from_env() as models:
        transcript = await Discussion(panel, models).run(task)
    for entry in transcript.entries:
        print(f"{entry.speaker}: {entry.text}\n")
    print(f"Ended: {transcript.reason}. {transcript.detail}")


if __name__ == "__main__":
    asyncio.run(main(" ".join(sys.argv[1:]) or "What is the sum of the primes below 100?"))
