"""All models' numbers as the columns of one table, in a layout that an import reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from baserate.files.hub.folder import VALUE
from baserate.files.hub.model import POINTS, Model
from baserate.scoring.arrays import Ints, ranges

# Past this many columns, or this many cells for each value, a row for each value is smaller.
WIDEST, SPARSEST = 500, 3
LONG = {
    "pmf": {"category": "item", "probability": VALUE},
    "quantile": {"level": "item", "value": VALUE},
    "sample": {"sample": "item", "value": VALUE},
}


@dataclass(frozen=True)
class HubTable:
    """The `columns` of numbers, the `options` that name them, and each row's `forecast`."""

    columns: pl.DataFrame
    options: dict[str, str]
    forecast: Ints


def lay_out(models: Sequence[Model], output_type: str) -> HubTable:
    """Build the table. Quantiles and samples use the faster wide layout if it is compact."""
    items = list(dict.fromkeys(item for model in models for item in model.items))
    sizes = np.concatenate([model.sizes for model in models])
    forecast = np.arange(len(sizes))
    width = len(items) if output_type == "quantile" else int(sizes.max())
    if width <= WIDEST and len(sizes) * width <= SPARSEST * sizes.sum():
        if output_type == "quantile":
            items.sort(key=float)
            table = _wide(models, width, items)
            named = (f"{level}:{name}" for level, name in zip(items, table.columns, strict=True))
            return HubTable(table, {"level_columns": ",".join(named)}, forecast)
        if output_type == "sample":
            table = _wide(models, width, None)
            return HubTable(table, {"sample_columns": ",".join(table.columns)}, forecast)
    value = pl.concat(pl.Series(VALUE, model.value) for model in models)
    if output_type in POINTS:
        return HubTable(value.to_frame(), {"value": VALUE}, forecast)
    item = pl.concat(pl.Series("item", m.items, pl.Categorical).gather(m.item) for m in models)
    return HubTable(pl.DataFrame([item, value]), LONG[output_type], np.repeat(forecast, sizes))


def _wide(models: Sequence[Model], width: int, levels: list[str] | None) -> pl.DataFrame:
    """Return a column for each level or, if `levels` is None, for each sample position."""
    matrix, at = np.full((width, sum(len(model.sizes) for model in models)), np.nan), 0
    for model in models:
        sizes = model.sizes
        if levels:
            column = np.array([levels.index(level) for level in model.items], int).take(model.item)
        else:
            column = ranges(np.zeros_like(sizes), sizes)
        matrix[column, np.repeat(np.arange(at, at + len(sizes)), sizes)] = model.value
        at += len(sizes)
    return pl.DataFrame(pl.Series(f"v{i}", each, nan_to_null=True) for i, each in enumerate(matrix))
