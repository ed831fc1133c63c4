"""What the command line says on standard error: notes, errors and progress."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from baserate.errors import Problem
from baserate.wording import printable

MOST_SKIPPED = 10


def flag(parameter: str) -> str:
    return "--" + parameter.strip("_").replace("_", "-")


def as_flag(name: str, value: str) -> str:
    """Write an option that an error's advice names.

    >>> as_flag("date_order", "dmy"), as_flag("percent", "true"), as_flag("kind", "")
    ('--date-order dmy', '--percent', '--kind')
    """
    return flag(name) if value in ("", "true") else f"{flag(name)} {value}"


def say(line: str) -> None:
    print(printable(line), file=sys.stderr)


def say_notes(notes: Iterable[str], skipped: Sequence[Problem]) -> None:
    for note in notes:
        say(f"note: {note}")
    for problem in skipped[:MOST_SKIPPED]:
        say(f"skipped: {problem.location}: {problem.worded(as_flag).message}")
    if len(skipped) > MOST_SKIPPED:
        say(f"skipped: {len(skipped) - MOST_SKIPPED:,} more")


@contextmanager
def progress(doing: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a bar in a terminal while the work lasts. Without a total, or past it, it pulses."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(printable(doing), total=total)

        def advance(amount: int) -> None:
            nonlocal task
            bar.advance(task, amount)
            if bar.finished:
                bar.remove_task(task)
                task = bar.add_task(printable(doing), total=None)

        yield advance
