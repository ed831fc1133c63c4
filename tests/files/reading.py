"""Reads a file written in a test, and shows the result as plain Python values."""

import io

import pytest
import xlsxwriter

from baserate.errors import Invalid
from baserate.files.upload import read_upload
from baserate.model.event_table import Events
from baserate.model.import_options import ImportOptions
from baserate.scoring.forecasts import Form


def read(data, known=(), **options):
    data = data.encode() if isinstance(data, str) else data
    return read_upload(data, ImportOptions(**options), lambda: Events.of(known))


def refusal(data, known=(), kind_of_refusal=Invalid, **options):
    with pytest.raises(kind_of_refusal) as caught:
        read(data, known, **options)
    return caught.value.detail


def forecasts(upload):
    """List (entrant, event, numbers), with a dict for categories or levels."""
    batch, listed = upload.batch, []
    for row in range(len(batch)):
        numbers, form = batch.forecasts.numbers(row).tolist(), batch.forecasts.form[row]
        half = len(numbers) // 2
        if form == Form.PROBABILITIES:
            labels = [batch.labels[int(position)] for position in numbers[:half]]
            numbers = dict(zip(labels, numbers[half:], strict=True))
        elif form == Form.QUANTILES:
            numbers = dict(zip(numbers[:half], numbers[half:], strict=True))
        elif form != Form.SAMPLES:
            (numbers,) = numbers
        listed.append(
            (batch.entrants[batch.entrant[row]], batch.events[int(batch.event[row])], numbers)
        )
    return listed


def values(upload):
    return [numbers for _, _, numbers in forecasts(upload)]


def outcomes(upload):
    asked = upload.resolutions
    stated = zip(upload.events.take(asked.event).objects(), asked.outcome.tolist(), strict=True)
    return {event.id: "annul" if y != y else event.show(y) for event, y in stated}


def skipped(upload):
    return [problem.location for problem in upload.problems.listed]


def parquet(frame, **options):
    file = io.BytesIO()
    frame.write_parquet(file, **options)
    return file.getvalue()


def workbook(**sheets):
    """Make an xlsx file. A sheet is a list of rows, or a dict of cells by (row, column)."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy", "in_memory": True}) as book:
        for name, cells in sheets.items():
            sheet = book.add_worksheet(name)
            if isinstance(cells, list):
                cells = {(r, c): cell for r, row in enumerate(cells) for c, cell in enumerate(row)}
            for location, cell in cells.items():
                if cell == "#DIV/0!":
                    sheet.write_formula(*location, "=1/0", None, cell)
                else:
                    sheet.write(*location, cell)
    return file.getvalue()
