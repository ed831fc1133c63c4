"""Forecasts or resolutions from flags, JSON or a table, posted as one list."""

import json
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from baserate.cli.client import Client, Refused, path_of
from baserate.cli.flags import BadFlag
from baserate.cli.messages import flag, progress
from baserate.cli.output import Output
from baserate.cli.receipts import relocated, write_receipt
from baserate.errors import BaserateError, Invalid, Problem
from baserate.files.formats.encodings import as_utf8
from baserate.model.batch import Upload
from baserate.model.events import Event
from baserate.model.import_options import ImportOptions
from baserate.model.json_text import parse_json

EVENTS_IN_A_PAGE = 100_000

ItemsFile = Annotated[
    Path | None, typer.Argument(metavar="FILE", help="JSON items or a table; - is standard input.")
]

_COMMENT = re.compile(rb"^[ \t]*(#|//|```)[^\r\n]*", re.MULTILINE)
_NEXT_LINE = re.compile(rb"\},?(\s*[\r\n]\s*\{)")
_POINTER = re.compile(r"(?:^|(?<= at ))/(\d+)(?:/(\w*)[^:]*)?(?=:|$| )")


@dataclass(frozen=True)
class Items:
    """A JSON body. `relocate` rewords its pointers as places that the user knows."""

    body: bytes
    relocate: Callable[[str], str] = str
    notes: Collection[str] = ()
    skipped: Collection[Problem] = ()


def post_items(
    client: Client, tournament: str, things: str, items: Items, on_error: str, output: Output
) -> None:
    query = {"on_error": on_error} if on_error == "skip" else {}
    try:
        receipt = client.post(path_of(tournament, f"/{things}"), items.body, query)
    except Refused as refused:
        raise BaserateError(items.relocate(refused.detail)) from None
    receipt["skipped"] = [*map(vars, items.skipped), *relocated(receipt["skipped"], items.relocate)]
    write_receipt(receipt | ({"notes": list(items.notes)} if items.notes else {}), output, things)


def from_flags(item: dict[str, Any]) -> Items:
    def relocate(message: str) -> str:
        return re.sub(r"^/(\w+)[^:]*(?=:|$)", lambda found: flag(found[1]), message)

    given = {name: value for name, value in item.items() if value is not None}
    return Items(json.dumps(given).encode(), relocate)


def from_json(data: bytes, fields: Collection[str], defaults: dict[str, Any]) -> Items | None:
    """Take one JSON item, a list, or an item on each line. Return None for a table."""
    try:
        text = _COMMENT.sub(b"", as_utf8(data)[0]).rstrip()
    except Invalid:
        return None
    if not (start := text.lstrip()[:1]) or start not in b"[{":
        return None
    lines, breaks = _NEXT_LINE.subn(rb"},\1", text) if start == b"{" else (text, 0)
    read = parse_json(b"[%b]" % lines if breaks else text, "the file")
    if breaks and not all(isinstance(item, dict) and set(item) <= set(fields) for item in read):
        return None
    given = {name: value for name, value in defaults.items() if value is not None}

    def filled(item: Any) -> Any:
        return given | item if isinstance(item, dict) else item

    whole = [filled(item) for item in read] if isinstance(read, list) else filled(read)
    return Items(json.dumps(whole).encode())


def from_table(
    upload: Upload, items: list[dict[str, Any]], location: Callable[[int, str], str]
) -> Items:
    """`location` says where the table holds a field of an item."""

    def relocate(message: str) -> str:
        return _POINTER.sub(lambda found: location(int(found[1]), found[2]), message)

    return Items(json.dumps(items).encode(), relocate, upload.notes, upload.problems.listed)


def known_events(client: Client, tournament: str) -> dict[str, Event]:
    """Return as much of the tournament's events as reading a table needs."""
    return {
        each["id"]: Event(
            each["id"],
            each["kind"],
            categories=tuple(each["categories"] or ()),
            ordered=each["ordered"],
            levels=tuple(each["levels"] or ()),
            tags=each["tags"],
        )
        for each in client.pages(path_of(tournament, "/events"), {"limit": EVENTS_IN_A_PAGE})
    }


def upload_of(data: bytes, options: ImportOptions, known: dict[str, Event]) -> Upload:
    if not known:
        raise Invalid("the tournament has no events yet; baserate import creates them from a file")
    with progress("Reading the table"):
        from baserate.files.upload import read_upload

        return read_upload(data, options, known)


def refuse_flags(given: Collection[str], allowed: Collection[str], why: str) -> None:
    if others := sorted(set(given) - {*allowed, "on_error"}):
        raise BadFlag(f"{flag(others[0])} {why}")


def number(text: str, parameter: str) -> float:
    """Read a finite number, or a percentage."""
    try:
        value = float(text.removesuffix("%") + "e-2" if text.endswith("%") else text)
    except ValueError:
        value = float("nan")
    if not abs(value) < float("inf"):
        raise BadFlag(f"{flag(parameter)}: {text!r} is not a finite number")
    return value
