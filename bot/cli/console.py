"""Telling the terminal what a first start is waiting for. It goes to stderr, which leaves stdout to results."""

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bars

from bot.embedded.progress import Progress, Report


def progress_bar() -> Report:
    """Returns a reporter that prints each step, with a bar for a download if stderr is a terminal."""
    console = Console(stderr=True, markup=False, highlight=False)
    bars = Bars(TextColumn(" "), BarColumn(), DownloadColumn(), TimeRemainingColumn(), console=console, transient=True)
    bar = bars.add_task("")
    step = ""

    def report(progress: Progress) -> None:
        nonlocal step
        done, total = progress.done_bytes or 0, progress.total_bytes or 0
        if progress.notice:
            console.print(progress.notice, soft_wrap=True)
        if progress.what != step:
            step = progress.what
            console.print(f"{step} ({total / 1e6:,.0f} MB)" if total else step)
            bars.reset(bar)
        if console.is_terminal:
            bars.update(bar, completed=done, total=total)
            if done < total:
                bars.start()
            else:
                bars.stop()

    return report
