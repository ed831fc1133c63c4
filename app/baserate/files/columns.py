"""Works out, from the options and a file's header, which column holds what."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from baserate.errors import Cause, Invalid
from baserate.files.table import plain
from baserate.model.fields import id_problem
from baserate.model.grid import Step
from baserate.model.import_options import ROW_NUMBER, ImportOptions, split_names
from baserate.scoring.forecasts import Form
from baserate.scoring.forms import FORMS
from baserate.wording import listed, quoted

TIMES = ("made_at", "resolved_at", "opens_at", "closes_at")
ITEMS = {"category": Form.PROBABILITIES, "level": Form.QUANTILES, "sample": Form.SAMPLES}
ATTRIBUTES = ("opens_at", "closes_at", "weight", "scale", "title", "reference_class", "cluster")
# Parameters that name one column, several columns, and columns that each carry a label.
OF_SERIES = ("time", "origin", "horizon", "season", "step")
SINGLE = (
    "entrant",
    "outcome",
    *TIMES,
    "weight",
    "scale",
    "title",
    "probability",
    "value",
    *ITEMS,
    *OF_SERIES,
)
SEVERAL = ("event", "reference_class", "cluster", "series")
LABELLED = ("tags", "match", "entrant_columns", "outcome_columns", *(f"{i}_columns" for i in ITEMS))
# Parameters that may use a column that also has another meaning.
SHARED = {"tags", "cluster", "reference_class", "title", "series", *TIMES, *OF_SERIES}
# What forecasting libraries call the columns of a file of series, in order of preference.
SERIES_NAMES = {
    "series": ("series", "unique_id", "item_id", "series_id", "id"),
    "time": ("time", "ds", "timestamp", "date"),
    "origin": ("origin", "cutoff"),
    "horizon": ("horizon",),
    "season": ("season",),
    "outcome": ("outcome", "y", "target", "observation", "actual"),
}

# Columns' positions, by their label: a tag's key, an entrant, a category or a level.
Columns = dict[str, int]


@dataclass(frozen=True)
class Layout:
    """The columns of each parameter that has any, and how they make forecasts.

    `form` is None in a file without forecasts. `numbers` are the columns of forecasts' numbers.
    `item` is the column that says which category, level or sample a row holds, in a long layout.
    In a file of series, `models` has the columns of each entrant that has its own, by level.
    """

    columns: Mapping[str, Columns]
    form: Form | None
    numbers: Columns
    item: int | None
    models: Mapping[str, Mapping[float, int]] = field(default_factory=dict)

    def __getitem__(self, parameter: str) -> Columns:
        return self.columns.get(parameter, {})

    def one(self, parameter: str) -> int | None:
        return next(iter(self[parameter].values()), None)

    @property
    def used(self) -> set[int]:
        return {c for columns in (self.numbers, *self.columns.values()) for c in columns.values()}


def wanted_names(options: ImportOptions) -> set[str]:
    """Return every name that a column may be asked for by, to recognise the header with."""
    names = {condition.partition(":")[0] for condition in options.where}
    for parameter in (*SINGLE, *SEVERAL, *LABELLED):
        given = getattr(options, parameter)
        if given is None and parameter not in (*LABELLED, *OF_SERIES, "series"):
            names.add(parameter)
        for item in [given, *split_names(given)] if given else []:
            names.update([item, item.partition(":")[2], item.rpartition(":")[2]])
    if not options.event:
        names.update(*SERIES_NAMES.values())
    return {plain(name) for name in names} - {""}


class Header:
    """Finds columns by name, in any letter case and however padded."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            if name.strip():
                self._positions.setdefault(plain(name), []).append(position)

    def __contains__(self, name: str) -> bool:
        return plain(name) in self._positions

    def find(self, name: str, parameter: str) -> int:
        alike = self._positions.get(plain(name), [])
        found = [position for position in alike if self.names[position] == name.strip()] or alike
        if not found:
            raise self.lacks(parameter, f"there is no column {quoted(name)}")
        if len(found) > 1:
            raise self.lacks(parameter, f"{len(found)} columns are called {quoted(name)}")
        return found[0]

    def lacks(self, parameter: str, cause: str, advice: str = "") -> Invalid:
        found = listed(name for name in self.names if name.strip())
        text = f"{cause}; the columns found are {found or 'none'}"
        return Invalid.at(parameter, Cause("missing_column", text, advice))


def find_layout(options: ImportOptions, header: Header, *, numeric: bool) -> Layout:
    """Match the options to the header. `numeric` means that `entrant_columns` hold points."""
    columns = {
        parameter: _named(given, parameter, header)
        for parameter in (*SINGLE, *SEVERAL, *LABELLED)
        if (given := getattr(options, parameter)) and not is_constant(parameter, given, header)
    }
    named = set(columns)
    # A column that was given one meaning takes no second one from its name.
    taken = {column for parameter in named - SHARED for column in columns[parameter].values()}
    for parameter in _defaults(options, named):
        if parameter in header:
            column = header.find(parameter, parameter)
            if column not in taken or parameter in SHARED:
                columns[parameter] = {parameter: column}

    form, numbers, item = _forecast_columns(options, columns, named, header, numeric=numeric)
    for parameter in ("probability", "value", *ITEMS):
        if parameter in columns and parameter not in (numbers, item):
            if parameter in named:
                raise Invalid.at(parameter, f"cannot be combined with {item or numbers}")
            del columns[parameter]
    item_column = next(iter(columns.get(item, {}).values()), None)
    layout = Layout(columns, form, columns.get(numbers, {}), item_column)
    _check(options, layout, header)
    return layout


def is_constant(parameter: str, given: str, header: Header) -> bool:
    """Say whether an option gives one value for all series, and not the name of a column."""
    if parameter == "step" and given not in header:
        try:
            return bool(Step.of(given))
        except ValueError as error:
            raise Invalid.at("step", f"names no column, and so {error}") from None
    return parameter in ("horizon", "season") and bool(re.fullmatch(r"-?[0-9]{1,9}", given))


def _named(given: str, parameter: str, header: Header) -> Columns:
    if parameter == "event" and given == ROW_NUMBER:
        return {}
    columns: Columns = {}
    for item in [given] if parameter in SINGLE or given in header else split_names(given):
        label = name = item
        if parameter in LABELLED and item not in header and ":" in item:
            label, _, name = item.rpartition(":")
            if name not in header:
                label, _, name = item.partition(":")
        position, label = header.find(name, parameter), label.strip()
        if cause := "is given twice" if label in columns else id_problem(label):
            raise Invalid.at(parameter, f"{quoted(label)} {cause}")
        columns[label] = position
    return columns


def _defaults(options: ImportOptions, named: set[str]) -> list[str]:
    """List the parameters that fall back on a column of their own name."""
    unused = {*OF_SERIES, "series"}
    if "match" in named:
        unused = {*SINGLE, *SEVERAL} - {"outcome", "resolved_at"}
    if "outcome_columns" in named:
        unused.add("outcome")
    if "entrant_columns" in named:
        unused |= {"entrant", *ITEMS}
    return [p for p in (*SINGLE, *SEVERAL) if getattr(options, p) is None and p not in unused]


def _forecast_columns(
    options: ImportOptions,
    columns: dict[str, Columns],
    named: set[str],
    header: Header,
    *,
    numeric: bool,
) -> tuple[Form | None, str, str]:
    """Return the form, and the parameters for its numbers and its item. Explicit ones win."""
    wide = [p for p in ("entrant_columns", *(f"{item}_columns" for item in ITEMS)) if p in named]
    items = [item for item in ITEMS if item in named]
    if len(clash := wide if len(wide) > 1 else items) > 1:
        raise Invalid.at(clash[1], f"cannot be combined with {clash[0]}")
    if wide and wide[0] != "entrant_columns":
        return ITEMS[wide[0].removesuffix("_columns")], wide[0], ""
    if wide and items:
        return ITEMS[items[0]], wide[0], items[0]
    if wide:
        return Form.POINT if numeric else Form.PROBABILITY, wide[0], ""

    either = ["probability", "value"]
    if options.kind == "numeric" or {"level", "sample"} & named:
        either = ["value"]
    elif options.kind and "category" not in named:
        either = ["probability"]
    present = [p for p in either if p in named] or [p for p in either if p in columns]
    if not present:
        if items:
            raise header.lacks(either[0], f"there is no column {quoted(either[0])}")
        return None, "", ""
    numbers = present[0]
    if not items and options.kind != "binary":
        possible = ["category"] if numbers == "probability" else ["level", "sample"]
        items = [item for item in possible if item in columns]
        if len(items) > 1:
            raise header.lacks(
                "level", "there are both levels and samples", "give {level} or {sample}"
            )
    if items:
        return ITEMS[items[0]], numbers, items[0]
    return Form.PROBABILITY if numbers == "probability" else Form.POINT, numbers, ""


def _check(options: ImportOptions, layout: Layout, header: Header) -> None:
    outcomes = layout["outcome"] or layout["outcome_columns"]
    if layout["outcome"] and layout["outcome_columns"]:
        raise Invalid.at("outcome_columns", "cannot be combined with outcome")
    if layout["match"]:
        for parameter in layout.columns:
            if parameter not in ("match", "outcome", "outcome_columns", "resolved_at"):
                raise Invalid.at(parameter, "cannot be combined with match, which reads outcomes")
        if not outcomes:
            raise header.lacks("outcome", 'there is no column "outcome"', "name one with {outcome}")
        return
    for parameter in () if layout["time"] else ("series", *OF_SERIES):
        if getattr(options, parameter):
            raise header.lacks(
                "time", f"{parameter} goes with a column of times", "name one with {time}"
            )
    if "event" not in layout.columns and not layout["time"]:
        raise header.lacks(
            "event", 'there is no column "event"', "name one with {event}, or give {event:@row}"
        )
    if layout.form is None and layout["time"] and "event" not in layout.columns:
        if not layout["outcome"]:
            cause = "the file has no column of forecasts, and none of observed values"
            raise header.lacks("outcome", cause, "name one with {entrant_columns} or {outcome}")
    elif layout.form is None:
        declares = options.kind or options.categories or any(layout[p] for p in ATTRIBUTES)
        if layout["entrant"] or options.as_entrant or not (outcomes or declares or layout["tags"]):
            raise no_forecasts(header)
    elif layout["entrant_columns"] and layout["entrant"]:
        raise Invalid.at("entrant", "cannot be combined with entrant_columns")
    elif not (layout["entrant"] or layout["entrant_columns"] or options.as_entrant):
        raise header.lacks(
            "entrant",
            'there is no column "entrant"',
            "name one with {entrant}, or give {as_entrant}",
        )
    elif options.kind and options.kind != FORMS[layout.form].kind:
        raise Invalid.at("kind", f"the file's columns hold {FORMS[layout.form].kind} forecasts")


def no_forecasts(header: Header) -> Invalid:
    return header.lacks(
        "probability",
        'expected a column of forecasts, "probability" or "value"',
        "name one with {probability} or {value}, or several with {entrant_columns}, "
        "{category_columns}, {level_columns} or {sample_columns}",
    )
