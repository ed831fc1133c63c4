"""Series against figures from elsewhere: M3, utilsforecast and FluSight. Also small hubs."""

import json
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest
from pytest import approx

from baserate import Client, score
from tests.cli.commands import against, baserate, new_id
from tests.servers import ADMIN_TOKEN

HERE = Path(__file__).parent
M3_FLAGS = ["--season", "season", "--tags", "period,domain"]


@pytest.fixture(scope="module")
def service(demo_server):
    with Client(demo_server.url, ADMIN_TOKEN) as client:
        yield client


@pytest.fixture(scope="module")
def m3(shared):
    folder = shared / "data/m3"
    expected = json.loads((folder / "expected.json").read_text())
    return folder / "forecasts.parquet", folder / "observations.parquet", expected


def check_m3(rows, expected):
    assert next(iter(rows)) == "THETA"
    published, computed = expected["published"]["all_series"], expected["computed_not_published"]
    for figures, tolerance in (
        (published, {"abs": published["tolerance"]}),
        (computed, {"rel": computed["relative_tolerance"]}),
    ):
        for method, own in figures["by_method"].items():
            row = rows[method] | {"mase": rows[method]["mean"]}
            assert {name: row[name] for name in own} == approx(own, **tolerance), method


def check_seasonal_naive(mase_of, expected):
    naive = expected["published"]["seasonal_naive"]
    found = {period: mase_of(period) for period in naive["mase_by_period"]}
    assert found == approx(naive["mase_by_period"], rel=naive["relative_tolerance"])


def test_m3_from_the_command_line(m3):
    forecasts, observations, expected = m3
    said = baserate("score", forecasts, "--observations", observations, *M3_FLAGS)
    check_m3(said.rows, expected)
    assert said.json["series"]["count"] == 3003


def test_m3_from_the_library(m3):
    frame, past = map(pl.read_parquet, m3[:2])
    check_m3({row["entrant"]: row for row in score(frame, observations=past)}, m3[2])
    boards = score(
        frame.select("unique_id", "ds", "y", "period", "THETA"), observations=past, by="period"
    )
    check_seasonal_naive(lambda period: boards[period]["naive-benchmark"]["mean"], m3[2])


def test_m3_from_a_service(m3, demo_server):
    (forecasts, observations, expected), admin, id = m3, against(demo_server), new_id()
    assert admin("import", id, observations, "--season", "season").status == 0
    assert admin("import", id, forecasts, *M3_FLAGS).status == 0
    check_m3(admin("leaderboard", id).rows, expected)

    def mase_of(period):
        return admin("leaderboard", id, "--tag", f"period:{period}").rows["naive-benchmark"]["mean"]

    check_seasonal_naive(mase_of, expected)


# The two CSV files hold three seeded random walks with a season, and statsforecast 2.1.1's
# `cross_validation(h=3, n_windows=3, step_size=2, level=[80, 95])` of them, rounded. Each figure is
# from utilsforecast 0.2.17's `losses`, with seasonality 4 and the values up to the cutoff as
# `train_df`, averaged over series and cutoffs. `smql` is `scaled_mqloss` at all five levels, and
# `tails` is the same at 0.025 and 0.975.
MODELS = ("AutoETS", "SeasonalNaive", "HistoricAverage")
UTILSFORECAST = {
    "mase": (0.7041545300130108, 0.8687935700790791, 1.7035502733037726),
    "msse": (0.5167678171184458, 0.7212639155643134, 2.922874994146037),
    "smape": (0.02882326032553871, 0.03295525091167185, 0.06454119045747073),
    "smql": (0.15034450616152104, 0.18088002265549039, 0.3552849906624742),
    "tails": (0.05175859842970679, 0.05869111183660936, 0.11386301264004373),
    "coverage_80": (0.8518518518518517, 0.8518518518518517, 0.6296296296296294),
    "coverage_95": (1.0, 1.0, 0.8888888888888888),
}


def statsforecast_board(**keywords):
    frame, past = (HERE / f"statsforecast-{name}.csv" for name in ("forecasts", "observations"))
    return score(frame, observations=past, season=4, **keywords)


@pytest.mark.parametrize(
    ("keywords", "field", "figure", "factor"),
    [
        # WIS is twice the mean quantile loss, and the interval score 4/α times that of its ends.
        ({}, "mean", "smql", 2),
        ({"rule": "interval", "interval_level": 0.95}, "mean", "tails", 4 / 0.05),
        ({"rule": "absolute_error"}, "mean", "mase", 1),
        ({}, "smape", "smape", 200),
        ({}, "coverage_80", "coverage_80", 1),
        ({}, "coverage_95", "coverage_95", 1),
    ],
)
def test_a_statsforecast_frame_agrees_with_utilsforecast(keywords, field, figure, factor):
    board = statsforecast_board(**keywords)
    expected = [factor * each for each in UTILSFORECAST[figure]]
    assert [board[model][field] for model in MODELS] == approx(expected, rel=1e-9)


def test_squared_error_is_utilsforecasts_msse():
    frame = pl.read_csv(HERE / "statsforecast-forecasts.csv")
    points, past = frame.drop("^.*-(lo|hi)-.*$"), HERE / "statsforecast-observations.csv"
    board = score(points, observations=past, season=4, rule="squared_error")
    assert [board[model]["mean"] for model in MODELS] == approx(UTILSFORECAST["msse"], rel=1e-9)


def test_the_naive_benchmark_is_statsforecasts_seasonal_naive():
    board = statsforecast_board()
    assert board["naive-benchmark"]["mean"] == approx(board["SeasonalNaive"]["mean"], rel=1e-4)


@pytest.fixture(scope="module")
def flusight(shared, demo_server, service):
    flags = ["--target", "wk inc flu hosp", "--where", "location:US"]
    flags += ["--exclude", "horizon:-1", "--exclude", "reference_date:2024-11-23"]
    return imported(shared / "data/flusight-2024-25", demo_server, service, *flags)


def test_flusight_is_an_unscaled_series(flusight):
    [series] = flusight.list_series()
    assert (series["id"], series["step"]) == ("wk inc flu hosp|US", "P1W")
    assert flusight.settings()["scaled"] is False
    board = flusight.leaderboard()
    assert not board.scaled and board.series["count"] == 1


@pytest.mark.parametrize("model", ["FluSight-ensemble", "FluSight-baseline", "UMass-flusion"])
def test_diagnostics_speak_after_a_season(flusight, model):
    assert flusight.diagnose(model).diagnosis != "too_few"


def test_the_ensemble_is_told_that_its_intervals_fell_short(flusight):
    found = flusight.diagnose("FluSight-ensemble")
    [held] = (each.coverage for each in found.intervals if each.level == 0.95)
    assert held < 0.8 and f"95% intervals held only {held:.0%}" in found.advice


def test_a_season_does_not_settle_the_ensemble_against_the_baseline(flusight):
    found = flusight.compare("FluSight-ensemble", "FluSight-baseline")
    assert (found.verdict, found.proven) == ("undecided", False)
    assert found.difference < 0 and found.p_value == approx(0.09, abs=0.02)


SATURDAYS = [date(2024, 10, 5) + timedelta(weeks=n) for n in range(24)]
# Each step is 2, so the scale is 2.
CASES = dict(zip(SATURDAYS, [10, 12] * 12, strict=True))
ROUNDS, PEAK = SATURDAYS[10:22], 30
TASK_IDS = ["reference_date", "target", "horizon", "location", "target_end_date"]


@pytest.fixture
def hub(tmp_path):
    """A hub whose oracle output begins with its rounds, and whose time series begins earlier."""
    tasks = [
        (day, "cases", h, "06", day + timedelta(weeks=h), CASES[day + timedelta(weeks=h)])
        for day in ROUNDS
        for h in (-1, 0, 1)
    ] + [(day, "peak", None, "06", None, PEAK) for day in ROUNDS]
    frame = pl.DataFrame(tasks, [*TASK_IDS, "oracle_value"], orient="row")
    (data := tmp_path / "target-data").mkdir()
    frame.drop("reference_date", "horizon").unique().write_csv(data / "oracle-output.csv")
    series = {"date": SATURDAYS, "target": "cases", "location": "06"}
    pl.DataFrame(series | {"observation": list(CASES.values())}).write_csv(data / "time-series.csv")
    for model, error in ("a", 1), ("b", 5 + pl.int_range(pl.len()) % 2):
        (folder := tmp_path / "model-output" / model).mkdir(parents=True)
        value = pl.col("oracle_value") + error
        own = frame.select(
            *TASK_IDS, output_type=pl.lit("median"), output_type_id=None, value=value
        )
        own.write_csv(folder / f"all-{model}.csv")
    return tmp_path


def imported(hub, server, service, *flags):
    said = against(server)("import-hub", id := new_id(), hub, *flags)
    assert said.status == 0, said.err
    return service.tournament(id)


def test_a_hubs_time_series_is_the_past(hub, demo_server, service):
    tournament = imported(hub, demo_server, service)
    assert [each["id"] for each in tournament.list_series()] == ["cases|06"]
    observed = {each["time"].date(): each["value"] for each in tournament.observations()}
    assert observed == CASES
    assert tournament.leaderboard(tag="target:cases")["a"]["mean"] == 1
    boards = tournament.leaderboard(tag="target:cases", by="horizon", scaled=True)
    # The origin is the week before horizon 0, whose value is 2 away there and right a week later.
    # At horizon −1 the origin's own value is the outcome, which the benchmark must not see.
    naive = {h: each["naive-benchmark"]["mean"] for h, each in boards.items()}
    assert naive == {"-1": 1, "0": 1, "1": 0}
    assert (boards["0"]["a"]["mean"], boards["0"].series["scaled_in_hindsight"]) == (0.5, 0)


def test_a_peak_is_one_observation(hub, demo_server, service):
    found = imported(hub, demo_server, service).compare("a", "b", tag="target:peak")
    assert (found.n, found.observations, found.verdict) == (len(ROUNDS), 1, "too_few")


def test_importing_over_a_hub_of_0_2_0_adds_no_twin(hub, demo_server, service):
    """That version stored plain events, clustered by round, and knew no series."""
    own = pl.read_csv(hub / "model-output/a/all-a.csv", infer_schema=False)
    old = own.with_columns(
        event=pl.concat_str(*TASK_IDS, "output_type", separator="|", ignore_nulls=True),
        outcome=pl.col("value").cast(int) - 1,
        closes_at=pl.min_horizontal("reference_date", "target_end_date"),
    ).drop("output_type_id")
    tournament = service.create_tournament(id := new_id())
    tags = ",".join([*TASK_IDS, "output_type"])
    tournament.import_table(
        old, as_entrant="a", tags=tags, cluster="reference_date", reference_class="target,location"
    )
    before = {each["id"] for each in tournament.events()}
    assert len(before) == len(old) and not tournament.list_series()

    receipt = against(demo_server)("import-hub", id, hub).json
    assert (receipt["events"], receipt["forecasts"]) == (0, len(old))
    assert {each["id"] for each in tournament.events()} == before
    assert tournament.settings()["scaled"] is False
    board = tournament.leaderboard(tag="target:cases")
    assert (board.series["count"], board["a"]["mean"], board["a"]["answered"]) == (1, 1, 36)
    assert tournament.compare("a", "b", tag="target:peak").observations == 1
