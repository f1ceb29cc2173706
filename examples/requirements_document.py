"""A maker drafts a requirements document, and a checker sends it back until it meets the criteria.

python examples/requirements_document.py "Let customers export their invoices" > requirements.md
"""

import asyncio
import sys

from groupchat import Agent, Discussion, Models, Panel, Reason

panel = Panel(
    name="requirements",
    selection="maker_checker",
    style="Write in full sentences, at the length that the document needs.",
    agents=[
        Agent(name="Analyst", instructions="Write the requirements document, in Markdown."),
        Agent(
            name="Reviewer", instructions="Read it as the engineer who must build it and the tester who must try it."
        ),
    ],
    criteria=[
        "It states the problem and who has it",
        "Each requirement is numbered, and a test could pass or fail it",
        "It says what is out of scope",
    ],
    max_turns=6,
)


async def main(feature: str) -> str | None:
    """Prints the last draft. Returns what is wrong, if it was not approved."""
    async with Models.from_env() as models:
        transcript = await Discussion(panel, models).run(f"Write the requirements for this feature: {feature}")
    if transcript.closing:
        print(transcript.closing.draft)
    if transcript.reason is not Reason.APPROVED:
        return f"Not approved ({transcript.reason}). {transcript.detail}"
    return None


if __name__ == "__main__":
    sys.exit(asyncio.run(main(" ".join(sys.argv[1:]) or "Let customers reset their own password")))
