"""Small hubs, each read as `import-hub` reads it and then imported into a real service."""

import json

import polars as pl
import pytest
from pytest import approx

from tests.cli.commands import against, new_id

HEADER = "reference_date,target,location,target_end_date,output_type,output_type_id,value\n"
TASK = "2025-01-04,cases,06,2025-01-11"
A, B = "model-output/a/2025-01-04-a.csv", "model-output/b/2025-01-04-b.csv"
ORACLE, SERIES = "target-data/oracle-output.csv", "target-data/time-series.csv"
TASKS = "hub-config/tasks.json"


def rows(output_type, values, task=TASK):
    return "".join(f"{task},{output_type},{item},{value}\n" for item, value in values.items())


# Against 10, the pinball losses are 0.25 × 6 and 0.25 × 2, and WIS is twice their mean.
QUANTILES, WIS = rows("quantile", {0.25: 4, 0.75: 12}), 2
FILES = {A: HEADER + QUANTILES, ORACLE: "location,target_end_date,oracle_value\n06,2025-01-11,10\n"}


def tasks(target_type="ordinal", **categories):
    model_tasks = [
        {
            "task_ids": {"target": {"required": [target]}, "location": {"optional": ["06"]}},
            "output_type": {"pmf": {"output_type_id": {"required": names}}},
            "target_metadata": [{"target_keys": {"target": target}, "target_type": target_type}],
        }
        for target, names in categories.items()
    ]
    return json.dumps({"rounds": [{"model_tasks": model_tasks}]})


class Hub:
    def __init__(self, folder, server):
        self.folder, self.server, self.id = folder, server, new_id()

    def load(self, files, *flags):
        """Write the usual files with these over them, None removing one, and import the hub."""
        for name, content in (FILES | files).items():
            (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, pl.DataFrame):
                (content.write_ipc if path.suffix == ".arrow" else content.write_parquet)(path)
            elif content is not None:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return against(self.server)("import-hub", self.id, self.folder, *flags)

    def means(self, *flags):
        board = against(self.server)("leaderboard", self.id, *flags).rows
        return {name: row["mean"] for name, row in board.items() if not row["benchmark"]}

    def events(self):
        with self.server.client() as api:
            return api.get(f"/v1/tournaments/{self.id}/events").json()["items"]


@pytest.fixture
def hub(tmp_path, demo_server):
    return Hub(tmp_path, demo_server)


def test_task_ids_make_the_event(hub):
    assert hub.load({}).json["resolutions"] == 1
    [event] = hub.events()
    assert event["id"] == "2025-01-04|cases|06|2025-01-11|quantile"
    assert event["tags"].items() >= {"location": "06", "output_type": "quantile"}.items()
    assert (event["cluster"], event["reference_class"]) == ("2025-01-04", "cases|06")
    assert event["closes_at"] == "2025-01-04T00:00:00Z"
    assert hub.means() == approx({"a": WIS})


def test_every_way_to_write_a_forecast_is_one_event(hub):
    typed = pl.read_csv((HEADER + QUANTILES).encode(), try_parse_dates=True)
    midnight = typed.with_columns(
        pl.col(pl.Date).cast(pl.Datetime), pl.col(pl.Float64).cast(pl.Float32)
    )
    files = {
        TASKS: tasks(cases=["low", "high"]),
        B: typed.reverse()[:, ::-1].write_csv(quote_style="always", line_terminator="\r\n"),
        "model-output/c/1.parquet": typed,
        "model-output/d/1.arrow": midnight,
        "model-output/e/target=cases/1.parquet": typed.drop("target"),
        "model-output/f/1.csv": (HEADER.title() + "\n" + QUANTILES)
        .replace(",", ";")
        .encode("utf-16"),
        "model-output/g/1.csv": "\ufeff" + HEADER + QUANTILES + QUANTILES.rstrip(),
        "model-output/h/1.csv": HEADER + rows("quantile", {"0.250": 4}).rstrip(),
        "model-output/h/2.csv": HEADER + rows("quantile", {"7.5e-1": " 12"}),
        "model-output/h/3.csv": HEADER,
    }
    assert hub.load(files).json["events"] == 1
    assert hub.means() == approx(dict.fromkeys("abcdefgh", WIS))


def test_it_says_what_it_left_out(hub):
    other = rows("quantile", {0.25: 1, 0.75: 2}, TASK.replace("06", "US"))
    files = {
        A: FILES[A] + rows("cdf", {1: 0.5}) + other + rows("quantile", {0.5: "NA"}),
        B: HEADER.replace("\n", ",comment\n") + rows("mean", {"NA": "3,hello"}),
        "model-output/a/notes.txt": "hello",
        "model-output/README.md": "hello",
    }
    notes = " ".join(hub.load(files, "--where", "location:06").json["notes"])
    for words in ('2 rows whose location is "US"', '2 rows whose output_type is "cdf", "mean"'):
        assert words in notes
    assert all(
        words in notes for words in ("1 row with no value", 'from "b"', "notes.txt", "comment")
    )
    assert "README" not in notes


def test_each_week_adds_what_is_new(hub):
    assert hub.load({ORACLE: None}).json["resolutions"] == 0
    later = HEADER + QUANTILES.replace("01-11", "01-18").replace("01-04", "01-11")
    receipt = hub.load({"model-output/a/2025-01-11-a.csv": later}).json
    assert [receipt[name] for name in ("forecasts", "resolutions", "unchanged")] == [1, 1, 1]
    revised = {ORACLE: FILES[ORACLE].replace(",10", ",12")}
    error = hub.load(revised).error
    assert f"{ORACLE}, line 2" in error and "--reason" in error
    assert hub.load(revised, "--reason", "late reports").json["resolutions"] == 1
    error = hub.load(revised | {A: FILES[A].replace(",12", ",13")}).error
    assert f"{A}, line 2" in error and "--reason" in error


def test_the_latest_observation_wins(hub):
    series = (
        "as_of,date,location,observation\n2025-02-01,2025-01-11,6,10\n2025-01-15,2025-01-11,6,7\n"
    )
    hub.load({ORACLE: None, SERIES: series})
    assert hub.means() == approx({"a": WIS})


def test_namibia_is_a_location(hub):
    hub.load({name: text.replace("06,", "NA,") for name, text in FILES.items()})
    assert hub.events()[0]["tags"]["location"] == "NA" and hub.means() == approx({"a": WIS})


def test_the_round_may_be_in_the_files_name_alone(hub):
    hub.load({A: FILES[A].replace("reference_date,", "weight,").replace("2025-01-04", "heavy")})
    [event] = hub.events()
    assert (event["cluster"], event["tags"]["weight"], event["weight"]) == (
        "2025-01-04",
        "heavy",
        1,
    )


@pytest.mark.parametrize("extra", [1, 600])
def test_models_may_differ_in_their_levels(hub, extra):
    more = rows("quantile", {0.3 + at / 2000: 5 for at in range(extra)})
    files = {B: HEADER + more + QUANTILES, "model-output/c/1.csv": FILES[A]}
    assert "blank" not in " ".join(hub.load(files).json["notes"])
    assert hub.means() == approx(dict.fromkeys("abc", WIS))


@pytest.mark.parametrize("copies", [1, 300])
def test_samples_are_the_default_where_there_are_no_quantiles(hub, copies):
    samples = rows("sample", {f"0{at}": (8, 14)[at % 2] for at in range(2 * copies)})
    hub.load({A: HEADER + samples, B: HEADER + rows("sample", {"x": 7}) + rows("mean", {"": 1})})
    assert hub.means() == approx({"a": (2 + 4) / 2 - 6 / 4, "b": 3})


PMF = {
    A: HEADER + rows("pmf", {"high": 0.5, "low": 0.2, "mid": 0.3}),
    ORACLE: "location,output_type,output_type_id,oracle_value\n06,pmf,low,0\n06,pmf,high,1\n",
}
BY_NAME = {ORACLE: None, SERIES: "date,location,value\n2025-01-11,06,high\n"}


@pytest.mark.parametrize(
    ("files", "flags"),
    [
        ({TASKS: tasks(cases=["low", "mid", "high"])}, []),
        (BY_NAME, ["--categories", "low,mid,high"]),
    ],
)
def test_a_pmf_keeps_its_order(hub, files, flags):
    hub.load(PMF | files, *flags)
    assert hub.means("--rule", "rps") == approx({"a": 0.2**2 + 0.5**2})


def test_a_nominal_pmf_has_no_order(hub):
    hub.load(PMF | {TASKS: tasks("nominal", cases=["low", "mid", "high"])})
    assert not hub.events()[0]["ordered"] and hub.means() == approx({"a": 0.25 + 0.04 + 0.09})


TWO_TARGETS = {B: HEADER + QUANTILES.replace("cases", "deaths")}


def test_each_target_gets_its_own_truth(hub):
    hub.load(TWO_TARGETS | {ORACLE: "target,location,value\ncases,06,10\ndeaths,06,0\n"})
    assert [event["outcome"] for event in hub.events()] == [10, 0]


@pytest.mark.parametrize(
    ("files", "flags", "words"),
    [
        ({B: FILES[A].replace(",12", ",many")}, [], f'{B}, line 3: "many" is not'),
        ({B: FILES[A].replace(",12", ",inf")}, [], f"{B}, line 3"),
        ({B: FILES[A].replace("0.75", "75")}, [], f"{B}, line 3: the output_type_id"),
        ({B: HEADER + "\n" + QUANTILES.replace(",12", ",3")}, [], f"{B}, line 3"),
        ({B: FILES[A].replace(",12", "")}, [], f"{B}, line 3: has 6 fields"),
        ({B: FILES[A].replace(",12", ",1,200")}, [], f"{B}, line 3: has 8 fields"),
        ({B: FILES[A].replace("value", "count")}, [], f'{B}: there is no column "value"'),
        ({B: ""}, [], f"{B}: the file is empty"),
        ({"model-output/b/1.parquet": "PAR1"}, [], "b/1.parquet: the file is damaged"),
        (
            {"model-output/a/again.csv": FILES[A].replace(",12", ",13")},
            [],
            f"again.csv, line 3: gives another value than {A}, line 3",
        ),
        ({ORACLE: FILES[ORACLE] + "06,2025-01-11,11\n"}, [], f"{ORACLE}, line 3: gives another"),
        ({ORACLE: FILES[ORACLE].replace(",10", ",ten")}, [], f"{ORACLE}, line 2"),
        ({ORACLE: "state,value\n06,1\n"}, [], "has none of the task ids"),
        ({ORACLE: "location,count\n06,1\n"}, [], '"oracle_value", "observation", "value"'),
        ({ORACLE: None, "target-data/a.csv": "", "target-data/b.csv": ""}, [], "--truth: name"),
        ({TASKS: "{\n,"}, [], f"{TASKS}, line 2"),
        ({A: FILES[A].replace("target_end_date", "horizon")}, [], f"{ORACLE}: has dates"),
        ({TASKS: "[]"}, [], "schema"),
        (PMF | {TASKS: tasks(cases=["low", "high"])}, [], f"{A}, line 2"),
        (TWO_TARGETS, [], "--target: "),
        ({}, ["--target", "case"], '--target: no target is "case"; the hub has "cases"'),
        ({}, ["--where", "state:06"], '--where: there is no column "state"'),
        ({}, ["--exclude", "model_id:a"], "no forecast"),
        ({}, ["--output-type", "pmf"], "--output-type: no chosen forecast is of type pmf"),
        ({}, ["--truth", "none.csv"], "--truth: there is no file"),
        ({A: None}, [], "no CSV or Parquet"),
    ],
)
def test_an_error_names_the_hubs_own_place(hub, files, flags, words):
    assert words in hub.load(files, *flags).error


def test_bad_files_and_forecasts_can_be_skipped(hub):
    files = {
        B: FILES[A].replace(",12", ",many"),
        "model-output/c/1.csv": "",
        "model-output/d/1.csv": FILES[A].replace(",12", ",3"),
        "model-output/e/1.csv": FILES[A] + rows("quantile", {0.75: 13}),
    }
    skipped = hub.load(files, "--on-error", "skip").json["skipped"]
    assert sorted(each["location"].split("/")[1] for each in skipped) == ["b", "c", "d", "e"]
    assert hub.means() == approx({"a": WIS})
