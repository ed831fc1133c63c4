"""What a service stored, as one sentence or as its own reply."""

from collections.abc import Callable
from typing import Any

from baserate.cli.messages import say_notes, with_flags
from baserate.cli.output import Output, write_data, write_line
from baserate.errors import Problem
from baserate.model.wording import counted

IMPORTED = ("entrants", "events", "forecasts", "resolutions")


def write_receipt(receipt: dict[str, Any], output: Output, created: str = "") -> None:
    """`created` names the things that the receipt counts under that word."""
    notes, skipped = receipt.get("notes", []), [Problem(**each) for each in receipt["skipped"]]
    if output.chosen == "table":
        counts = {created: receipt["created"]} if created else {n: receipt[n] for n in IMPORTED}
        new = [counted(count, name.removesuffix("s")) for name, count in counts.items()]
        write_line(f"New: {', '.join(new)}. Unchanged: {receipt['unchanged']:,}.")
        for note in notes:
            write_line(with_flags(note))
        say_notes([], skipped)
    else:
        write_data(receipt, [receipt], output)
        say_notes(notes, skipped)


def relocated(skipped: list[dict[str, str]], reword: Callable[[str], str]) -> list[dict[str, str]]:
    return [{name: reword(text) for name, text in each.items()} for each in skipped]
