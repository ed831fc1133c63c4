"""A pandas, polars or Arrow frame as a table. Only the columns that are read are converted."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any, cast

import polars as pl

from baserate.errors import Cause, Invalid, TableLocation
from baserate.files.formats.texts import value_texts
from baserate.files.limits import check_limit
from baserate.files.table import Locations, Table, nested_column, unreadable
from baserate.wording import quoted


def frame_table(frame: Any) -> Table:
    """Rows are numbered from 0, as frames number them."""
    column: Callable[[int], pl.Series]
    labels = None
    if is_pandas(frame):
        labels, frame = _labels(frame.index), _with_named_index(frame)
        names, column = list(map(str, frame.columns)), lambda at: _from_pandas(frame.iloc[:, at])
    else:
        frame = as_polars(frame)
        names, column = frame.columns, lambda at: _flat(frame.to_series(at))
    check_limit("rows", len(frame))

    def origin(number: int, columns: tuple[str, ...]) -> TableLocation:
        return TableLocation(
            "row", number - 1, columns, None if labels is None else labels[number - 1]
        )

    return Table(Locations(names, origin=origin), len(frame), cache(column))


def frame_records(frame: Any) -> list[dict[str, Any]]:
    """Return a frame's rows, less their missing values."""
    if is_pandas(frame):
        frame = _with_named_index(frame)
        rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    else:
        frame = as_polars(frame)
        lists = pl.col(pl.List(pl.Float32)).cast(pl.List(pl.String)).cast(pl.List(pl.Float64))
        rows = frame.with_columns(lists).to_dicts()
    return list(map(_without_nulls, rows))


def _without_nulls(row: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in row.items() if value is not None}
    return {name: _without_nulls(v) if isinstance(v, dict) else v for name, v in given.items()}


def is_pandas(frame: object) -> bool:
    pandas = sys.modules.get("pandas")  # It is optional, and whoever has a frame has imported it.
    return pandas is not None and isinstance(frame, pandas.DataFrame)


def as_polars(frame: object) -> pl.DataFrame:
    is_polars = isinstance(frame, pl.DataFrame | pl.LazyFrame)
    if not is_polars and (not hasattr(frame, "__arrow_c_stream__") or hasattr(frame, "to_frame")):
        raise Invalid(
            f"expected a pandas, polars or Arrow frame, or a path, not {type(frame).__name__}"
        )
    try:
        return (
            frame.collect() if isinstance(frame, pl.LazyFrame) else pl.DataFrame(cast(Any, frame))
        )
    except pl.exceptions.PolarsError as error:
        raise unreadable(f"the frame cannot be read: {error}") from None


def _labels(index: Any) -> Any:
    """Return a pandas index as something quick to look up, if it is more than the rows' numbers."""
    return None if index.equals(sys.modules["pandas"].RangeIndex(len(index))) else index.to_numpy()


def _with_named_index(frame: Any) -> Any:
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def _flat(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested() or cells.dtype.is_object():
        raise nested_column(cells.name)
    if cells.dtype.is_extension():
        cause = f"has a type that only its own library reads: {cells.dtype}. Convert it to text"
        raise Invalid.at(f"column {quoted(cells.name)}", Cause("bad_cell", cause))
    return cells.cast(pl.String) if cells.dtype == pl.Binary else cells


def _from_pandas(cells: Any) -> pl.Series:
    """Convert a column without pyarrow, which pandas does not require. NaN is a blank."""
    kind = cells.dtype.kind
    if kind == "f":
        width = "float32" if cells.iloc[:0].to_numpy().itemsize < 8 else "float64"
        return pl.Series(cells.to_numpy(width, na_value=float("nan")), nan_to_null=True)
    if kind in "biu" and not cells.hasnans:
        return pl.Series(cells.to_numpy())
    if kind == "M" and cells.dtype.name.startswith("datetime64"):
        if cells.dt.tz is None:
            return pl.Series(cells.to_numpy("datetime64[us]"))
        times = pl.Series(cells.dt.tz_convert(None).to_numpy("datetime64[us]"))
        # The first cell shows which of its own zones polars takes this one for.
        zone = getattr(pl.Series(cells.dropna().head(1).tolist()).dtype, "time_zone", "UTC")
        return times.dt.convert_time_zone(zone)
    try:
        codes, distinct = cells.factorize()
    except (TypeError, NotImplementedError):
        raise nested_column(str(cells.name)) from None
    texts = pl.Series(
        [text.encode(errors="replace").decode() for text in value_texts(list(distinct.to_numpy()))],
        dtype=pl.String,
    )
    if codes.min(initial=0) < 0 or texts.n_unique() < len(texts):
        return texts.append(pl.Series([None], dtype=pl.String)).gather(codes)  # -1 is a blank.
    kind = pl.Enum(texts)
    return pl.Series(codes).cast(pl.Series(dtype=kind).to_physical().dtype).cat.to(kind)
