"""A pandas, polars or Arrow frame as a table. Only the columns that are read are converted."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import polars as pl

from baserate.errors import Invalid, TableLocation
from baserate.files.limits import check_limit
from baserate.files.table import Locations, Table, nested_column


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
        rows = as_polars(frame).to_dicts()
    return [{name: value for name, value in row.items() if value is not None} for row in rows]


def is_pandas(frame: object) -> bool:
    pandas = sys.modules.get("pandas")  # It is optional, and whoever has a frame has imported it.
    return pandas is not None and isinstance(frame, pandas.DataFrame)


def as_polars(frame: object) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if not hasattr(frame, "__arrow_c_stream__") or hasattr(frame, "to_frame"):
        raise Invalid(
            f"expected a pandas, polars or Arrow frame, or a path, not {type(frame).__name__}"
        )
    return pl.DataFrame(frame)


def _labels(index: Any) -> Any:
    """Return a pandas index as something quick to look up, if it is more than the rows' numbers."""
    return None if index.equals(sys.modules["pandas"].RangeIndex(len(index))) else index.to_numpy()


def _with_named_index(frame: Any) -> Any:
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def _flat(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested() or cells.dtype.is_object():
        raise nested_column(cells.name)
    return cells.cast(pl.String) if cells.dtype == pl.Binary else cells


def _from_pandas(cells: Any) -> pl.Series:
    """Convert a column without pyarrow, which pandas does not require. NaN is a blank."""
    kind = cells.dtype.kind
    if kind == "f":
        return pl.Series(cells.to_numpy(float, na_value=float("nan")), nan_to_null=True)
    if kind in "biu" and not cells.hasnans:
        return pl.Series(cells.to_numpy())
    if kind == "M" and cells.dtype.name.startswith("datetime64"):
        zoned = cells.dt.tz is not None
        times = pl.Series(
            (cells.dt.tz_convert(None) if zoned else cells).to_numpy("datetime64[us]")
        )
        return times.dt.replace_time_zone("UTC") if zoned else times
    try:
        codes, distinct = cells.factorize()
    except (TypeError, NotImplementedError):
        raise nested_column(str(cells.name)) from None
    texts = pl.Series(
        [str(each).encode(errors="replace").decode() for each in distinct.tolist()], dtype=pl.String
    )
    if codes.min(initial=0) < 0 or texts.n_unique() < len(texts):
        return texts.append(pl.Series([None], dtype=pl.String)).gather(codes)  # -1 is a blank.
    kind = pl.Enum(texts)
    return pl.Series(codes).cast(pl.Series(dtype=kind).to_physical().dtype).cat.to(kind)
