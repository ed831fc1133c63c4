"""Published hub leaderboards, through `import-hub` and `leaderboard`."""

import json
import shutil

import polars as pl
import pytest
from pytest import approx

from tests.cli.commands import against, by_entrant, new_id

FLUSIGHT = {
    "wis": {
        "score": "wis_scaled_relative_skill",
        "mean": "wis",
        "coverage_50": "interval_coverage_50",
        "coverage_95": "interval_coverage_95",
        "answered": "n",
    },
    "absolute_error": {"score": "ae_median_scaled_relative_skill", "mean": "ae_median"},
}


def check(board, published, fields, tolerance):
    rows = {name: row for name, row in by_entrant(board).items() if not row["benchmark"]}
    assert rows.keys() == published.keys()
    for model, figures in published.items():
        expected = [float(figures[name]) for name in fields.values()]
        assert [float(rows[model][f]) for f in fields] == approx(expected, rel=tolerance), model


def test_flusight(shared, admin):
    hub, id = shared / "data/flusight-2024-25", new_id()
    expected = json.loads((hub / "expected.json").read_text())
    published, tolerance = expected["published"], expected["relative_tolerance"]
    load = ["import-hub", id, hub, "--target", "wk inc flu hosp", "--where", "location:US"]
    load += ["--exclude", "horizon:-1", "--exclude", "reference_date:2024-11-23"]
    assert admin(*load).json["forecasts"] == 4064

    board = ["leaderboard", id, "--reference", expected["baseline"]]
    for rule, fields in FLUSIGHT.items():
        check(admin(*board, "--rule", rule).json, published["by_model"], fields, tolerance)
        horizons = admin(*board, "--rule", rule, "--by", "horizon").json["items"]
        assert [each["group"] for each in horizons] == ["0", "1", "2", "3"]
        for each in horizons:
            models, horizon = published["by_model_and_horizon"].items(), each["group"]
            check(each, {m: own[horizon] for m, own in models if horizon in own}, fields, tolerance)

    revised = expected["computed_not_published"]
    load += ["--truth", revised["observations"]]
    assert "--reason" in admin(*load).error
    assert admin(*load, "--reason", "revised counts").json["forecasts"] == 0
    check(admin(*board).json, revised["by_model"], FLUSIGHT["wis"], tolerance)


def test_flusight_in_mid_season_has_no_hindsight(shared, admin, demo_server, tmp_path):
    hub = shared / "data/flusight-2024-25"
    truth = pl.read_csv(hub / "target-data/oracle-output.csv", infer_schema=False)
    files = (hub / "model-output/FluSight-ensemble").iterdir()
    rounds = sorted(file.name[:10] for file in files)[1:]

    def season(count):
        """Return the board, and what base-rate said, after so many rounds."""
        id, known = new_id(), tmp_path / "truth.csv"
        truth.filter(pl.col("target_end_date") <= rounds[count - 1]).write_csv(known)
        load = ["--target", "wk inc flu hosp", "--where", "location:US", "--exclude", "horizon:-1"]
        load += [flag for each in rounds[:count] for flag in ("--where", f"reference_date:{each}")]
        assert admin("import-hub", id, hub, *load, "--truth", known).json["forecasts"]
        with demo_server.client(path=f"/v1/tournaments/{id}") as client:
            said = client.get("/scores?entrant=base-rate").json()["items"]
        return admin("leaderboard", id).json, {each["event"]: each["forecast"] for each in said}

    _, whole = season(len(rounds))
    for count in (4, 8, 12):
        board, said = season(count)
        assert said.items() <= whole.items() and any(said.values())
        first, most = board["rows"][0], max(row["answered"] for row in board["rows"])
        assert board["ranking"] == "pairwise" and not first["benchmark"]
        assert first["answered"] >= most / 2


@pytest.fixture(scope="module")
def examples(shared, demo_server, tmp_path_factory):
    """The hubverse examples as a hub, with all output types in one tournament."""
    source, hub = shared / "data/hubverse-examples", tmp_path_factory.mktemp("examples")
    rows = pl.read_csv(source / "forecast_outputs.csv", infer_schema=False)
    for (model, date), own in rows.group_by("model_id", "reference_date"):
        (folder := hub / "model-output" / model).mkdir(parents=True, exist_ok=True)
        own.drop("model_id").write_csv(folder / f"{date}-{model}.csv")
    for name in ("target-data", "hub-config"):
        (hub / name).mkdir()
    shutil.copy(source / "forecast_oracle_output.csv", hub / "target-data/oracle-output.csv")
    categories = {"required": ["low", "moderate", "high", "very high"]}
    task = {"output_type": {"pmf": {"output_type_id": categories}}}
    (hub / "hub-config/tasks.json").write_text(json.dumps({"rounds": [{"model_tasks": [task]}]}))
    admin, id = against(demo_server), new_id()
    for output_type in ("quantile", "sample", "pmf", "median", "mean"):
        assert admin("import-hub", id, hub, "--output-type", output_type).json["forecasts"] == 48
    return id, json.loads((source / "expected.json").read_text())["published"]


@pytest.mark.parametrize(
    ("output_type", "flags", "digits", "fields"),
    [
        ("quantile", "wis", "seven", {"mean": "wis", "coverage_90": "interval_coverage_90"}),
        ("quantile", "wis", "three", {"dispersion": "dispersion"}),
        ("quantile", "wis --transform log1p", "three", {"mean": "wis_log1p"}),
        ("sample", "crps", "seven", {"mean": "crps"}),
        ("pmf", "rps", "three", {"mean": "rps"}),
        ("pmf", "log", "three", {"mean": "log_score"}),
        ("median", "absolute_error", "seven", {"mean": "ae_point"}),
        ("mean", "squared_error", "three", {"mean": "se_point"}),
    ],
)
def test_hubverse_examples(examples, admin, output_type, flags, digits, fields):
    id, published = examples[0], examples[1][f"{digits}_digits"]
    said = admin("leaderboard", id, "--tag", f"output_type:{output_type}", "--rule", *flags.split())
    check(said.json, published["by_model"], fields, published["relative_tolerance"])
