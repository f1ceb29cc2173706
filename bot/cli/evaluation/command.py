"""Running a file of questions, a few at a time, and reporting whatever has finished however it ends."""

import asyncio
import json
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from bot.cli.console import progress_bar
from bot.cli.evaluation import report
from bot.cli.evaluation.questions import Question, load_questions
from bot.cli.evaluation.trial import Trial, run_trial
from bot.errors import SetupError
from bot.setup import models as providers
from bot.setup.config import find_panel, load_config
from bot.setup.settings import Settings
from groupchat import ModelError, Models

AT_ONCE = 4
INTERRUPTED = 130


async def evaluate(
    settings: Settings, file: Path, panel_name: str | None, judge: str | None, out: Path | None, *, as_json: bool
) -> int:
    """Runs the evaluation, prints its report, and returns the exit status."""
    questions = load_questions(file)
    config = load_config(settings)
    panel = find_panel(settings, config, panel_name)
    inputs = [Path(path) for path in (file, panel_name, settings.config) if path and Path(path).exists()]
    if out and out.exists() and any(map(out.samefile, inputs)):
        raise SetupError(f"--out would overwrite {out}, which this evaluation reads. Name another file.")
    judged = any(not question.expected for question in questions)
    trials: list[Trial] = []
    async with (
        providers.open_models(settings, config, progress_bar()) as opened,
        config.open_toolbox(panel) as toolbox,
    ):
        models, model = opened.models, opened.label
        await providers.check_default(models)
        if judge and judged:
            await _check_judge(models, judge)
        if opened.caveat:
            print(opened.caveat, file=sys.stderr)
        _write(out, "", "w")

        with _progress(len(questions)) as advance:

            async def attempt(question: Question) -> None:
                trials.append(trial := await run_trial(question, panel, models, toolbox, judge))
                _write(out, json.dumps(report.record(trial), ensure_ascii=False) + "\n", "a")
                advance()

            # On one machine's processors, more at once would only queue.
            error = await _attempt_all(questions, attempt, 1 if providers.is_local(settings) else AT_ONCE)

    judged_by = (judge or model) if judged else None
    setup = report.Setup(panel.name, model, judged_by, len(questions), report.NOT_QUALITY if opened.caveat else None)
    found = report.summary(setup, trials)
    if trials or not error:
        print(json.dumps(found) if as_json else report.in_words(setup, trials), flush=True)
    if error:
        raise error
    if len(trials) < len(questions):
        return INTERRUPTED
    return int(bool(found["failed"]) or not found["scored"])


async def _check_judge(models: Models, name: str) -> None:
    """Probes the judge's model, so that a mistyped name shows before any discussion is paid for."""
    try:
        await models.probe(name)
    except ModelError as error:
        if not error.fault.transient:
            raise SetupError(f"The model given as --judge cannot be used. {error}") from None


async def _attempt_all(
    questions: Sequence[Question], attempt: Callable[[Question], Awaitable[None]], at_once: int
) -> BaseException | None:
    """Attempts each question. A signal or an error closes the requests in flight, and the error is returned."""
    waiting = iter(questions)

    async def work() -> None:
        for question in waiting:
            await attempt(question)

    def stop() -> None:
        for worker in workers:
            worker.cancel()

    workers = [asyncio.create_task(work()) for _ in range(at_once)]
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop)
    await asyncio.wait(workers, return_when=asyncio.FIRST_EXCEPTION)
    stop()
    endings = await asyncio.gather(*workers, return_exceptions=True)
    return next((ending for ending in endings if isinstance(ending, Exception)), None)


def _write(out: Path | None, text: str, mode: str) -> None:
    if out is None:
        return
    try:
        with out.open(mode, encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
    except OSError as error:
        raise SetupError(f"{out} cannot be written ({(error.strerror or 'unknown cause').lower()}).") from None


@contextmanager
def _progress(total: int) -> Iterator[Callable[[], None]]:
    """Shows a bar on a terminal, and elsewhere prints a line for each question."""
    console = Console(stderr=True, markup=False, highlight=False)
    columns = (TextColumn("Questions"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:
        bar = bars.add_task("", total=total)

        def advance() -> None:
            bars.advance(bar)
            if not console.is_terminal:
                console.print(f"{bars.tasks[0].completed:.0f} of {total} done")

        yield advance
