"""Gathers the forecasts of a table of series that has columns for each model."""

from collections import Counter
from dataclasses import replace

import numpy as np

from baserate.errors import Location
from baserate.files.cells.numbers import Numbers
from baserate.files.cells.reader import Reader
from baserate.files.layouts.events import Named
from baserate.files.limits import check_limit
from baserate.model.batch import Batch, Part
from baserate.model.events import Definition
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import Floats, Ints, constant, shrunk
from baserate.scoring.forecasts import Forecasts, Form
from baserate.wording import counted, listed, quoted


def gather_models(
    reader: Reader, numbers: Numbers, named: Named, made_at: Ints | None
) -> tuple[Batch, Named]:
    """Return the forecasts of the good rows, model by model, and the events with their levels."""
    layout, locations, height = reader.layout, reader.locations, reader.table.height
    check_limit("forecasts", height * len(layout.models))
    cells = {column: numbers.read(column) for column in layout.numbers.values()}
    every, rows, values, forms = np.arange(height), [], [], []
    for name, columns in layout.models.items():
        levels = sorted(columns)
        matrix = (
            cells[columns[0.5]][:, None]
            if levels == [0.5]
            else np.column_stack([cells[columns[at]] for at in levels])
        )
        blank = np.isnan(matrix)
        if len(levels) > 1:
            reader.reject(
                np.flatnonzero(blank.any(axis=1) & ~blank.all(axis=1)),
                list(columns.values()),
                lambda row, name=name: f"only some of the columns of {quoted(name)} are blank",  # type: ignore[misc]
            )
        values.append(matrix if levels == [0.5] else _with_levels(reader, name, levels, matrix))
        rows.append(~blank[:, 0])
        forms.append(Form.POINT if levels == [0.5] else Form.QUANTILES)
    kept = [
        every if (own := filled & reader.good).all() else np.flatnonzero(own) for filled in rows
    ]
    counts = np.array(list(map(len, kept)))
    if blanks := int(sum(np.count_nonzero(~filled & reader.good) for filled in rows)):
        reader.note(f"Left out {counted(blanks, 'blank forecast')}.")
    reader.note(f"Read the forecasts of {listed(layout.models, 30)}.")

    flat = np.concatenate(
        [
            (each if own is every else each[own]).ravel()
            for each, own in zip(values, kept, strict=True)
        ]
    )
    width = np.repeat(np.array([each.shape[1] for each in values], np.int32), counts)
    forecasts = Forecasts.packed(np.repeat(np.array(forms, np.uint8), counts), shrunk(width), flat)
    entrant = np.repeat(np.arange(len(kept), dtype=np.int32), counts)
    starts, names = np.cumsum(counts) - counts, list(layout.models)

    def by_forecast(column: Ints) -> Ints:
        return np.concatenate([column if own is every else column[own] for own in kept])

    def location(at: int, part: Part) -> Location:
        model = entrant[at]
        own = {"event": layout["time"], "made_at": layout["made_at"]}.get(part)
        columns = layout.models[names[model]].values() if own is None else own.values()
        return locations.cell(int(kept[model][at - starts[model]]), *columns)

    times = constant(UNTIMED, len(entrant)) if made_at is None else by_forecast(made_at)
    batch = Batch(
        names, named.events.ids, entrant, by_forecast(named.codes), times, forecasts, location
    )
    # As in any file, the events take the levels that most forecasts have.
    sets = Counter(tuple(sorted(each)) for each in layout.models.values() if list(each) != [0.5])
    usual = max(sorted(sets), key=lambda each: (sets[each], len(each)), default=())
    return batch, replace(
        named, events=replace(named.events, definitions=[Definition("numeric", levels=usual)])
    )


def _with_levels(reader: Reader, name: str, levels: list[float], quantiles: Floats) -> Floats:
    """Put the levels beside the quantiles. Models that fit each level apart can cross them."""
    if crossed := int((quantiles[:, 1:] < quantiles[:, :-1]).any(axis=1).sum()):
        reader.note(
            f"Put the crossing quantiles of {quoted(name)} in order, in {counted(crossed, 'row')}."
        )
        quantiles = np.sort(quantiles, axis=1)
    return np.hstack([np.broadcast_to(levels, quantiles.shape), quantiles])
