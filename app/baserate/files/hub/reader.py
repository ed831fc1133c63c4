"""Converts a hubverse folder to one importable table that records each row's file and line."""

import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import get_args

import polars as pl

from baserate.errors import MAX_LISTED, Invalid, Problem
from baserate.files.cells.factors import first_alike
from baserate.files.formats.origins import ORIGIN, OUTCOME_ORIGIN
from baserate.files.hub.config import TASKS, Config
from baserate.files.hub.filters import HubFilter
from baserate.files.hub.folder import MODEL, TYPE, Folder
from baserate.files.hub.layout import lay_out
from baserate.files.hub.model import Model, read_model
from baserate.files.hub.series import LINKS, hub_series, lasting_ids
from baserate.files.hub.tables import FILE, LINE, unit_of
from baserate.files.hub.truth import (
    END_DATES,
    EVENT,
    OUTCOME,
    TARGET_DATA,
    Truth,
    join_truth,
    read_truth,
)
from baserate.model.hub_options import HubOptions, OutputType
from baserate.model.import_options import ImportOptions, join_names
from baserate.scoring.keys import number_keys
from baserate.wording import counted, listed

POINT_RULES = {"mean": "squared_error", "median": "absolute_error"}
# Only so many models' files are in memory at once.
READERS = 2


@dataclass(frozen=True)
class Hub:
    """`data` is Parquet, to be imported with `options`."""

    data: bytes
    options: ImportOptions
    notes: list[str]
    skipped: list[Problem]


@dataclass(frozen=True)
class Selection:
    """Every model's forecasts of one output type, with notes on what was left out."""

    output_type: str
    models: list[Model]
    notes: list[str]
    skipped: list[Problem]

    @property
    def items(self) -> set[str]:
        return {item for model in self.models for item in model.items}


def read_hub(folder: Folder, options: HubOptions, advance: Callable[[int], None]) -> Hub:
    """Read the chosen forecasts and their outcomes. `advance` is told how many files were read."""
    truth = read_truth(folder.root, options.truth)
    read = _read(folder, options, options.output_type or "quantile", advance)
    output_type, target_id = read.output_type, folder.config.target_id
    forecasts = pl.concat(model.forecasts for model in read.models)
    task_ids = [id for id in folder.task_ids if id in folder.required or forecasts[id].count()]
    event, first = number_keys(first_alike(forecasts, task_ids))
    events = forecasts[task_ids][first]

    targets = sorted(set(events[target_id].drop_nulls())) if target_id in events else []
    what = counted(len(forecasts), f"{output_type} forecast")
    who = counted(sum(len(model.sizes) > 0 for model in read.models), "model")
    notes = [f"Read {what} by {who}{f' for {listed(targets, 8)}' if targets else ''}.", *read.notes]
    if len(targets) > 1:
        notes.append(f"One board mixes all targets: choose one with the tag {target_id}:NAME.")
    if rule := POINT_RULES.get(output_type):
        notes.append(f"The rule that rewards an honest {output_type} is {rule}.")
    categories = _categories(folder.config, read, targets, options, notes)
    outcomes, shared = _outcomes(truth, events, target_id, read, notes)
    series = hub_series(
        folder, events, outcomes[OUTCOME], output_type, truth, own_truth=options.truth is None
    )

    laid = lay_out(read.models, output_type)
    origin = _origin(forecasts, folder.files, ORIGIN)[laid.forecast]
    described, naming = _describe(folder, events, output_type, shared)
    if series:
        described, naming = described.hstack(series.links), naming | {name: name for name in LINKS}
    outcome = outcomes[OUTCOME].cast(pl.String).cast(pl.Categorical)
    described = described.with_columns(outcome=outcome)
    described = described.hstack(_origin(outcomes, truth.files if truth else [], OUTCOME_ORIGIN))
    entrant = forecasts[MODEL].cast(pl.Categorical).gather(laid.forecast).alias("entrant")
    data = io.BytesIO()
    table = laid.columns.hstack([entrant, *described[event[laid.forecast]], *origin])
    for source, past in series.past if series else ():
        values = past.select(
            *LINKS[:2], "step", outcome=pl.col(OUTCOME).cast(pl.String).cast(pl.Categorical)
        )
        places = [_origin(past, source.files, names) for names in (OUTCOME_ORIGIN, ORIGIN)]
        table = pl.concat([table, pl.concat([values, *places], how="horizontal")], how="diagonal")
    table.write_parquet(data, compression="lz4", statistics=False)
    passed = options.model_dump(include={"reason", "on_error", "dry_run"}, exclude_unset=True)
    ordered = {"categories": categories} if categories else {}
    import_options = ImportOptions.model_validate(laid.options | naming | ordered | passed)
    return Hub(data.getvalue(), import_options, notes, read.skipped)


def _origin(rows: pl.DataFrame, files: list[str], names: tuple[str, str]) -> pl.DataFrame:
    units = pl.Series([unit_of(name) for name in files], dtype=pl.Categorical)
    return pl.DataFrame({names[0]: units.gather(rows[FILE]), names[1]: rows[LINE]})


def _read(
    folder: Folder, options: HubOptions, output_type: str, advance: Callable[[int], None]
) -> Selection:
    """Read this output type or, if none was asked for and it is absent, the first that is there."""
    choice, models = HubFilter(folder, options, output_type), list[Model]()
    read = partial(read_model, folder, choice=choice, skip=options.on_error == "skip")
    with ThreadPoolExecutor(READERS) as pool:
        for files, model in zip(folder.models.values(), pool.map(read, folder.models), strict=True):
            models.append(model)
            advance(len(files))
    tally = pl.concat([model.tally for model in models], rechunk=True)
    choice.check(tally)
    skipped = [problem for model in models for problem in model.skipped][:MAX_LISTED]
    if any(len(model.sizes) for model in models):
        return Selection(
            output_type, models, choice.notes(tally) + _left_out_notes(folder, models), skipped
        )

    others = choice.other_types(tally)
    usable = [each for each in get_args(OutputType) if each in others]
    if usable and not options.output_type:
        return _read(folder, options, usable[0], advance)
    if skipped:
        raise Invalid.of(skipped)
    if others:
        message = f"no chosen forecast is of type {output_type}, only {listed(others)}"
        raise Invalid.at("output_type", message)
    raise Invalid("no forecast with a value meets all the conditions")


def _left_out_notes(folder: Folder, models: list[Model]) -> list[str]:
    notes = []
    if blanks := sum(model.blanks for model in models):
        notes.append(f"Left out {counted(blanks, 'row')} with no value.")
    named = zip(folder.models, models, strict=True)
    if absent := sorted(name for name, model in named if not len(model.sizes)):
        notes.append(f"No forecast was chosen from {listed(absent, 8)}.")
    if folder.other_files:
        notes.append(f"Left out files that are no model's table: {listed(folder.other_files, 3)}.")
    if columns := sorted({column for model in models for column in model.other_columns}):
        notes.append(f"Left out columns that are not task ids: {listed(columns)}.")
    return notes


def _describe(
    folder: Folder, events: pl.DataFrame, output_type: str, observed_by: list[str]
) -> tuple[pl.DataFrame, dict[str, str]]:
    """Return the events' ids and tags, and the options that name those columns.

    The id ends in the output type, so that one tournament can hold several types of one task.
    """
    tags = events.with_columns(pl.lit(output_type).alias(TYPE))
    ids = tags.select(event=pl.concat_str(pl.all(), separator="|", ignore_nulls=True))
    # Under its own name, a task id such as `weight` would be read as more than a tag.
    column = {name: f"t{at}" for at, name in enumerate(tags.columns)}
    shared = [id for id in (*(folder.config.target_ids or ["target"]), "location") if id in column]
    options = {
        "tags": ",".join(f"{name}:{each}" for name, each in column.items()),
        "cluster": "cluster" * (folder.round_id in events),
        "reference_class": ",".join(column[id] for id in shared),
    }
    described = ids.hstack(tags.rename(column)).cast(pl.Categorical)
    if folder.round_id in events:
        described = described.hstack(
            [*_closes(events, folder.round_id), _clusters(folder, events, observed_by)]
        )
    return described, {name: value for name, value in options.items() if value}


def _clusters(folder: Folder, events: pl.DataFrame, observed_by: list[str]) -> pl.Series:
    """Cluster events by round, but a season's peak by itself, since it is observed only once."""
    ids, dated = lasting_ids(folder, events), {"horizon", *END_DATES} & set(events.columns)
    if folder.round_id in observed_by or not ids:
        return events[folder.round_id].cast(pl.Categorical).alias("cluster")
    once = pl.all_horizontal(True, *(pl.col(id).is_null() for id in dated))
    own = pl.when(once).then(pl.concat_str(ids, separator="|", ignore_nulls=True))
    return events.select(cluster=own.otherwise(folder.round_id).cast(pl.Categorical)).to_series()


def _closes(events: pl.DataFrame, round_id: str) -> pl.DataFrame:
    """Close each event on its round's date, or on an earlier end date, if that is in the past."""
    named = {round_id, "target_end_date"} & set(events.columns)
    dates = [pl.col(id).cast(pl.String).str.to_date("%Y-%m-%d", strict=False) for id in named]
    first = pl.min_horizontal(dates).cast(pl.Datetime("us")).dt.replace_time_zone("UTC")
    return events.select(closes_at=pl.when(first < datetime.now(UTC)).then(first))


def _categories(
    config: Config, read: Selection, targets: list[str], options: HubOptions, notes: list[str]
) -> str | None:
    """Return a pmf's categories, if they have an order."""
    if options.categories and read.output_type != "pmf":
        raise Invalid.at("categories", "goes only with the output type pmf")
    if options.categories or read.output_type != "pmf":
        return options.categories
    declared = config.categories
    orders = {tuple(declared.get(name, declared.get("")) or ()) for name in targets or declared}
    if len(orders) > 1:
        why = f"choose one of {listed(targets)}, since their categories differ"
        raise Invalid.at("target", why)
    order = orders.pop() if orders else ()
    if not set(order) & read.items:
        notes.append(f"{TASKS} gives the categories no order. For rps, give the categories.")
        return None
    notes.append(f"The categories run in the order of {TASKS}: {listed(order, 12)}.")
    return join_names(order)


def _outcomes(
    truth: Truth | None, events: pl.DataFrame, target_id: str, read: Selection, notes: list[str]
) -> tuple[pl.DataFrame, list[str]]:
    """Return a row for each event, with its OUTCOME, if any, and where the truth gives that.

    Also return the task ids by which the truth does so.
    """
    every = events.with_row_index(EVENT)
    if truth is None:
        notes.append(f"The hub has no {TARGET_DATA}, so no event is resolved. Give its truth.")
        nothing = {OUTCOME: pl.String, FILE: pl.UInt32, LINE: pl.UInt32}
        return every.select(
            EVENT, *(pl.lit(None, kind).alias(n) for n, kind in nothing.items())
        ), events.columns
    found, shared = join_truth(truth, events, read.output_type, read.items)
    outcomes = every.select(EVENT).join(found, EVENT, "left", maintain_order="left")
    observed = outcomes[OUTCOME].is_not_null()
    if target_id in events and target_id not in shared:
        targets = sorted(set(events[target_id].filter(observed).drop_nulls()))
        if len(targets) > 1:
            why = f"{truth.name} does not say which target it observes: choose one of "
            raise Invalid.at("target", why + listed(targets))
    notes.append(
        f"{truth.name} has the outcomes of {len(found):,} of {counted(len(events), 'event')}, "
        f"by {', '.join(shared)}."
    )
    if not observed.all():
        first = events.filter(~observed).row(0, named=True)
        example = ", ".join(f"{id} {first[id] or 'NA'}" for id in shared)
        notes.append(f"An event without an outcome is not scored. The first is {example}.")
    return outcomes, shared
