"""Having a model compare two answers without knowing whose they are."""

import re
from dataclasses import dataclass, field
from typing import Literal

from bot.cli.evaluation import prompts
from bot.cli.evaluation.answers import SideAnswer
from bot.cli.evaluation.calls import call, total
from groupchat import Models, Panel, names
from groupchat.answers.structured import read_structured
from groupchat.cost import Spent

Preference = Literal["panel", "plain", "tie"]

_TALLY = re.compile(r"^[\W_]*(?:votes?\W+\d+\s*[–-]\s*\d|run: \w+\*\*).*\n?", re.IGNORECASE | re.MULTILINE)
_PANEL = re.compile(r"\b([Tt])he (?:panel(?:ists)?|discussion)\b")
_CHOICE = r"(?:answer )?(a|b|tie)"


@dataclass(frozen=True)
class Judgement:
    preferred: tuple[Preference | None, ...] = ()
    """With the panel's answer first, then with it second. None could not be read."""
    spent: Spent = field(default_factory=Spent)
    error: str | None = None


async def judge(
    question: str, by_panel: SideAnswer, plain: SideAnswer, panel: Panel, models: Models, model: str | None
) -> Judgement:
    shown = {
        side: unlabelled("\n\n".join((answer.text, *answer.grounds)), question, panel)
        for side, answer in (("panel", by_panel), ("plain", plain))
    }
    orders: tuple[tuple[Preference, Preference], ...] = (("panel", "plain"), ("plain", "panel"))
    preferred: list[Preference | None] = []
    spent = Spent()
    for first, second in orders:
        called = await call(models, prompts.comparison(question, shown[first], shown[second], models.describe(model)))
        spent = total((spent, called.spent))
        if called.error:
            return Judgement(tuple(preferred), spent, called.error)
        meanings: dict[str | None, Preference] = {"a": first, "b": second, "tie": "tie"}
        preferred.append(meanings.get(read_choice(called.text)))
    return Judgement(tuple(preferred), spent)


def unlabelled(text: str, question: str, panel: Panel) -> str:
    """Both answers go through this, so that its marks tell nothing either. The question's own words stay."""
    speakers = (*panel.names, panel.moderator.name)
    text = _TALLY.sub("", text)
    if hidden := tuple(name for name in speakers if not names.named(question, (name,))):
        name = names.any_of(hidden)
        text = re.sub(rf"(?m)@(?i:{name})[,:]? ?|^[*_]*(?:{name})[*_]*[,:][*_]* ", "", text)
        text = re.sub(name, "someone", text)
    return (text if "panel" in question.casefold() else _PANEL.sub(r"\1he analysis", text)).strip()


def read_choice(text: str) -> str | None:
    """Gives a, b or tie. A reply that names two choices, or none, has made none."""
    if len(set(re.findall(rf'"better"\s*:\s*"{_CHOICE}"', text.casefold()))) > 1:
        return None
    text = str(read_structured(text).fields.get("better", text)).casefold()
    bare = re.fullmatch(rf"[\W_]*(?:better\W+)?{_CHOICE}(?: is better)?[^\w?]*", text)
    return bare[1] if bare else None
