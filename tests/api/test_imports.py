"""Importing over HTTP: the documented examples, revisions, rights, and published figures."""

import json
import re
from pathlib import Path

import polars as pl
import pytest

from baserate.model.import_options import ImportOptions
from tests.api.calls import play, post, refusal
from tests.files.reading import parquet, workbook
from tests.servers import bearer

PAGE = (Path(__file__).parents[2] / "docs" / "importing.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```example\n(.*?)\n```", PAGE, re.DOTALL)
BINARY = "entrant,event,probability,outcome\nann,rain,0.7,1\nbob,rain,0.4,1\nann,snow,0.1,0\n"
COUNTS = ("entrants", "events", "forecasts", "resolutions", "unchanged")


def send(tournament, data, status=201, headers=None, **options):
    data = data.read_bytes() if isinstance(data, Path) else data
    reply = tournament.post("/imports", content=data, params=options, headers=headers)
    assert reply.status_code == status, reply.text
    return reply.json()


def counts(receipt):
    return tuple(receipt[name] for name in COUNTS)


def board(tournament, **parameters):
    reply = tournament.get("/leaderboard", params=parameters)
    assert reply.status_code == 200, reply.text
    return {row["entrant"]: row for row in reply.json()["rows"]}


def means(tournament, **parameters):
    rows = board(tournament, **parameters)
    return {name: float(row["mean"]) for name, row in rows.items() if not row["benchmark"]}


def stored(tournament):
    names = ("entrants", "events", "forecasts", "resolutions")
    return [tournament.get(f"/{name}").json()["items"] for name in names]


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_a_documented_example_gives_the_scores_shown(tournament, example):
    *exchanges, result = example.split("\n\n")
    for request, data in zip(exchanges[::2], exchanges[1::2], strict=True):
        reply = tournament.post(request.removeprefix("POST "), content=data)
        assert reply.status_code == 201, reply.text
    rule, scores = result.split(": ")
    shown = {name: float(score) for name, score in map(str.split, scores.split(", "))}
    assert means(tournament, rule=rule) == pytest.approx(shown)


def test_every_option_is_documented():
    rows = " ".join(re.findall(r"^\| (`.*?) \|", PAGE, re.MULTILINE))
    assert [name for name in ImportOptions.model_fields if f"`{name}`" not in rows] == []


def test_the_same_forecasts_in_any_format_are_unchanged(tournament):
    assert counts(send(tournament, BINARY)) == (2, 2, 3, 2, 0)
    frame = pl.read_csv(BINARY.encode())
    for data in (
        BINARY.replace(",", ";").replace(".", ",").encode("utf-16"),
        frame.write_ndjson(),
        parquet(frame),
        workbook(A=[frame.columns, *frame.rows()]),
    ):
        receipt = send(tournament, data, headers={"Content-Type": "application/json"})
        assert counts(receipt) == (0, 0, 0, 0, 5)


def test_a_dry_run_counts_and_stores_nothing(tournament):
    before = stored(tournament)
    assert counts(send(tournament, BINARY, dry_run=True)) == (2, 2, 3, 2, 0)
    assert stored(tournament) == before


@pytest.mark.parametrize(
    ("row", "location", "cause"),
    [
        ("cy,hail,70,1", 'line 5, column "probability"', "percent"),
        ("cy,hail,NaN,1", 'line 5, column "probability"', "not a number"),
        ("cy,hail,0.5,2", 'line 5, column "outcome"', "binary event"),
        ("ann,rain,0.6,1", "line 5", "line 2"),
        ("base-rate,rain,0.6,1", 'line 5, column "entrant"', "base-rate"),
        ("cy,hail", "line 5", "2 fields"),
    ],
)
def test_a_refused_file_leaves_nothing_behind(tournament, row, location, cause):
    before = stored(tournament)
    (error,) = send(tournament, BINARY + row, 422)["errors"]
    assert error["location"].startswith(location)
    assert cause in error["message"]
    assert stored(tournament) == before


def test_bad_rows_can_be_skipped(tournament):
    receipt = send(tournament, BINARY + "cy,rain,x,1\ndi,rain,7,1\n", on_error="skip")
    assert counts(receipt) == (2, 2, 3, 2, 0)
    assert [problem["location"][:6] for problem in receipt["skipped"]] == ["line 5", "line 6"]


def test_a_mistyped_parameter_is_refused(tournament):
    assert send(tournament, BINARY, 422, probabilty="p")["errors"][0]["location"] == "probabilty"


def test_revising_needs_a_reason(tournament):
    send(tournament, BINARY)
    for revised in "event,outcome\nrain,no\n", "entrant,event,probability\nbob,rain,0.5\n":
        before = stored(tournament)
        assert "reason" in send(tournament, revised, 409)["detail"]
        assert stored(tournament) == before
        send(tournament, revised, reason="a typing error")
    assert means(tournament) == pytest.approx({"ann": (0.49 + 0.01) / 2, "bob": 0.25})


def test_an_entrants_file_is_a_live_submission(tournament):
    send(tournament, "event\nrain\nsnow\n", kind="binary")
    ann = bearer(tournament.post("/entrants", json={"id": "ann"}).json()["token"])
    before = stored(tournament)
    for data, status, options in [
        ("entrant,event,probability\nann,rain,0.7\nbob,snow,0.1\n", 422, {}),
        ("event,probability\nrain,0.7\nhail,0.1\n", 422, {}),
        ("event,probability\nrain,0.7\n", 403, {"as_entrant": "bob"}),
        ("event,probability,outcome\nrain,0.7,1\n", 403, {}),
        ("event,probability,made_at\nrain,0.7,2020-01-01\n", 403, {}),
    ]:
        send(tournament, data, status, ann, **options)
    assert stored(tournament) == before

    own = "event,probability\nrain,0.7\nsnow,0.1\n"
    assert counts(send(tournament, own, headers=ann)) == (0, 0, 2, 0, 0)
    send(tournament, "event,outcome\nrain,1\nsnow,0\n")
    send(tournament, "event,probability\nrain,1\n", 409, ann)
    assert means(tournament) == pytest.approx({"ann": 0.05})


@pytest.fixture
def on_sqlite(demo_server):
    """A tournament on SQLite alone, for the large files."""
    with demo_server.tournament() as admin:
        yield admin


def dataset(shared, name):
    folder = shared / "data" / name
    return folder, json.loads((folder / "expected.json").read_text())


def test_nfl_games(tournament, shared):
    folder, expected = dataset(shared, "fivethirtyeight-sports")
    expected = expected["computed_not_published"]["nfl_games.csv"]["elo"]["without_ties"]
    options = {"event": "date,team1,team2", "probability": "elo_prob1", "outcome": "result1"}
    send(tournament, folder / "nfl_games.csv", as_entrant="elo", annul="0.5", **options)
    rows = board(tournament)
    wanted = {"answered": 16_494, "mean": expected["brier"], "auc": expected["auc"]}
    wanted |= expected["corp_brier"]
    assert {name: rows["elo"][name] for name in wanted} == pytest.approx(wanted, rel=1e-9)
    assert rows["base-rate"]["mean"] == pytest.approx(wanted["unc"], rel=1e-9)
    assert rows["base-rate"]["auc"] == 0.5


@pytest.mark.parametrize("name", ["world_cup_matches_men.csv", "world_cup_matches_women.csv"])
def test_world_cup(on_sqlite, shared, name):
    folder, expected = dataset(shared, "fivethirtyeight-sports")
    expected = expected["computed_not_published"][name]["FiveThirtyEight"]
    send(
        on_sqlite,
        folder / name,
        as_entrant="538",
        event="date,team1,team2",
        category_columns="win:prob1,tie:probtie,loss:prob2",
        outcome_columns="win:prob1_outcome,tie:probtie_outcome,loss:prob2_outcome",
        categories="win,tie,loss",
    )
    for rule, figure in ("brier", "brier_multiclass"), ("log", "log_score"), ("rps", "rps"):
        assert means(on_sqlite, rule=rule)["538"] == pytest.approx(expected[figure], rel=1e-9)


EUROPE = {
    "entrant": "model",
    "event": "location,target_type,target_end_date,horizon",
    "value": "predicted",
    "outcome": "observed",
}


def test_european_quantiles(on_sqlite, shared):
    folder, expected = dataset(shared, "euro-covid-quantiles")
    expected = expected["published"]["example_quantile.csv"]["by_model_and_target_type"]
    receipt = send(on_sqlite, folder / "example_quantile.csv", level="quantile_level", **EUROPE)
    assert (receipt["entrants"], receipt["forecasts"]) == (4, 887)
    fields = {name: name for name in ("dispersion", "overprediction", "underprediction")} | {
        "mean": "wis",
        "score": "wis_scaled_relative_skill",
        "coverage_50": "interval_coverage_50",
        "coverage_90": "interval_coverage_90",
    }
    for model, targets in expected["models"].items():
        for target, figures in targets.items():
            query = {"ranking": "pairwise", "reference": expected["baseline"]}
            row = board(on_sqlite, tag=f"target_type:{target}", **query)[model]
            for field, figure in fields.items():
                assert row[field] == pytest.approx(figures[figure], rel=1e-6), (model, field)


def test_european_samples(on_sqlite, shared):
    folder, expected = dataset(shared, "euro-covid-quantiles")
    name = "example_sample_continuous.parquet"
    assert send(on_sqlite, folder / name, sample="sample_id", **EUROPE)["forecasts"] == 887
    for model, targets in expected["published"][name]["by_model_and_target_type"]["models"].items():
        for target, figures in targets.items():
            crps = means(on_sqlite, tag=f"target_type:{target}")[model]
            assert crps == pytest.approx(figures["crps"], rel=1e-6)


def import_hubverse(tournament, folder, output_type, truth=None, **options):
    where = [f"output_type:{output_type}"]
    tasks = {"event": "reference_date,location,horizon", "tags": "target_end_date"}
    forecasts = folder / "forecast_outputs.csv"
    send(tournament, forecasts, entrant="model_id", where=where, **tasks, **options)
    truth = truth or {"outcome": "oracle_value", "where": where}
    outcomes = folder / "forecast_oracle_output.csv"
    assert (
        send(tournament, outcomes, match="location,target_end_date", **truth)["resolutions"] == 16
    )


@pytest.mark.parametrize(
    ("output_type", "options", "rule", "figure"),
    [
        ("quantile", {"level": "output_type_id"}, "wis", "wis"),
        ("sample", {"sample": "output_type_id"}, "crps", "crps"),
        ("median", {}, "absolute_error", "ae_point"),
    ],
)
def test_hubverse_numbers(on_sqlite, shared, output_type, options, rule, figure):
    folder, expected = dataset(shared, "hubverse-examples")
    import_hubverse(on_sqlite, folder, output_type, **options)
    models = expected["published"]["seven_digits"]["by_model"]
    published = {model: figures[figure] for model, figures in models.items()}
    assert means(on_sqlite, rule=rule) == pytest.approx(published, rel=1e-6)


def test_hubverse_categories(on_sqlite, shared):
    folder, expected = dataset(shared, "hubverse-examples")
    truth = {"outcome": "output_type_id", "where": ["output_type:pmf", "oracle_value:1"]}
    categories = "low,moderate,high,very high"
    import_hubverse(
        on_sqlite, folder, "pmf", truth, category="output_type_id", categories=categories
    )
    models = expected["published"]["three_digits"]["by_model"]
    for rule, figure in ("rps", "rps"), ("log", "log_score"):
        published = {model: float(figures[figure]) for model, figures in models.items()}
        assert means(on_sqlite, rule=rule) == pytest.approx(published, rel=0.005)


def import_replications(tournament, folder, name, **options):
    """Return the receipt, and pandas's reading of the file joined to its outcomes."""
    import pandas as pd

    studies = folder / "All Study Data.csv"
    receipt = send(
        tournament, folder / name, entrant="forecaster_id", event="finding_id", **options
    )
    assert send(tournament, studies, match="finding_id", outcome="replicated")["resolutions"] == 103
    rows = pd.read_csv(folder / name, dtype={"forecaster_id": str})
    return receipt, rows.merge(pd.read_csv(studies), on="finding_id")


def test_replication_survey(on_sqlite, shared):
    folder, _ = dataset(shared, "replication-markets")
    options = {"probability": "response", "on_error": "skip"}
    receipt, rows = import_replications(on_sqlite, folder, "All Survey Data.csv", **options)
    # Several people are recorded as "NA", so that entrant's answers conflict.
    assert 0 < len(receipt["skipped"]) <= 96
    brier = ((rows.response - rows.replicated) ** 2).groupby(rows.forecaster_id).mean()
    named = {name: mean for name, mean in means(on_sqlite, limit=1000).items() if name != "NA"}
    assert named == pytest.approx(brier.to_dict())


def test_replication_trades(on_sqlite, shared):
    folder, _ = dataset(shared, "replication-markets")
    options = {"probability": "price", "made_at": "time_stamp", "repeats": "last"}
    receipt, rows = import_replications(on_sqlite, folder, "All Market Data.csv", **options)
    assert receipt["entrants"] == 347
    last = rows.drop_duplicates(["finding_id", "forecaster_id"], keep="last")
    brier = ((last.price - last.replicated) ** 2).groupby(last.forecaster_id).mean()
    assert means(on_sqlite, limit=1000) == pytest.approx(brier.to_dict())


def test_replication_markets_final_prices(on_sqlite, shared):
    folder, expected = dataset(shared, "replication-markets")
    expected = expected["computed_not_published"]["final_market_price"]
    options = {
        "event": "finding_id",
        "probability": "price",
        "made_at": "time_stamp",
        "repeats": "last",
    }
    send(on_sqlite, folder / "All Study Data.csv", event="finding_id", outcome="replicated")
    send(on_sqlite, folder / "All Market Data.csv", as_entrant="market", **options)
    row = board(on_sqlite)["market"]
    assert (row["mean"], row["auc"]) == pytest.approx(
        (expected["brier"], expected["auc"]), rel=1e-9
    )
    assert row["accuracy"] == pytest.approx(75 / 103)


def test_a_row_that_cannot_replace_a_live_forecast_is_noted(tournament):
    play(tournament, [1, 0], {"ann": [0.5, None], "bob": [None, 0.5]})
    file = "entrant,event,probability\nann,e0,0.9\nbob,e0,0.9\n"
    (note,) = send(tournament, file, reason="they came by post")["notes"]
    assert "timed ones: 1." in note and "made_at" in note
    assert board(tournament)["ann"]["mean"] == 0.25


def test_settings_in_an_entrants_file_are_noted_as_left_out(tournament):
    post(tournament, "/events", {"id": "rain", "kind": "binary"})
    headers = bearer(post(tournament, "/entrants", {"id": "ann"})["token"])
    (note,) = send(tournament, "event,probability,weight\nrain,0.9,5\n", headers=headers)["notes"]
    assert note.startswith("Left out weight")
    assert tournament.get("/events/rain").json()["weight"] == 1


def test_a_file_names_the_stored_ids_that_it_spells_more_tidily(tournament):
    entrant, event = "Zu\u0308rich", "rain "
    post(tournament, "/entrants", {"id": entrant})
    post(tournament, "/events", {"id": event, "kind": "binary"})
    receipt = send(tournament, f"entrant,event,probability,outcome\n{entrant},{event},0.9,1\n")
    assert [receipt[name] for name in ("entrants", "events", "resolutions")] == [0, 0, 1]
    assert board(tournament)[entrant]["mean"] == pytest.approx(0.01)


def test_a_listed_withdrawal_is_not_read_as_a_blank(server, tournament):
    play(tournament, [None], {"ann": [0.9]})
    post(tournament, "/forecasts", {"event": "e0", "entrant": "ann", "withdraw": True})
    with server.tournament() as other:
        reply = other.post("/imports", content=tournament.get("/forecasts?format=csv").content)
    location, message = refusal(reply, 422)
    assert location == 'line 3, column "withdraw"' and "export" in message


def test_a_file_cannot_choose_between_ids_that_differ_only_in_padding(tournament):
    post(tournament, "/events", {"id": "q", "kind": "binary"})
    tokens = [post(tournament, "/entrants", {"id": name})["token"] for name in ("bob ", " bob")]
    file = "entrant,event,probability\nbob,q,0.9\n"
    location, message = refusal(tournament.post("/imports", content=file), 409)
    assert location == "entrant" and "'bob '" in message and "' bob'" in message
    assert send(tournament, file, headers=bearer(tokens[0]))["forecasts"] == 1
    assert [each["entrant"] for each in tournament.get("/forecasts").json()["items"]] == ["bob "]
