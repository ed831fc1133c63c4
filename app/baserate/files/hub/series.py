"""Makes series of a hub's step-ahead targets, with its time series as their observations."""

from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from baserate.errors import Invalid
from baserate.files.hub.folder import Folder
from baserate.files.hub.tables import FILE, LINE, respelt
from baserate.files.hub.truth import (
    END_DATES,
    EVENT,
    NUMERIC_TYPES,
    OUTCOME,
    USUAL_NAMES,
    Truth,
    join_truth,
    target_file,
    truth_at,
)
from baserate.model.limits import LIMITS
from baserate.model.series import ID_MARGIN, MOST_STEPS

# The columns that link an event to a series, by the import's options for them.
LINKS = ("series", "time", "horizon", "step")
# A step in days, with 0 for a month.
DAYS = {"day": 1, "week": 7, "month": 0}
# A time series whose values are typically further than this from the outcomes is of something else.
DISAGREEMENT = 0.25

_STEP = (
    pl.when(pl.col("days") == 0)
    .then(pl.lit("P1M"))
    .otherwise(pl.format("P{}D", "days"))
    .alias("step")
)
# Equal for the times on one grid.
_PHASE = (
    pl.when(pl.col("days") > 0)
    .then(pl.col("time").cast(pl.Int64) % pl.col("days"))
    .when(pl.col("time") == pl.col("time").dt.month_end())
    .then(31)
    .otherwise(pl.col("time").dt.day())
)


@dataclass(frozen=True)
class HubSeries:
    """`links` has the LINKS of each event, or nulls. `past` has the values at other times.

    Each part of `past` comes with the truth whose FILE and LINE it has.
    """

    links: pl.DataFrame
    past: list[tuple[Truth, pl.DataFrame]]


def lasting_ids(folder: Folder, events: pl.DataFrame) -> list[str]:
    """Return the task ids that say what is forecast, and not when."""
    return [id for id in events.columns if id not in (folder.round_id, "horizon", *END_DATES)]


def hub_series(
    folder: Folder,
    events: pl.DataFrame,
    outcome: pl.Series,
    output_type: str,
    truth: Truth | None,
    *,
    own_truth: bool,
) -> HubSeries | None:
    """Link the events that have a horizon and a time. `outcome` has each one's, or null."""
    if "horizon" not in events or folder.round_id not in events:
        return None
    ids, numeric = lasting_ids(folder, events), output_type in NUMERIC_TYPES
    timed = (
        _timed(folder, events, ids)
        .with_columns(outcome=outcome)
        .with_row_index(EVENT)
        .drop_nulls(["time", "days", "horizon"])
    )
    timed = timed.filter(
        pl.col("horizon").abs() < MOST_STEPS,
        pl.col("series").str.len_chars().is_between(1, LIMITS.id_length - ID_MARGIN),
    )
    timed = timed.with_columns(phase=_PHASE).filter(
        pl.col("phase") == pl.col("phase").mode().min().over("series")
    )
    if numeric:  # Events about one time that have different outcomes are not about one series.
        values = pl.col("outcome").drop_nulls().n_unique().over("series", "time")
        timed = timed.with_columns(values=values).filter(pl.col("values").max().over("series") <= 1)
    if not len(timed):
        return None
    # A hub's origin is the step before its horizon 0.
    links = timed.select(EVENT, "series", "time", pl.col("horizon") + 1, _STEP)
    links = (
        events.with_row_index(EVENT).select(EVENT).join(links, EVENT, "left", maintain_order="left")
    )
    sources = [truth] if truth and numeric else []
    if sources and own_truth and (path := target_file(folder.root, USUAL_NAMES[1])):
        with suppress(Invalid):  # The outcomes stand without it.
            sources += (
                []
                if folder.root / sources[0].name == path
                else [truth_at(path, path.relative_to(folder.root).as_posix())]
            )
    own = [events[id].gather(timed[EVENT]).alias(f"id {id}") for id in ids]
    series = (
        timed.select("series", "days", "phase").hstack(own).unique("series", maintain_order=True)
    )
    past, taken = [], timed.select("series", "time")
    for source in sources:
        with suppress(Invalid):
            found = _values(source, series, timed, output_type).join(
                taken, ["series", "time"], "anti"
            )
            past.append(
                (
                    source,
                    found.select("series", "time", _STEP, OUTCOME, FILE, LINE).sort(
                        "series", "time"
                    ),
                )
            )
            taken = pl.concat([taken, found.select("series", "time")])
    return HubSeries(links.drop(EVENT), past)


def _timed(folder: Folder, events: pl.DataFrame, ids: list[str]) -> pl.DataFrame:
    """Return each event's series, time and horizon, and its target's step in `days`."""
    config, end = folder.config, next((name for name in END_DATES if name in events), None)
    target = pl.col(config.target_id).fill_null("") if config.target_id in events else pl.lit("")
    units = {name: DAYS[unit] for name, unit in config.time_units.items() if unit in DAYS}
    timed = events.select(
        series=pl.concat_str(ids, separator="|", ignore_nulls=True) if ids else pl.lit("hub"),
        target=target,
        start=_date(folder.round_id),
        time=_date(end) if end else pl.lit(None, pl.Date),
        horizon=pl.col("horizon").cast(pl.Int32, strict=False),
        days=target.replace_strict(units, default=units.get(""), return_dtype=pl.Int64),
    )
    if end is None:
        steps = pl.col("horizon").clip(-1000, 1000)
        offset = (
            pl.when(pl.col("days") == 0)
            .then(pl.format("{}mo", steps))
            .otherwise(pl.format("{}d", steps * pl.col("days")))
        )
        return timed.with_columns(time=pl.col("start").dt.offset_by(offset))
    # Without a time unit, the step is how far the end date moves with the horizon.
    dated = timed.drop_nulls(["start", "time", "horizon"]).group_by("target", "horizon")
    ahead = dated.agg(ahead=(pl.col("time") - pl.col("start")).dt.total_days().median()).sort(
        "horizon"
    )
    slope = (
        (pl.col("ahead").diff() / pl.col("horizon").diff())
        .median()
        .fill_null((pl.col("ahead") / pl.col("horizon")).first())
    )
    slopes = ahead.group_by("target").agg(slope=slope)
    slope = pl.col("slope")
    inferred = (
        pl.when(slope.is_in([1.0, 7.0, 14.0])).then(slope).when(slope.is_between(28, 31)).then(0)
    )
    timed = timed.join(slopes, "target", "left", maintain_order="left")
    return timed.with_columns(pl.col("days").fill_null(inferred.cast(pl.Int64)))


def _values(
    source: Truth, series: pl.DataFrame, timed: pl.DataFrame, output_type: str
) -> pl.DataFrame:
    """Return a truth's values of these series, wherever they agree with the events' outcomes."""
    name = next((each for each in (*END_DATES, "date") if each in source.rows), None)
    if name is None:
        raise Invalid("the truth has no dates")
    dates = (
        respelt(source.rows.select(name).unique(), {name: ()})
        .unique()
        .with_columns(time=_date(name))
        .drop_nulls()
    )
    asked = series.join(dates, how="cross")
    on_grid = (pl.col("phase") == _PHASE).mean().over("series")
    # Values on other days too would be daily ones, where the target is a week's.
    asked = asked.filter(on_grid > 0.5, pl.col("phase") == _PHASE).with_row_index(EVENT)
    task_ids = asked.select(pl.col("^id .*$").name.map(lambda id: id.removeprefix("id ")), name)
    found, shared = join_truth(source, task_ids, output_type, set())
    found = asked.join(found, EVENT).select("series", "time", "days", OUTCOME, FILE, LINE)
    known = (
        timed.drop_nulls("outcome")
        .select("series", "time", "outcome")
        .join(found, ["series", "time"])
    )
    gap = (
        (pl.col(OUTCOME) - pl.col("outcome")).abs()
        / (pl.col(OUTCOME).abs() + pl.col("outcome").abs() + 1e-300)
        * 2
    )
    agrees = known.group_by("series").agg(agrees=gap.median() <= DISAGREEMENT)
    # With nothing to compare, it must at least tell each series from the others.
    is_sure = task_ids.select(shared).n_unique() == len(task_ids)
    return found.join(agrees, "series", "left").filter(pl.col("agrees").fill_null(is_sure))


def _date(column: str) -> pl.Expr:
    dates = pl.col(column).cast(pl.String).str.to_date("%Y-%m-%d", strict=False)
    return pl.when(dates.dt.year().is_between(1000, 9000)).then(dates)
