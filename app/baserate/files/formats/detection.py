"""Tells a file's format from its content, and reads it as a table."""

import re
from collections.abc import Collection
from dataclasses import replace

from baserate.files.formats.delimited import read_delimited
from baserate.files.formats.encodings import as_utf8
from baserate.files.formats.json_lines import read_json_lines
from baserate.files.formats.parquet import read_parquet
from baserate.files.limits import check_limit
from baserate.files.table import Table, unreadable
from baserate.model.import_options import ImportOptions

FORMATS = "CSV, TSV, Parquet, JSON Lines or xlsx"
FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old (xls) or password-protected workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF": "a PDF",
    b"ARROW1": "an Arrow file",
}

_COMMENTS = rb"\s*(?:(?:#|//|```)[^\n]*\n\s*)*"
_JSON_LINES = re.compile(_COMMENTS + rb'\{\s*["}]')
_JSON_ARRAY = re.compile(_COMMENTS + rb"\[\s*[{\[\]]")
_FORM = re.compile(rb"--[^\n]+\ncontent-disposition: *form-data", re.IGNORECASE)


def read_table(data: bytes | Table, options: ImportOptions, wanted: Collection[str]) -> Table:
    """Read a file. `wanted` holds the `plain` names of all the columns that may be asked for."""
    if isinstance(data, Table):
        return data
    check_limit("file_bytes", len(data))
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:200]):
        return read_parquet(data, wanted)
    if data.startswith(b"PK\x03\x04"):
        from baserate.files.formats.workbook import read_workbook

        return read_workbook(data, wanted, options.sheet)
    for start, what in FOREIGN.items():
        if data.startswith(start):
            raise unreadable(f"the file is {what}; it must be {FORMATS}")

    text, encoding = as_utf8(data, options.encoding)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not text or text.isspace():
        raise unreadable("the file is empty")
    if text.count(0, 0, 40) > 5:
        raise unreadable(
            f"the file is not {FORMATS}", "or give its encoding, as in {encoding:utf-16-le}"
        )
    if _JSON_ARRAY.match(text):
        raise unreadable("the file is a JSON array; write it as JSON Lines, an object on each line")
    if _FORM.match(text):
        raise unreadable("the body is a form; send the file itself (curl --data-binary @FILE)")
    text = text if text.endswith(b"\n") else text + b"\n"
    if _JSON_LINES.match(text):
        table = read_json_lines(text, wanted)
    else:
        table = read_delimited(text, wanted, options.delimiter)
    if encoding == "cp1252" and not options.encoding and not text.isascii():
        note = "Read the text as Windows-1252. If names look wrong, give its encoding."
        return replace(table, notes=[note, *table.notes])
    return table
