"""Progress bars for a terminal, or progress lines for a log."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich import progress
from rich.console import Console

from camsift.log_format import LogFormatter

LOG_WIDTH = 120
LOG_EVERY_S = 60


def console(stderr: bool = False) -> Console:
    """Names are printed as they are, never read as markup."""
    plain = Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)
    if not plain.is_terminal:
        plain.width = LOG_WIDTH
    return plain


@contextmanager
def progress_bars(verbose: bool = False) -> Iterator[Callable[[str, int, int], None]]:
    """Bars on a terminal; in a log, a line as each step starts and every minute while it goes on."""
    errors = console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with (
        progress.Progress(*columns, console=errors, disable=not errors.is_terminal) as bars,
        _showing_log() if verbose else nullcontext(),
    ):
        tasks: dict[str, progress.TaskID] = {}

        told: dict[str, float] = {}

        def show(title: str, done: int, total: int) -> None:
            if title not in tasks:
                tasks[title] = bars.add_task(title)
            bars.update(tasks[title], completed=done, total=total)
            if not errors.is_terminal and time.monotonic() - told.get(title, -math.inf) >= LOG_EVERY_S:
                told[title] = time.monotonic()
                errors.print(f"{title}: {done} of {total}")

        yield show


@contextmanager
def _showing_log() -> Iterator[None]:
    """Enter it after the bars, which redirect the standard error to lines above them."""
    handler, package = logging.StreamHandler(), logging.getLogger("camsift")
    handler.setFormatter(LogFormatter())
    package.addHandler(handler)
    try:
        yield
    finally:
        package.removeHandler(handler)
