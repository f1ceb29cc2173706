"""One question, put to each side and scored."""

from dataclasses import dataclass
from enum import StrEnum

from bot.cli.evaluation.answers import SideAnswer, ask_majority, ask_panel, ask_plainly
from bot.cli.evaluation.judging import Judgement, judge
from bot.cli.evaluation.matching import is_right
from bot.cli.evaluation.questions import Question
from groupchat import Models, Panel, Toolbox


class TrialResult(StrEnum):
    """How a question came out, from the panel's side. Only the first three are scores."""

    WIN = "win"
    TIE = "tie"
    LOSS = "loss"
    UNSCORED = "unscored"
    FAILED = "failed"


@dataclass(frozen=True)
class Trial:
    """One question, with each side's answer."""

    question: Question
    panel: SideAnswer
    plain: SideAnswer
    judgement: Judgement
    majority: SideAnswer | None = None
    """The majority is asked only where an answer is expected. It has no part in the outcome."""

    @property
    def errors(self) -> dict[str, str]:
        errors = {"panel": self.panel.error, "plain call": self.plain.error, "judge": self.judgement.error}
        return {part: error for part, error in errors.items() if error}

    @property
    def undecided(self) -> bool:
        return not self.panel.text and not self.errors

    def right(self, answer: SideAnswer) -> bool | None:
        """Whether this is the expected answer. It is None if none is expected, or if the side failed."""
        if self.question.expected and not answer.error:
            return is_right(answer.text, self.question.expected)
        return None

    @property
    def outcome(self) -> TrialResult:
        if self.errors:
            return TrialResult.FAILED
        if self.question.expected:
            panel, plain = self.right(self.panel), self.right(self.plain)
            if panel == plain:
                return TrialResult.TIE
            return TrialResult.WIN if panel else TrialResult.LOSS
        # To set these aside would spare a panel the questions that it finds hardest.
        if self.undecided:
            return TrialResult.LOSS
        match self.judgement.preferred:
            case ("panel", "panel"):
                return TrialResult.WIN
            case ("plain", "plain"):
                return TrialResult.LOSS
        if None in self.judgement.preferred:
            return TrialResult.UNSCORED
        return TrialResult.TIE


async def run_trial(
    question: Question, panel: Panel, models: Models, toolbox: Toolbox, judge_model: str | None
) -> Trial:
    plain = await ask_plainly(question.topic, models)
    by_panel = await ask_panel(question.topic, panel, models, toolbox)
    judgement = Judgement()
    if not question.expected and by_panel.text and plain.text:
        judgement = await judge(question.text, by_panel, plain, panel, models, judge_model)
    majority = None
    if question.expected and not (by_panel.error or plain.error):
        majority = await ask_majority(question.topic, models, by_panel.spent)
    return Trial(question, by_panel, plain, judgement, majority)
