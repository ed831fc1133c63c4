"""What the command line says on standard error: notes, errors and progress."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from baserate.errors import Problem
from baserate.model.wording import printable

MOST_SKIPPED = 10

Advance = Callable[[int], None]

_PARAMETER = re.compile(r'"[^"]*"|(?<![\w?&/-])([a-z_]+)=(true\b)?([^\s.,;:)]?)|^([a-z_]+): ')


def flag(parameter: str) -> str:
    return "--" + parameter.strip("_").replace("_", "-")


def with_flags(message: str) -> str:
    """Reword the query parameters that a message names as the flags that stand for them.

    >>> with_flags("as_of: give date_order=dmy, percent=true or kind=.")
    '--as-of: give --date-order dmy, --percent or --kind.'
    """
    message = message.replace("needs a reason", "needs --reason")
    message = message.replace("give a reason, or a made_at", "give --reason, or --made-at")
    if not _PARAMETER.search(message):
        return message
    try:
        from baserate.model.hub_options import HubOptions
        from baserate.model.import_options import ImportOptions
        from baserate.model.parameters import BoardParameters
    except ValueError:  # A bad limit in the environment must not hide this message.
        return message
    models = ImportOptions, HubOptions, BoardParameters
    known = {"from", "by", *(name for model in models for name in model.model_fields)}

    def reword(found: re.Match[str]) -> str:
        name, _, value, location = found.groups()
        if location in known:
            return f"{flag(location)}: "
        return f"{flag(name)} {value}".rstrip() if name in known else found[0]

    return _PARAMETER.sub(reword, message)


def say(line: str) -> None:
    print(printable(line), file=sys.stderr)


def say_notes(notes: list[str], skipped: list[Problem] | None = None) -> None:
    for note in notes:
        say(f"note: {with_flags(note)}")
    for problem in (skipped or [])[:MOST_SKIPPED]:
        say(f"skipped: {problem.location}: {with_flags(problem.message)}")
    if skipped and len(skipped) > MOST_SKIPPED:
        say(f"skipped: {len(skipped) - MOST_SKIPPED:,} more")


@contextmanager
def progress(doing: str, total: int | None = None) -> Iterator[Advance]:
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
