"""Reads and checks one model's forecasts, reporting problems by the hub's own file and line."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import polars as pl

from baserate.errors import BaserateError, Invalid, Location, Problem, ProblemList
from baserate.files.cells.factors import first_alike
from baserate.files.hub.filters import ROWS, HubFilter
from baserate.files.hub.folder import ITEM, MODEL, NOT_TASK_IDS, TYPE, VALUE, Folder
from baserate.files.hub.tables import (
    FILE,
    LINE,
    Spellings,
    header_of,
    numbers,
    read_frame,
    read_together,
    respelt,
)
from baserate.model.fields import id_problem
from baserate.scoring.arrays import Bools, Floats, Ints, bounds_of, opens_run, stable_order
from baserate.scoring.forecasts import LEVEL_DECIMALS
from baserate.scoring.keys import number_keys
from baserate.wording import listed, quoted

POINTS = ("mean", "median")


@dataclass(frozen=True)
class Model:
    """One model's forecasts. `forecasts` has each one's MODEL, task ids, and first FILE and LINE.

    Forecast i owns the next `sizes[i]` entries of `value` and `item`. `item` indexes `items`, the
    model's levels, categories or sample ids. `tally` counts all rows, chosen or not.
    """

    forecasts: pl.DataFrame
    sizes: Ints
    value: Floats
    item: Ints
    items: list[str]
    tally: pl.DataFrame
    blanks: int
    other_columns: set[str]
    skipped: list[Problem]


def read_model(folder: Folder, name: str, choice: HubFilter, *, skip: bool) -> Model:
    """Read the chosen forecasts. With `skip`, a bad file or forecast is left out and listed."""
    problems, keys = ProblemList(skip), [*folder.task_ids, TYPE]
    rows = _stacked(list(_read_files(folder, name, problems)), keys)
    other_columns = set(rows.columns) - set(keys) - NOT_TASK_IDS

    runs = _runs(folder, rows, keys).with_columns(pl.lit(name).alias(MODEL))
    tally = runs.group_by(choice.columns).agg(pl.sum(ROWS))
    # A forecast's number is the index of its first run.
    forecast = np.repeat(first_alike(runs, keys), runs[ROWS])
    rows, chosen = rows[[ITEM, VALUE, FILE, LINE]], runs.select(choice.met).to_series()
    if not chosen.all():
        kept = np.repeat(chosen.to_numpy(), runs[ROWS])
        forecast, rows = forecast[kept], rows.filter(kept)

    checks = _Checks(folder, rows, forecast, problems)
    value = checks.values()
    item, items = checks.items(choice.output_type)
    good = checks.without_repeats(item, value)
    bounds = bounds_of(opens_run(forecast[good]))
    forecasts = runs[forecast[good][bounds[:-1]]][[MODEL, *folder.task_ids, FILE, LINE]]
    return Model(
        forecasts,
        np.diff(bounds),
        value[good],
        item[good],
        items,
        tally,
        checks.blanks,
        other_columns,
        problems.listed,
    )


def _read_files(folder: Folder, model: str, problems: ProblemList) -> Iterator[pl.DataFrame]:
    alike: dict[tuple[str, bytes], dict[int, bytes]] = defaultdict(dict)
    for number in folder.models[model]:
        name = folder.files[number]
        data = (folder.root / name).read_bytes()
        alike[name.rpartition("/")[0], header_of(data)][number] = data
    for files in alike.values():
        together = read_together(files, folder.files[next(iter(files))])
        for some in [[number] for number in files] if together is None else [list(files)]:
            data, name = files[some[0]], folder.files[some[0]]
            try:
                frame = read_frame(data, name, some[0]) if together is None else together
                yield _with_task_ids(folder, model, frame, some)
            except BaserateError as error:
                problems.include(error)


def _with_task_ids(
    folder: Folder, model: str, frame: pl.DataFrame, files: list[int]
) -> pl.DataFrame:
    columns = [column for column in frame.columns if column not in (FILE, LINE)]
    if missing := sorted({*folder.required, TYPE, ITEM, VALUE}.difference(columns)):
        why = f"there is no column {quoted(missing[0])}; the columns found are {listed(columns)}"
        raise Invalid.of(
            [Problem.at(folder.files[number], why, "missing_column") for number in files]
        )
    if folder.round_id in columns:
        return frame
    rounds = {n: PurePath(folder.files[n]).stem.removesuffix(f"-{model}") for n in files}
    named = frame[FILE].replace_strict(rounds, return_dtype=pl.String)
    return frame.with_columns(named.alias(folder.round_id))


def _stacked(frames: list[pl.DataFrame], keys: list[str]) -> pl.DataFrame:
    """Return one frame that has all the keys."""
    if len(frames) == 1 and set(keys) <= set(frames[0].columns):
        return frames[0]
    types = dict.fromkeys([*keys, ITEM], pl.String) | dict.fromkeys([FILE, LINE], pl.UInt32)
    start = pl.DataFrame(schema=types | {VALUE: pl.Float64})
    return pl.concat([start, *frames], how="diagonal_relaxed")


def _runs(folder: Folder, rows: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Return the first row of each run of equal keys, with its ROWS and its keys in one spelling.

    A forecast's rows nearly always stand together, so there are far fewer runs than rows.
    """
    changes = pl.any_horizontal(pl.col(keys).ne_missing(pl.col(keys).shift()))
    opens = rows.select((changes | (pl.int_range(pl.len()) == 0)).arg_true()).to_series()
    lengths = np.diff(opens.to_numpy().astype(np.int64), append=len(rows))
    runs = rows[[*keys, FILE, LINE]][opens].hstack([pl.Series(ROWS, lengths)])
    return respelt(runs, {key: folder.config.values.get(key, ()) for key in keys})


class _Checks:
    """Checks a model's rows. `good` marks those with a value, in forecasts with no bad row yet."""

    def __init__(
        self, folder: Folder, rows: pl.DataFrame, forecast: Ints, problems: ProblemList
    ) -> None:
        self.folder, self.rows, self.forecast, self.problems = folder, rows, forecast, problems
        self.good: Bools = np.ones(len(rows), dtype=bool)
        self.blanks = 0

    def values(self) -> Floats:
        cells = self.rows[VALUE]
        values, bad = numbers(cells)
        self._reject(
            bad.to_numpy(), lambda row: f"{quoted(str(cells[row]))} is not a finite number"
        )
        blank = np.isnan(value := values.to_numpy()) & self.good
        self.blanks = int(np.count_nonzero(blank))
        self.good &= ~blank
        return value

    def items(self, output_type: str) -> tuple[Ints, list[str]]:
        cells = self.rows[ITEM].fill_null("")
        codes, first = number_keys(cells.cast(pl.Categorical).to_physical().to_numpy())
        spell = Spellings(ITEM, self.folder.config.category_names if output_type == "pmf" else ())
        read = [_item(spell(text) or "", output_type) for text in cells[first].to_list()]
        position = {item: at for at, item in enumerate(dict.fromkeys(filter(None, read)))}
        item = np.array([position.get(each or "", -1) for each in read], np.int32).take(codes)
        bad = np.flatnonzero((item < 0) & self.good)
        self._reject(bad, lambda row: _item_problem(cells[row], output_type))
        return item, list(position)

    def without_repeats(self, item: Ints, value: Floats) -> Ints | slice:
        """Return the good rows in order of forecast and item, with equal ones counted once."""
        slot = self.forecast.astype(np.int64) << 32 | item
        if self.good.all() and (slot[1:] > slot[:-1]).all():
            return slice(None)
        rows = np.flatnonzero(self.good)
        rows = rows[stable_order(slot[rows])]
        first = opens_run(slot[rows])
        clashes = np.flatnonzero(~first & opens_run(value[rows]))
        before = dict(zip(rows[clashes].tolist(), rows[clashes - 1].tolist(), strict=True))
        self._reject(
            rows[clashes],
            lambda row: (
                f"gives another value than {self._location(before[row])} for the same task "
                f"and {ITEM}"
            ),
        )
        return rows[first & self.good[rows]]

    def _reject(self, rows: Ints, why: Callable[[int], str]) -> None:
        self.problems.report(
            rows.tolist(), lambda row: Problem.at(self._location(row), why(row), "bad_cell")
        )
        if len(rows):
            self.good &= ~np.isin(self.forecast, self.forecast[rows])

    def _location(self, row: int) -> Location:
        return self.folder.location(self.rows.row(row, named=True))


def _item(text: str, output_type: str) -> str | None:
    """Return the level, category or sample id that a text stands for, if any."""
    if output_type in POINTS:
        return output_type
    if output_type != "quantile":
        return None if id_problem(text) else text
    try:
        level = round(float(text), LEVEL_DECIMALS)
    except ValueError:
        return None
    return repr(level) if 0 < level < 1 else None


def _item_problem(text: str, output_type: str) -> str:
    if output_type == "quantile":
        return f"the {ITEM} {quoted(text)} is not a level between 0 and 1"
    return f"the {ITEM} {quoted(text)} {id_problem(text) or 'is blank'}"
