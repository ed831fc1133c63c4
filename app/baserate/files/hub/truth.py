"""A hub's observations, joined to its events."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from baserate.errors import Invalid, Location, TableLocation
from baserate.files.hub.folder import ITEM, TYPE
from baserate.files.hub.tables import (
    FILE,
    LINE,
    SUFFIXES,
    VALUES,
    numbers,
    read_frame,
    respelt,
    tables_in,
    unit_of,
)
from baserate.wording import listed, quoted

TARGET_DATA = "target-data"
USUAL_NAMES = ("oracle-output", "time-series")
END_DATES = ("target_end_date", "target_date")
NUMERIC_TYPES = ("quantile", "sample", "median", "mean")
EVENT, OUTCOME = "event number", "observed outcome"


@dataclass(frozen=True)
class Truth:
    """A hub's observations. `name` is the file or folder, and `files[i]` is the path of FILE i."""

    name: str
    files: list[str]
    rows: pl.DataFrame

    def location(self, row: dict[str, int]) -> Location:
        return TableLocation(unit_of(self.files[row[FILE]]), row[LINE])


def read_truth(folder: Path, given: str | None) -> Truth | None:
    """Read the truth that was named, as a path or within the hub, or else the hub's own."""
    if given is None:
        path = _own_truth(folder)
    elif not (path := Path(given)).exists() and not (path := folder / given).exists():
        raise Invalid.at("truth", f"there is no file {given}")
    if path is None:
        return None
    return truth_at(path, given or path.relative_to(folder).as_posix())


def truth_at(path: Path, name: str) -> Truth:
    tables = tables_in(path)[0] if path.is_dir() else [""]
    if not tables:
        raise Invalid.at(name, "holds no CSV or Parquet file")
    files = [(Path(name) / table).as_posix() for table in tables]
    frames = []
    for number, (table, file) in enumerate(zip(tables, files, strict=True)):
        frame = read_frame((path / table).read_bytes(), file, number)
        value = next((column for column in VALUES if column in frame), None)
        if value is None:
            found = listed(column for column in frame.columns if column not in (FILE, LINE))
            raise Invalid.at(file, f"needs one of the columns {listed(VALUES)}, but has {found}")
        frames.append(frame.with_columns(pl.col(value).alias(OUTCOME)))
    return Truth(name, files, pl.concat(frames, how="diagonal_relaxed"))


def target_file(folder: Path, *names: str) -> Path | None:
    """Find the first of these files or folders in a hub's target data."""
    paths = (folder / TARGET_DATA / (name + suffix) for name in names for suffix in (*SUFFIXES, ""))
    return next(filter(Path.exists, paths), None)


def _own_truth(folder: Path) -> Path | None:
    root = folder / TARGET_DATA
    if usual := target_file(folder, *USUAL_NAMES):
        return usual
    tables = [name for name in tables_in(root)[0] if "/" not in name]
    if len(tables) > 1:
        names = listed(tables)
        raise Invalid.at("truth", f"name the file of outcomes, since {TARGET_DATA} has {names}")
    return root / tables[0] if tables else None


def join_truth(
    truth: Truth, events: pl.DataFrame, output_type: str, categories: set[str]
) -> tuple[pl.DataFrame, list[str]]:
    """Return the EVENT, OUTCOME, FILE and LINE of each observed event, and the task ids joined on.

    `events` has a column for each task id, and `categories` are those that a pmf's forecasts name.
    """
    rows = _of_type(truth.rows, output_type)
    end = next((name for name in END_DATES if name in events), None)
    if end and end not in rows and "date" in rows and "date" not in events:
        rows = rows.rename({"date": end})
    shared = [name for name in events.columns if name in rows]
    if not shared:
        raise Invalid.at(truth.name, f"has none of the task ids {listed(events.columns)}")
    unjoined_dates = {"date", "target_end_date"} & set(rows.columns) - set(shared)
    if unjoined_dates and _needs_date(events, shared):
        why = f"has dates, and the forecasts no target_end_date: give it {listed(events.columns)}"
        raise Invalid.at(truth.name, why)
    rows = respelt(rows, {id: set(events[id].drop_nulls().unique()) for id in shared})
    numbered = events.select(shared).with_row_index(EVENT)
    rows = rows.join(numbered, shared, nulls_equal=True, maintain_order="left")
    if "as_of" in rows:
        rows = _latest(truth, rows)
    rows = _categories(rows, categories) if output_type == "pmf" else _numbers(truth, rows)
    rows = rows.drop_nulls(OUTCOME).unique([EVENT, OUTCOME], keep="first", maintain_order=True)

    if len(disputed := rows.filter(pl.col(EVENT).is_duplicated())):
        first, second = disputed.filter(pl.col(EVENT) == pl.first(EVENT)).head(2).to_dicts()
        raise Invalid.at(
            truth.location(second),
            f"gives another outcome than {truth.location(first)} for the same {', '.join(shared)}, "
            "which are all the task ids that the truth shares with the forecasts",
        )
    return rows.select(EVENT, OUTCOME, FILE, LINE), shared


def _needs_date(events: pl.DataFrame, shared: list[str]) -> bool:
    """Hubs count horizons from different days, so an end date is never guessed from one."""
    return "horizon" in events and not any(id == "horizon" or "date" in id for id in shared)


def _of_type(rows: pl.DataFrame, output_type: str) -> pl.DataFrame:
    """Oracle output repeats an observation for each output type, and a hub may list only some."""
    if TYPE not in rows:
        return rows
    types = ["pmf"] if output_type == "pmf" else NUMERIC_TYPES
    return rows.filter(pl.col(TYPE).is_in(types) | pl.col(TYPE).is_null())


def _latest(truth: Truth, rows: pl.DataFrame) -> pl.DataFrame:
    as_of = respelt(rows, {"as_of": ()})["as_of"]
    if len(odd := rows.filter(~as_of.str.contains(r"^\d{4}-\d\d-\d\d"))):
        row = odd.row(0, named=True)
        cause = f"as_of {quoted(row['as_of'])} is not as in 2025-01-31"
        raise Invalid.at(truth.location(row), cause)
    rows = rows.with_columns(as_of.fill_null(""))
    return rows.filter(pl.col("as_of") == pl.col("as_of").max().over(EVENT))


def _numbers(truth: Truth, rows: pl.DataFrame) -> pl.DataFrame:
    values, bad = numbers(rows[OUTCOME])
    if len(bad):
        row = rows.row(bad[0], named=True)
        raise Invalid.at(truth.location(row), f"{quoted(str(row[OUTCOME]))} is not a finite number")
    return rows.with_columns(values)


def _categories(rows: pl.DataFrame, categories: set[str]) -> pl.DataFrame:
    """Oracle output has 1 beside the category that occurred. A time series may name it."""
    if ITEM in rows:
        rows = rows.filter(numbers(rows[OUTCOME])[0] == 1).with_columns(pl.col(ITEM).alias(OUTCOME))
        return respelt(rows, {OUTCOME: categories})
    rows = respelt(rows.cast({OUTCOME: pl.String}), {OUTCOME: categories})
    # A series of counts says nothing of categories.
    return rows if categories & set(rows[OUTCOME]) else rows.clear()
