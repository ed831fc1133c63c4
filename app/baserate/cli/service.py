"""What the commands that call a service share: the client, and the writing of its receipts."""

from collections.abc import Mapping
from typing import Any

import baserate
from baserate.cli.messages import as_flag, progress, say_notes
from baserate.cli.output import Output
from baserate.client.address import Address
from baserate.model.output import ResultTable
from baserate.wording import counted

IMPORTED = ("entrants", "events", "forecasts", "resolutions")
OF_SERIES = ("series", "observations", "resolutions")


def connect(address: Address) -> "baserate.Client":
    return baserate.Client(address.url, address.token, progress=progress)


def write_receipt(receipt: Mapping[str, Any], output: Output, created: str = "") -> None:
    """`created` names the things that the receipt counts under that word."""
    notes, skipped = receipt.get("notes", []), [each.worded(as_flag) for each in receipt["skipped"]]
    counts = {created: receipt["created"]} if created else {n: receipt[n] for n in IMPORTED}
    counts |= {name: receipt[name] for name in OF_SERIES if name in receipt}
    new = ", ".join(
        f"{count:,} series" if name == "series" else counted(count, name.removesuffix("s"))
        for name, count in counts.items()
    )
    lines = [f"New: {new}. Unchanged: {receipt['unchanged']:,}.", *notes]
    reply = {**receipt, "skipped": skipped}
    output.write(reply, lambda: ResultTable.of([reply]), lambda width: lines)
    say_notes([] if output.chosen == "table" else notes, skipped)
