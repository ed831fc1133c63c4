"""The forecasts of an export, as one Parquet table with a row for each."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from baserate.files.export.tables import SIGNED, TIME, Member, signed_columns, texts_at
from baserate.model.batch import Batch, Part
from baserate.model.events import Event
from baserate.model.export import FORECASTS
from baserate.model.fields import id_problem
from baserate.model.history import History, Signed
from baserate.model.limits import LIMITS, past
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import Ints, ranges, starts_of
from baserate.scoring.forecasts import Forecasts, Form
from baserate.scoring.forms import FORMS, HAS_CATEGORIES, HAS_LEVELS
from baserate.wording import counted

SCHEMA = pl.Schema(
    {
        "event": pl.String(),
        "entrant": pl.String(),
        "form": pl.String(),
        "categories": pl.List(pl.String),
        "levels": pl.List(pl.Float64),
        "values": pl.List(pl.Float64),
        "made_at": TIME,
        **SIGNED,
    }
)
FORECAST_TABLE = Member(FORECASTS, SCHEMA, "forecasts")
BY_NAME = {form.name.lower(): form for form in Form if form != Form.INCOMPLETE}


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
        texts_at([each.id for each in events], event),
        texts_at([entrants[key] for key in authors], entrant),
        texts_at([names.get(code) for code in range(max(Form) + 1)], forecasts.form),
        _lists(texts_at([name for each in labels for name in each], label.astype(int)), categories),
        _lists(numbers(0, levels), levels),
        _lists(numbers(keys, forecasts.width - keys), forecasts.width - keys),
        pl.Series(history.made_at).replace(UNTIMED, None).cast(TIME),
        *signed_columns(signed),
    ]
    return pl.DataFrame(dict(zip(SCHEMA, columns, strict=True)))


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
    table = FORECAST_TABLE.read(data, ("event", "entrant", "form"))
    made_at, signed = FORECAST_TABLE.times(table["made_at"]), FORECAST_TABLE.signed(table)
    entrants, entrant = FORECAST_TABLE.factors(table["entrant"], id_problem)
    events, event = FORECAST_TABLE.factors(table["event"], id_problem)
    forecasts, labels = _forecasts(table)

    def location(row: int, part: Part) -> str:
        return FORECAST_TABLE.location(row, "values" if part == "forecast" else part)

    batch = Batch(entrants, events, entrant, event, made_at, forecasts, location, labels)
    return batch, signed


def _forecasts(table: pl.DataFrame) -> tuple[Forecasts, list[str]]:
    unknown = f"unknown form; the forms are {', '.join(BY_NAME)}"
    names, codes = FORECAST_TABLE.factors(
        table["form"], lambda name: None if name in BY_NAME else unknown
    )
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
            FORECAST_TABLE.refuse(rows & (values != size), "values", cause)
        else:
            FORECAST_TABLE.refuse(rows & (values == 0), "values", "must not be empty")
            too_many = rows & (values > getattr(LIMITS, size))
            FORECAST_TABLE.refuse(too_many, "values", past(size, f"{size} in a forecast"))
    for name, keyed in (("categories", HAS_CATEGORIES), ("levels", HAS_LEVELS)):
        takers = " and ".join(each.name.lower() for each in FORMS if keyed[each])
        cause = f"must have one item for each value under {takers}, and otherwise none"
        FORECAST_TABLE.refuse(counts[name] != np.where(keyed[form], values, 0), name, cause)

    def items(name: str) -> pl.Series:
        return table[name].filter(pl.Series(counts[name] > 0)).explode()

    owner = np.repeat(np.arange(len(form)), counts["categories"])
    labels, label = FORECAST_TABLE.factors(items("categories").fill_null(""), id_problem, owner)
    keys = counts["categories"] + counts["levels"]
    # A null number becomes NaN, which no form accepts.
    if not keys.any():
        return Forecasts.packed(form, values, items("values").to_numpy()), labels
    forecasts = Forecasts.packed(form, keys + values, np.empty(keys.sum() + values.sum()))
    forecasts.values[ranges(forecasts.start, counts["categories"])] = label
    forecasts.values[ranges(forecasts.start, counts["levels"])] = items("levels").to_numpy()
    forecasts.values[ranges(forecasts.start + keys, values)] = items("values").to_numpy()
    return forecasts, labels


def _size(form: Form) -> int | str:
    """Return how many values a form has, where that is fixed, or else the limit on them."""
    if form.is_distribution:
        return len(form.family.parameters)
    return 0 if form == Form.WITHDRAWAL else FORMS[form].size
