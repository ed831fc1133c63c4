"""What the benchmark and the stand-in may know, and what a skip scores. Sums are done by hand."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from benchmarks.contests import Contest, only
from tests.api.calls import get, play, post, rows
from tests.api.seasons import day, ok


def stand_ins(admin, entrant="a", **query):
    items = get(admin, "/scores", entrant=entrant, **query)["items"]
    return [each["stand_in"] and next(iter(each["stand_in"].values())) for each in items]


def send(admin, header, *lines, **options):
    file = "\n".join([header, *(",".join(map(str, line)) for line in lines)])
    return ok(admin.post("/imports", content=file, params=options))


def resolve_in_turn(admin, outcomes, **fields):
    for at, outcome in enumerate(outcomes):
        post(admin, "/resolutions", {"event": f"e{at}", "outcome": outcome, **fields})


def test_live_events_learn_from_earlier_requests_and_never_from_their_own(tournament):
    play(tournament, [None] * 5, {"a": [0.5] * 5})
    resolve_in_turn(tournament, [1, 1, 1])
    post(tournament, "/resolutions", [{"event": name, "outcome": 0} for name in ("e3", "e4")])
    assert stand_ins(tournament) == approx([1 / 2, 2 / 3, 3 / 4, 4 / 5, 4 / 5])


def test_a_live_event_without_a_close_learns_only_while_entrants_could_forecast(tournament):
    opened = (datetime.now(UTC) - timedelta(days=2)).isoformat()
    play(tournament, [None] * 3, {"a": [0.5] * 3}, events=[{}, {"opens_at": opened}, {}])
    resolve_in_turn(tournament, [1, 1, 1])
    assert stand_ins(tournament) == approx([1 / 2, 1 / 2, 3 / 4])


def test_an_old_season_imported_later_changes_no_live_events_stand_in(tournament):
    play(tournament, [1], {"a": [0.5]})
    send(tournament, "entrant,event,probability,outcome,closes_at", ("a", "old", 0.5, 1, day(0)))
    assert stand_ins(tournament) == [0.5, 0.5]


@pytest.mark.parametrize(
    ("column", "days", "expected"),
    [
        # Events that close together, or come out together, do not see each other.
        ("closes_at", [1, 2, 2, 3], [1 / 2, 2 / 3, 2 / 3, 4 / 5]),
        ("resolved_at", [1, 2, 2, 3], [1 / 2, 2 / 3, 2 / 3, 4 / 5]),
        ("unread", [1, 2, 2, 3], [4 / 5] * 4),
    ],
)
def test_imported_events_learn_by_their_times(tournament, column, days, expected):
    lines = [("a", at, 0.5, 1, day(each)) for at, each in enumerate(days)]
    send(tournament, f"entrant,event,probability,outcome,{column}", *lines)
    assert stand_ins(tournament) == approx(expected)


def test_an_outcome_with_a_target_date_is_known_when_that_day_ends(tournament):
    dates = [(0, "2020-01-08"), (7, "2020-01-09"), (8, "2020-01-10")]
    lines = [("a", at, 5, 10 * at + 10, day(close), end) for at, (close, end) in enumerate(dates)]
    header = "entrant,event,value,outcome,closes_at,target_end_date"
    send(tournament, header, *lines, tags="target_end_date")
    assert stand_ins(tournament) == [None, None, 10]


def test_averaged_over_time_the_stand_in_knows_only_what_was_known_at_the_opening(server):
    with server.tournament(timing="time_averaged") as admin:
        windows = [(0, 2), (1, 9), (3, 9)]
        lines = [("a", at, 0.5, 1, day(a), day(b)) for at, (a, b) in enumerate(windows)]
        send(admin, "entrant,event,probability,outcome,opens_at,closes_at", *lines)
        assert stand_ins(admin) == approx([1 / 2, 1 / 2, 2 / 3])


def test_with_several_classes_the_benchmark_is_the_stand_in_once_that_has_a_past(tournament):
    lines = [
        ("a", at, 0.5, y, name, day(at))
        for at, (name, y) in enumerate(zip("xxxyy", "11010", strict=True))
    ]
    send(tournament, "entrant,event,probability,outcome,reference_class,closes_at", *lines)
    items = get(tournament, "/scores", entrant="base-rate")["items"]
    said = [each["forecast"]["probability"] for each in items]
    assert said == approx([3 / 5, 2 / 3, 3 / 4, 3 / 5, 2 / 3])


def test_many_small_sets_of_categories_give_no_hindsight(tournament):
    events = [{"categories": [f"{name}{at // 2}" for name in "abc"]} for at in range(6)]
    outcomes = [event["categories"][at % 2] for at, event in enumerate(events)]
    said = [{"answer": each, "confidence": 0.5} for each in outcomes]
    play(tournament, outcomes, {"a": said}, "categorical", events)
    assert rows(tournament)["base-rate"]["score"] == approx(2 / 3)


@pytest.mark.parametrize(
    ("outcomes", "said", "skip"),
    [
        # The others' errors are 1, 4 and 1,000. The last is not within ten times the median.
        ([10, 12], [11, 14, 1010], 4),
        ([10, 30], [11, 14, 1010], 20),
        # Another outcome that is just the same tells nothing, so saying 0 takes its place.
        ([10, 10], [11, 14, 1010], 10),
        # Alone, a forecast is its own median. It counts up to ten times the error of saying 0.
        ([10, 12], [1e30], 100),
        # Of two forecasts, the better is the lower median.
        ([10, 12], [13, 50], 3),
    ],
)
def test_a_skipped_number_with_no_past(tournament, outcomes, said, skip):
    forecasts = {f"p{at}": [{"point": each}] * 2 for at, each in enumerate(said)}
    play(tournament, outcomes, forecasts | {"a": [None, {"point": 0}]}, "numeric")
    skipped, _ = get(tournament, "/scores", entrant="a")["items"]
    assert (skipped["status"], skipped["score"], skipped["stand_in"]) == ("skipped", skip, None)
    assert rows(tournament)["a"]["difference"] is None


def test_in_a_file_with_no_times_one_empty_cell_among_mixed_units_costs_little():
    y = np.array([1e6, 2e6, 3e6, 10])
    contest = Contest("point", y, {"leader": only(y + 1, slice(3)), "second": y + 2})
    assert contest.rows()["leader"]["score"] == (3 * 1 + 3 * 2) / 4
    assert contest.rows("dated")["leader"]["score"] == (3 * 1 + 2e6 - 10) / 4


def test_the_cap_is_lifted_where_it_would_make_skipping_pay():
    y = np.array([1.0, 2, 3, 4])
    reports = {"ann": y + (y == 1), "bob": y + (y == 2), "lazy": only(y, 3)}
    # On each event somebody is exact, so the cap would be 0. The others' medians are 3, 3 and 2.
    assert Contest("point", y, reports).rows()["lazy"]["score"] == (2 + 1 + 1 + 0) / 4


def test_alone_in_its_class_a_skip_goes_by_the_other_numbers():
    y = np.array([990.0, 1000, 1010])
    contest = Contest(
        "point", y, {"a": only(y, slice(2)), "b": y + 1}, {"reference_class": list("xyz")}
    )
    assert contest.rows("dated")["a"]["score"] == 20 / 3


SAID = {"probability": [0.5], "probabilities": [0.2, 0.3, 0.5], "quantiles": [1, 2, 3, 4, 5]}
SAID |= {"samples": [1, 2], "point": [1]}


@settings(max_examples=60)
@given(
    st.sampled_from(list(SAID)),
    st.sampled_from(["untimed", "dated"]),
    st.sampled_from([4, 12, 130]),
    st.integers(0, 10**6),
)
def test_an_events_own_outcome_never_changes_the_stand_in_for_it(form, times, events, seed):
    random = np.random.default_rng(seed)
    choices = {"probability": 2, "probabilities": 3}.get(form, 10**9)
    y, at = random.integers(choices, size=events), random.integers(events)
    fields = {"reference_class": random.integers(2, size=events).astype(str)}
    fields |= {"cluster": random.integers(events, size=events)} if seed % 2 else {}
    query = {"rule": "squared_error"} if form == "point" and seed % 3 == 0 else {}
    changed = y.copy()
    changed[at] = (y[at] + random.integers(1, choices)) % choices
    tables = [
        Contest(form, each, {"a": np.tile(SAID[form], (events, 1))}, fields).scores(times, **query)
        for each in (y, changed)
    ]
    before, after = (table.benchmarks.stand_in.numbers(at).tolist() for table in tables)
    assert before == after
    if choices > 3:
        assert tables[1].benchmarks.base_rate.numbers(at).tolist() == before
