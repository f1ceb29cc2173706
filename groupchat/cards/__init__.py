"""The cards that close a run. Each kind is stored as data, and lays itself out as Markdown when it is shown."""

from typing import Annotated

from pydantic import Field

from groupchat.cards.draft import Check, DraftCard
from groupchat.cards.findings import FindingsCard
from groupchat.cards.summary import SummaryCard
from groupchat.cards.text import TextCard
from groupchat.cards.verdict import Ballot, Verdict, VerdictCard

Card = Annotated[TextCard | SummaryCard | VerdictCard | FindingsCard | DraftCard, Field(discriminator="kind")]
