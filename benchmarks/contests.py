"""A made-up contest of any kind, scored as a file or played live on a server."""

import io
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from baserate.evaluation.boards.leaderboard import board
from baserate.evaluation.scores.table import score_table
from baserate.evaluation.selection.season import Season
from baserate.files.upload import read_upload
from baserate.intake.offline import snapshot_of
from baserate.model.import_options import ImportOptions
from baserate.model.parameters import BoardParameters

LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9)
START, HOUR = np.datetime64("2020-01-01T00:00", "us"), np.timedelta64(3_600_000_000, "us")
# A file with no times; one in which an event closes every hour; and two live seasons, whose
# outcomes come one at a time, or all in one request.
FILES, LIVE = ("untimed", "dated"), ("live", "at once")


@dataclass
class Contest:
    """`reports` has a matrix for each entrant, with a row for each event. NaN is a skip.

    `form` is `probability`, `probabilities`, `quantiles`, `samples` or `point`. Categories are
    named by their positions. `settings` has a value for each event, by field.
    """

    form: str
    outcome: np.ndarray
    reports: dict
    settings: dict = field(default_factory=dict)
    levels: tuple = LEVELS

    def __post_init__(self):
        size = len(self.outcome)
        self.reports = {name: np.reshape(each, (size, -1)) for name, each in self.reports.items()}
        width = next(iter(self.reports.values())).shape[1]
        self.items = [
            str(each) for each in (self.levels if self.form == "quantiles" else range(width))
        ]
        if self.form == "probabilities":
            self.outcome = np.asarray(self.outcome).astype(int).astype(str)

    def table(self, times="untimed"):
        """Return it as a file's table, and the options that read that."""
        events = pl.DataFrame(
            {"event": np.arange(len(self.outcome)), "outcome": self.outcome, **self.settings}
        )
        if times == "dated":
            closes = pl.Series(START + HOUR * np.arange(len(events)))
            events = events.with_columns(closes_at=closes.dt.replace_time_zone("UTC"))
        columns = [f"x{at}" for at in range(len(self.items))]
        numbers = np.vstack(list(self.reports.values())).astype(float)
        table = events[np.tile(np.arange(len(events)), len(self.reports))].with_columns(
            *pl.DataFrame(numbers, columns, orient="row"),
            entrant=np.repeat(list(self.reports), len(events)),
        )
        named = ",".join(f"{item}:{at}" for item, at in zip(self.items, columns, strict=True))
        options = {
            "probability": {"probability": "x0"},
            "probabilities": {"category_columns": named},
            "quantiles": {"level_columns": named},
            "samples": {"sample_columns": ",".join(columns)},
            "point": {"value": "x0"},
        }
        return table.filter(~np.isnan(numbers[:, 0])), options[self.form]

    def scores(self, times="untimed", **query):
        parameters = BoardParameters(**query)
        return score_table(Season.of(imported(*self.table(times)), parameters), parameters)

    def rows(self, times="untimed", server=None, **query):
        """Return its board's rows by entrant. Live `times` need a server."""
        if times in FILES:
            return rows_of(imported(*self.table(times)), **query)
        with server.tournament() as admin:
            self.play(admin, at_once=times == "at once")
            found = admin.get("/leaderboard", params=query).raise_for_status().json()
        return {row["entrant"]: row for row in found["rows"]}

    def play(self, admin, *, at_once):
        def post(path, body):
            admin.post(path, json=body).raise_for_status()

        shape = {
            "probability": {"kind": "binary"},
            "probabilities": {"kind": "categorical", "categories": self.items},
            "quantiles": {"kind": "numeric", "levels": self.levels},
        }.get(self.form, {"kind": "numeric"})
        events = pl.DataFrame({"id": np.arange(len(self.outcome)).astype(str), **self.settings})
        post("/events", [shape | event for event in events.to_dicts()])
        for name, report in self.reports.items():
            post("/entrants", {"id": name})
            given = np.flatnonzero(~np.isnan(report[:, 0]))
            forms = [
                {"event": str(at), self.form: self._posted(report[at].tolist())} for at in given
            ]
            post("/forecasts", [{"entrant": name, **form} for form in forms])
        outcomes = [{"event": str(at), "outcome": y} for at, y in enumerate(self.outcome.tolist())]
        for some in [outcomes] if at_once else outcomes:
            post("/resolutions", some)

    def _posted(self, numbers):
        if self.form in ("probabilities", "quantiles"):
            return dict(zip(self.items, numbers, strict=True))
        return numbers if self.form == "samples" else numbers[0]


def imported(table, options=(), timing="last"):
    """Return a table as `baserate score` reads it."""
    file, options = io.BytesIO(), ImportOptions(**dict(options))
    table.write_parquet(file)
    return snapshot_of(read_upload(file.getvalue(), options), "contest", options, timing)[0]


def rows_of(snapshot, **query):
    parameters = BoardParameters(**query)
    return {row["entrant"]: row for row in board(Season.of(snapshot, parameters), parameters).rows}


def only(report, answered):
    """Skip every event but those that `answered` picks."""
    kept = np.full(np.shape(report), np.nan)
    kept[answered] = report[answered]
    return kept
