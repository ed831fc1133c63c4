"""No result depends on the order of a file's rows."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from baserate.errors import Invalid
from baserate.evaluation.boards.history import history
from baserate.evaluation.boards.leaderboard import board
from baserate.evaluation.reports.comparison import comparison
from baserate.evaluation.reports.diagnostics.report import diagnostics
from baserate.evaluation.reports.recalibration import recalibration
from baserate.evaluation.scores.table import score_table
from baserate.evaluation.selection.season import Season
from baserate.model.output import as_json
from baserate.model.parameters import BoardParameters
from benchmarks.contests import Contest, imported, only, rows_of

RANKINGS = ["base_rate", "pairwise", "peer", "adjusted", "answered"]


def drawn(random, form, events):
    """Forecasts are rounded, so that many tie."""

    def report():
        if form == "probability":
            return random.integers(1, 10, events) / 10
        if form == "probabilities":
            return random.permuted(np.tile([0.2, 0.3, 0.5], (events, 1)), axis=1)
        return np.sort(random.integers(9, size=(events, 1 if form == "point" else 5)))

    reports = {name: only(report(), random.random(events) < 0.8) for name in "abcd"}
    y = random.integers({"probability": 2, "probabilities": 3}.get(form, 9), size=events)
    fields = {
        "weight": random.integers(1, 4, events),
        "cluster": random.integers(events, size=events),
        "reference_class": random.integers(2, size=events),
    }
    return Contest(form, y, reports, {n: v for n, v in fields.items() if random.random() < 0.4})


def nearly(text):
    """Sums in another order differ in their last bits."""
    return pytest.approx(float(text), abs=1e-9)


def results(table, options, ranking):
    """Return all that can be asked of a table."""
    parameters = BoardParameters(ranking=ranking, include=["crowd"])
    season = Season.of(imported(table, options), parameters)
    scores = score_table(season, parameters)
    try:
        lagged = comparison(scores, "a", "b", lags=2)
    except Invalid as refusal:
        lagged = refusal.detail
    moments = history(season, parameters, 3)
    found = [
        board(season, parameters),
        comparison(scores, "a", "b"),
        lagged,
        diagnostics(scores.record("a")),
        recalibration(scores.record("a")),
        [(row.entrant, row.score, row.rank) for row in moments],
    ]
    return as_json(found)


@settings(max_examples=25)
@given(
    st.sampled_from(["probability", "probabilities", "quantiles", "samples", "point"]),
    st.sampled_from(["untimed", "dated"]),
    st.sampled_from(RANKINGS),
    st.sampled_from([15, 60, 600]),
    st.integers(0, 10**6),
)
def test_shuffled_rows_give_the_same_results(form, times, ranking, events, seed):
    table, options = drawn(np.random.default_rng(seed), form, events).table(times)
    shuffled = table.sample(fraction=1, shuffle=True, seed=seed)
    expected = json.loads(results(table, options, ranking), parse_float=nearly)
    assert json.loads(results(shuffled, options, ranking)) == expected


def test_numbering_the_rows_does_not_change_a_diagnosis():
    """`baserate diagnose` numbers them unasked, where a file has no column of events."""
    random = np.random.default_rng(0)
    table = pl.DataFrame(
        {"probability": random.random(80).round(1), "outcome": random.random(80) < 0.5}
    )

    def diagnosed(rows):
        snapshot = imported(rows, {"as_entrant": "a", "event": "@row"})
        return diagnostics(
            score_table(Season.of(snapshot, BoardParameters()), BoardParameters()).record("a")
        )

    assert diagnosed(table) == diagnosed(table.reverse())


def test_forecasts_at_one_time_have_an_order_only_if_asked():
    table = pl.DataFrame({"probability": [0.1, 0.9]}).with_columns(
        entrant=pl.lit("a"), event=pl.lit("q"), made_at=pl.lit("2020-01-01"), outcome=1
    )
    with pytest.raises(Invalid, match=r"row 2.*row 1.*repeats=last"):
        imported(table)
    assert rows_of(imported(table, {"repeats": "last"}))["a"]["score"] == pytest.approx(0.01)


def test_equally_common_sets_of_levels():
    rows = {"entrant": list("aabb"), "level": [0.25, 0.75, 0.1, 0.9], "value": [1, 2, 1, 2]}
    table = pl.DataFrame(rows).with_columns(event=pl.lit("q"), outcome=1)
    for each in (table, table.reverse()):
        assert imported(each).events.one(0).levels == (0.1, 0.9)


def test_two_equal_groups_that_never_met_are_both_unranked():
    said = {"a": [0.9, None], "b": [0.8, None], "c": [None, 0.7], "d": [None, 0.6]}
    contest = Contest("probability", [1, 1], {n: np.array(p, float) for n, p in said.items()})
    assert [contest.rows(ranking="pairwise")[name]["rank"] for name in said] == [None] * 4
