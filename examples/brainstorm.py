"""A brainstorm in which a Python function picks each speaker.

python examples/brainstorm.py "How do we get more people to cycle to our shop?"
"""

import asyncio
import sys

from groupchat import Agent, Closing, Discussion, Ended, Models, Panel, Turn, View

ROUNDS = 2


def next_speaker(view: View) -> str | None:
    """Each round of ideas is criticised, and then the Editor has the last word. None ends the talk."""
    if view.last_speaker == "Editor":
        return None
    if view.last_speaker == "Inventor":
        return "Critic"
    rounds = sum(entry.speaker == "Critic" for entry in view.history)
    return "Inventor" if rounds < ROUNDS else "Editor"


panel = Panel(
    name="brainstorm",
    style="Write a list of at most three short points.",
    agents=[
        Agent(name="Inventor", instructions="Offer ideas that nobody has offered yet."),
        Agent(name="Critic", instructions="Say what would sink each new idea, and what would save it."),
        Agent(name="Editor", instructions="Pick the ideas that survived, the best first."),
    ],
    selection=next_speaker,
)


async def main(topic: str) -> None:
    async with Models.from_env() as models:
        async for update in Discussion(panel, models).stream(topic, brief="We are a bakery with four staff."):
            match update:
                case Turn() | Closing():
                    print(f"{update.speaker}: {update.text}\n")
                case Ended():
                    print(f"Ended: {update.reason}. {update.detail}")


if __name__ == "__main__":
    asyncio.run(main(" ".join(sys.argv[1:]) or "How do we sell more before nine in the morning?"))
