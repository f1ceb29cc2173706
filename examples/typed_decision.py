"""A panel reads a PDF and votes, and the program gets the decision as its own pydantic model.

python examples/typed_decision.py contract.pdf
"""

import asyncio
import sys
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from groupchat import Discussion, FileError, Models, builtin_panel


class Decision(BaseModel):
    action: Literal["sign", "negotiate", "decline"]
    yearly_cost: float = Field(ge=0, description="In the offer's own currency")
    risks: list[str] = Field(max_length=3, description="The worst first")


async def main(offer: Path) -> str | None:
    """Prints the decision. Returns why there is none, if there is none."""
    async with Models.from_env() as models:
        transcript = await Discussion(builtin_panel("decide"), models).run(
            "Do we sign, negotiate or decline this offer?",
            documents=[offer],
            brief="We are 40 people, with a budget of 5,000 euros a year, and may have to leave within a year.",
            output=Decision,
        )
    decision: Decision | None = transcript.output
    if decision is None:
        return f"No decision ({transcript.reason}). {transcript.detail}"
    print(decision.model_dump_json(indent=2))
    return None


if __name__ == "__main__":
    try:
        sys.exit(asyncio.run(main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("offer.pdf"))))
    except FileError as error:
        sys.exit(str(error))
