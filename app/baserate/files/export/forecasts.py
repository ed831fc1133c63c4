"""The forecasts of an export, as one Parquet table with a row for each."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from baserate.errors import Cause, Invalid
from baserate.files.cells.factors import number_keys, number_tuples
from baserate.files.formats.parquet import declared_counts
from baserate.files.limits import check_limit
from baserate.model.batch import Batch, Part
from baserate.model.events import Event
from baserate.model.export import FORECASTS
from baserate.model.fields import id_problem, text_problem
from baserate.model.history import History, Signed
from baserate.model.limits import LIMITS, past
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import Bools, Ints, ranges, starts_of
from baserate.scoring.forecasts import Forecasts, Form
from baserate.scoring.forms import FORMS, HAS_CATEGORIES, HAS_LEVELS
from baserate.wording import counted, quoted

TIME = pl.Datetime("us", "UTC")
SCHEMA = pl.Schema(
    {
        "event": pl.String(),
        "entrant": pl.String(),
        "form": pl.String(),
        "categories": pl.List(pl.String),
        "levels": pl.List(pl.Float64),
        "values": pl.List(pl.Float64),
        "made_at": TIME,
        "received_at": TIME,
        "author": pl.String(),
        "reason": pl.String(),
    }
)
BY_NAME = {form.name.lower(): form for form in Form if form != Form.INCOMPLETE}
# The most in one row group of the file, which its writer holds in memory.
ROWS_IN_A_GROUP, GROUP_BYTES = 100_000, 8 << 20
# 0001-01-01T00:00:00Z, the earliest time that a reply can show.
EARLIEST = -62_135_596_800_000_000


def write_forecasts(tables: Iterable[pl.DataFrame], folder: Path) -> Path:
    """Join tables into a Parquet file in this folder, with only a few in memory at once."""
    parts, rows = list[Path](), ROWS_IN_A_GROUP
    for table in chain([SCHEMA.to_frame()], tables):
        parts.append(folder / f"{len(parts)}.arrow")
        table.write_ipc(parts[-1], compression="lz4")
        if table.height:
            rows = min(rows, 1 + GROUP_BYTES * table.height // int(table.estimated_size()))
    pl.scan_ipc(parts, glob=False).sink_parquet(
        folder / FORECASTS,
        compression="zstd",
        compression_level=1,
        statistics=False,
        row_group_size=rows,
    )
    for part in parts:
        part.unlink()
    return folder / FORECASTS


def forecasts_table(
    history: History, signed: Signed, entrants: Mapping[int, str], on: Mapping[int, Event]
) -> pl.DataFrame:
    """Lay out forecasts as they were posted. Entrants' ids and events are by key."""
    events, authors = [on[key] for key in sorted(on)], sorted(entrants)
    forecasts = history.forecasts
    event = np.searchsorted([each.key for each in events], history.event)
    entrant = np.searchsorted(authors, history.entrant)
    categories = np.where(HAS_CATEGORIES[forecasts.form], forecasts.width // 2, 0)
    levels = np.where(HAS_LEVELS[forecasts.form], forecasts.width // 2, 0)
    keys = categories + levels

    def numbers(skipped: Ints | int, counts: Ints) -> pl.Series:
        return pl.Series(forecasts.values[ranges(forecasts.start + skipped, counts)])

    labels = [each.labels for each in events]
    first_label = starts_of(np.array([len(each) for each in labels], dtype=np.int64))
    label = np.repeat(first_label[event], categories) + numbers(0, categories).to_numpy()
    names = {form.value: name for name, form in BY_NAME.items()}
    columns = [
        _texts([each.id for each in events], event),
        _texts([entrants[key] for key in authors], entrant),
        _texts([names.get(code) for code in range(max(Form) + 1)], forecasts.form),
        _lists(_texts([name for each in labels for name in each], label.astype(int)), categories),
        _lists(numbers(0, levels), levels),
        _lists(numbers(keys, forecasts.width - keys), forecasts.width - keys),
        pl.Series(history.made_at).replace(UNTIMED, None).cast(TIME),
        pl.Series(signed.received_at).cast(TIME),
        _texts([author for author, _ in signed.signatures], signed.by),
        _texts([reason for _, reason in signed.signatures], signed.by),
    ]
    return pl.DataFrame(dict(zip(SCHEMA, columns, strict=True)))


def _texts(texts: Sequence[str | None], rows: Ints) -> pl.Series:
    return pl.Series(texts, dtype=pl.String).gather(rows.astype(np.uint32))


def _lists(items: pl.Series, counts: Ints) -> pl.Series:
    """Cut items into a list for each row, which is null where it has none."""
    filled = counts > 0
    if not filled.any():
        return pl.repeat(None, len(counts), dtype=pl.List(items.dtype), eager=True)
    sizes = counts[filled]
    if sizes.min() == sizes.max():
        lists = items.reshape((len(sizes), int(sizes[0]))).arr.to_list()
    else:
        owner = pl.Series(np.repeat(np.arange(len(sizes), dtype=np.uint32), sizes)).set_sorted()
        table = pl.DataFrame({"owner": owner, "items": items})
        lists = table.group_by("owner", maintain_order=True).agg("items")["items"]
    if filled.all():
        return lists
    return lists.gather(pl.Series(np.cumsum(filled) - 1).set(pl.Series(~filled), None))


def read_forecasts(data: bytes) -> tuple[Batch, Signed]:
    """Read the table. Whether each forecast fits its event is for the caller to check."""
    table = _table(data)
    for name in ("event", "entrant", "form", "received_at", "author"):
        _refuse(table[name].is_null().to_numpy(), name, "must not be null")
    times = {}
    for name in ("made_at", "received_at"):
        micros = table[name].to_physical()
        _refuse((micros < EARLIEST).fill_null(False).to_numpy(), name, "is before the year 1")
        times[name] = micros.fill_null(UNTIMED).to_numpy()
    entrants, entrant = _factors(table["entrant"], id_problem)
    events, event = _factors(table["event"], id_problem)
    authors, author = _factors(table["author"], id_problem)
    reasons, reason = _factors(table["reason"].fill_null(""), text_problem)
    by, first = number_tuples(author, reason)
    signatures = [(authors[author[row]], reasons[reason[row]] or None) for row in first]
    forecasts, labels = _forecasts(table)

    def location(row: int, part: Part) -> str:
        return _location(row, "values" if part == "forecast" else part)

    batch = Batch(entrants, events, entrant, event, times["made_at"], forecasts, location, labels)
    return batch, Signed(times["received_at"], by, signatures)


def _table(data: bytes) -> pl.DataFrame:
    rows, cells, unpacked = declared_counts(data)
    check_limit("forecasts", rows)
    check_limit("unpacked_bytes", max(unpacked, 8 * cells))
    try:
        found = pl.read_parquet_schema(data)
        for name in sorted(found.keys() | SCHEMA.keys()):
            if name not in found or name not in SCHEMA or not _fits(found[name], SCHEMA[name]):
                cause = f"must be there, as {SCHEMA[name]}" if name in SCHEMA else "unknown column"
                raise Invalid.at(f"{FORECASTS}, column {quoted(name)}", cause)
        table = pl.read_parquet(data).cast(SCHEMA)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise Invalid.at(FORECASTS, "the Parquet file is damaged") from None
    if table.height != rows:
        raise Invalid.at(FORECASTS, "the Parquet file is damaged: it misstates its rows")
    return table


def _fits(found: object, wanted: object) -> bool:
    """Allow for the ways in which other tools write the same column back."""
    if isinstance(found, pl.List) and isinstance(wanted, pl.List):
        return _fits(found.inner, wanted.inner)
    if isinstance(found, pl.Datetime):
        return wanted == TIME and found.time_zone is not None
    if isinstance(found, pl.Categorical | pl.Enum):
        return wanted == pl.String
    return found in (wanted, pl.Null)


def _forecasts(table: pl.DataFrame) -> tuple[Forecasts, list[str]]:
    unknown = f"unknown form; the forms are {', '.join(BY_NAME)}"
    names, codes = _factors(table["form"], lambda name: None if name in BY_NAME else unknown)
    form = np.array([BY_NAME[name] for name in names], dtype=np.uint8)[codes]
    counts = {
        name: table[name].list.len().fill_null(0).to_numpy().astype(np.int64)
        for name in ("categories", "levels", "values")
    }
    values = counts["values"]
    for name in names:
        size, rows = _size(BY_NAME[name]), form == BY_NAME[name].value
        if isinstance(size, int):
            cause = f"the form {name} has {counted(size, 'value')}"
            _refuse(rows & (values != size), "values", cause)
        else:
            _refuse(rows & (values == 0), "values", "must not be empty")
            too_many = rows & (values > getattr(LIMITS, size))
            _refuse(too_many, "values", past(size, f"{size} in a forecast"))
    for name, keyed in (("categories", HAS_CATEGORIES), ("levels", HAS_LEVELS)):
        takers = " and ".join(each.name.lower() for each in FORMS if keyed[each])
        cause = f"must have one item for each value under {takers}, and otherwise none"
        _refuse(counts[name] != np.where(keyed[form], values, 0), name, cause)

    def items(name: str) -> pl.Series:
        return table[name].filter(pl.Series(counts[name] > 0)).explode()

    owner = np.repeat(np.arange(len(form)), counts["categories"])
    labels, label = _factors(items("categories").fill_null(""), id_problem, owner)
    keys = counts["categories"] + counts["levels"]
    # A null number becomes NaN, which no form accepts.
    if not keys.any():
        return Forecasts.packed(form, values, items("values").to_numpy()), labels
    forecasts = Forecasts.packed(form, keys + values, np.empty(keys.sum() + values.sum()))
    forecasts.values[ranges(forecasts.start, counts["categories"])] = label
    forecasts.values[ranges(forecasts.start, counts["levels"])] = items("levels").to_numpy()
    forecasts.values[ranges(forecasts.start + keys, values)] = items("values").to_numpy()
    return forecasts, labels


def _factors(
    cells: pl.Series, problem_of: Callable[[str], str | None], owner: Ints | None = None
) -> tuple[list[str], Ints]:
    """Return the distinct texts, exactly as written, and each cell's position among them."""
    # With dictionary encoding, one long text can expand to terabytes.
    check_limit("unpacked_bytes", int(cells.str.len_bytes().cast(pl.Int64).sum()))
    keys = cells.cast(pl.Categorical(pl.Categories.random())).to_physical()
    codes, first = number_keys(keys.to_numpy().astype(np.int32))
    texts: list[str] = cells.gather(first).to_list()
    for text, row in zip(texts, first.tolist(), strict=True):
        if cause := problem_of(text):
            location = _location(row if owner is None else int(owner[row]), cells.name)
            raise Invalid.at(location, cause)
    return texts, codes


def _refuse(bad: Bools, column: str, cause: str | Cause) -> None:
    if bad.any():
        raise Invalid.at(_location(int(bad.argmax()), column), cause)


def _location(row: int, column: str) -> str:
    return f"{FORECASTS}, row {row + 1}, column {column}"


def _size(form: Form) -> int | str:
    """Return how many values a form has, where that is fixed, or else the limit on them."""
    if form.is_distribution:
        return len(form.family.parameters)
    return 0 if form == Form.WITHDRAWAL else FORMS[form].size
