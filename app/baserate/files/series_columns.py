"""Recognises a table of series, such as the frames that forecasting libraries make."""

import re

import polars as pl

from baserate.errors import Cause, Invalid
from baserate.files.columns import SERIES_NAMES, Header, Layout, find_layout
from baserate.files.table import Table, plain
from baserate.model.fields import id_problem
from baserate.model.import_options import ImportOptions, join_names, split_names
from baserate.scoring.forecasts import LEVEL_DECIMALS, Form
from baserate.wording import listed, quoted

# The Nixtla libraries name a model's other columns after it: `ETS-lo-80`, `NHITS_ql0.1`.
# R and databases change the hyphens.
_OF_MODEL = re.compile(
    r"(?P<model>.+)(?:[-_. ](?P<side>lo|hi)[-_. ](?P<width>[0-9]{1,2}(?:\.[0-9]+)?)"
    r"|[-_]ql(?P<level>0\.[0-9]+)|-(?P<median>median)"
    r"|-(?P<parameter>loc|scale|df|mu|log_mu|std|lambda|total_count|logits|probs|weight"
    r"|beta_[lr]|spline_knot|spline_height|quantile_knot)(?:[-_][0-9]+)?)",
    re.IGNORECASE,
)
_LEVEL = re.compile(r"0?\.[0-9]*[1-9][0-9]*")
_NO_MODEL = re.compile(r"|index|level_0|_*index_level_\d+_*|unnamed:_\d+|fold|window|h|step")
_NUMBER = r"^\s*[-+(]?[$€£]?[.,]?[0-9][0-9 .,'\u00a0\u202f]*([eE][-+]?[0-9]+)?\s*[%$€£)]?\s*$"
# Prophet's interval is this wide unless its user chose otherwise.
PROPHET = {"yhat": 0.5, "yhat_lower": 0.1, "yhat_upper": 0.9}
# Stands for the one model of AutoGluon's and Chronos's frames, whose columns are called `0.1`.
_BARE_LEVELS = "\0"
_LONG = ("value", "level", "sample", "level_columns", "sample_columns")
_NOT_NUMERIC = (
    "probability",
    "category",
    "categories",
    "category_columns",
    "outcome_columns",
    "match",
)


def is_of_series(options: ImportOptions, header: Header) -> bool:
    """Say whether a table has series and times in place of events."""
    if options.event or (options.event is None and "event" in header):
        return False
    if options.series or options.time or options.event == options.entrant_columns == "":
        return True
    numeric = options.kind in (None, "numeric") and not any(
        getattr(options, p) for p in _NOT_NUMERIC
    )
    has_ids = _usual(header, "series") or ("ds" in header and "y" in header)
    return bool(numeric and "probability" not in header and has_ids and _usual(header, "time"))


def series_layout(
    table: Table, header: Header, options: ImportOptions
) -> tuple[Layout, ImportOptions]:
    """Return the layout of a table that `is_of_series`, and the options that spell it out."""
    for name in (*_NOT_NUMERIC, "annul", "resolved_at"):
        if getattr(options, name):
            raise Invalid.at(name, "does not go with series, whose values are observed numbers")
    if options.kind not in (None, "numeric"):
        raise Invalid.at("kind", "the events of series are numeric")
    usual = {name: _usual(header, name) for name in SERIES_NAMES if getattr(options, name) is None}
    options = options.model_copy(update={**usual, "kind": "numeric", "resolved_at": ""})
    if not options.time:
        raise header.lacks("time", 'there is no column "time"', "name one with {time}")
    has_entrant = (
        options.entrant or options.as_entrant or (options.entrant is None and "entrant" in header)
    )
    # Among observations, a column called "model" may be a product's.
    by_model = "model" in header and (options.origin or options.outcome)
    is_long = any(getattr(options, name) for name in _LONG) or (
        "value" in header and (has_entrant or by_model)
    )
    levels = _level_names(header)
    is_one_model = options.as_entrant or not (has_entrant or "model" in header)

    if options.entrant_columns == "":
        changes = dict.fromkeys([*_LONG, "entrant", "origin"], "") | {
            "outcome": options.outcome or options.value or "value"
        }
    elif is_long:
        changes = {}
    elif levels and not options.entrant_columns and not is_one_model:
        changes = {"level_columns": join_names(levels), "entrant_columns": ""}
    else:
        layout, bare = _with_models(table, header, options)
        if options.entrant_columns or options.as_entrant or not (has_entrant or by_model):
            return layout, bare
        if not layout.form:
            return layout, bare
        if len(layout.numbers) > 1:
            cause = (
                f"a column names the entrants, and there are numbers in {listed(layout.numbers)}"
            )
            advice = "name the forecasts with {value} or {level_columns}"
            raise Invalid.at("value", Cause("ambiguous", cause, advice))
        changes = {"value": next(iter(layout.numbers))}
    if not has_entrant and options.entrant_columns is None:
        changes |= {"entrant": "model"} if "model" in header else {"as_entrant": "model"}
    options = options.model_copy(update=changes)
    return find_layout(options, header, numeric=True), options


def _usual(header: Header, parameter: str) -> str:
    return next((name for name in SERIES_NAMES[parameter] if name in header), "")


def _level_names(header: Header) -> list[str]:
    return [name for name in header.names if _LEVEL.fullmatch(name.strip())]


def _with_models(
    table: Table, header: Header, options: ImportOptions
) -> tuple[Layout, ImportOptions]:
    """Read a table with columns for each model. Unless they are named, all spare numbers are."""
    bare = options.model_copy(update=dict.fromkeys([*_LONG, "entrant", "entrant_columns"], ""))
    if "value" in header and not options.outcome and not options.entrant_columns:
        bare = bare.model_copy(update={"outcome": "value"})
    # A layout needs forecasts or outcomes, so until the models are known the times stand in.
    taken = find_layout(
        bare.model_copy(update={"outcome": bare.outcome or bare.time}), header, numeric=True
    )
    filters = {header.find(each.partition(":")[0], "where") for each in options.where}
    spare = sorted(set(range(len(header.names))) - taken.used - filters)
    if options.entrant_columns:
        given = options.entrant_columns
        chosen = dict(
            _labelled(header, each) for each in ([given] if given in header else split_names(given))
        )
    elif _level_names(header):
        chosen = {"model": _BARE_LEVELS}
    elif "yhat" in header:
        chosen = {"prophet": "yhat"}
    else:
        names = [header.names[at].strip() for at in spare if _is_model(header.names[at], table, at)]
        chosen = {model: model for model in (_model_of(header, name) for name in names)}
    if not chosen:
        return find_layout(bare, header, numeric=True), bare
    if options.as_entrant and len(chosen) == 1:
        chosen = {options.as_entrant: next(iter(chosen.values()))}
    elif options.as_entrant:
        cause = f"there are columns for several models, {listed(chosen)}, and one entrant"
        raise Invalid.at(
            "entrant_columns", Cause("ambiguous", cause, "name its column with {entrant_columns}")
        )
    columns = {name: _columns_of(header, model) for name, model in chosen.items()}
    for name in filter(id_problem, columns):
        raise Invalid.at("entrant_columns", f"{quoted(name)} {id_problem(name)}")
    own = {name: next(iter(each.values())) for name, each in columns.items()}
    named = {p: each for p, each in taken.columns.items() if p != "outcome" or bare.outcome}
    numbers = {header.names[at]: at for each in columns.values() for at in each.values()}
    form = Form.POINT if all(list(each) == [0.5] for each in columns.values()) else Form.QUANTILES
    return Layout({**named, "entrant_columns": own}, form, numbers, None, columns), options


def _model_of(header: Header, name: str) -> str:
    found = _OF_MODEL.fullmatch(name)
    if not found or found["model"] not in header:
        return found["model"] if found and not found["parameter"] else name
    return header.names[header.find(found["model"], "entrant_columns")].strip()


def _labelled(header: Header, item: str) -> tuple[str, str]:
    """Split `name:column`, unless it is the name of a column."""
    label, _, column = item.strip().rpartition(":")
    return (label, column) if label and item not in header else (item.strip(), item.strip())


def _is_model(name: str, table: Table, column: int) -> bool:
    if _NO_MODEL.fullmatch(plain(name)):
        return False
    try:
        cells = table.column(column)
    except Invalid:  # It holds lists or the like.
        return False
    if cells.dtype.is_numeric() or cells.dtype.is_temporal():
        return cells.dtype.is_numeric()
    texts = cells.cast(pl.String).drop_nulls()
    texts = texts.filter(texts.str.contains("[0-9]")).head(100)
    return len(texts) > 0 and 2 * texts.str.contains(_NUMBER).sum() > len(texts)


def _columns_of(header: Header, model: str) -> dict[float, int]:
    """Return a model's columns by level. Its own is the median, unless it has one called so."""
    if model == _BARE_LEVELS:
        return {
            round(float(name), LEVEL_DECIMALS): header.find(name, "entrant_columns")
            for name in _level_names(header)
        }
    if plain(model) == "yhat":
        return {
            level: header.find(name, "entrant_columns")
            for name, level in PROPHET.items()
            if name in header
        }
    levels = {0.5: header.find(model, "entrant_columns")} if model in header else {}
    for at, name in enumerate(header.names):
        found = _OF_MODEL.fullmatch(name.strip())
        if found and plain(found["model"]) == plain(model) and not found["parameter"]:
            half = (
                float(found["width"] or 0)
                / 200
                * (-1 if (found["side"] or "").lower() == "lo" else 1)
            )
            levels[round(float(found["level"] or 0.5 + half), LEVEL_DECIMALS)] = at
    return levels or {0.5: header.find(model, "entrant_columns")}
