"""The examples on the reports, and `baserate diagnose`."""

import csv
import json
import re
from dataclasses import fields, is_dataclass

import pytest
from pytest import approx

from baserate.cli.main import run as baserate
from baserate.model.results import diagnostics, reports
from examples.calibrated_and_useless import study
from examples.stated_confidence import made_up_answers
from tests.api.calls import post
from tests.examples.test_recipes import run
from tests.servers import ROOT

# The population's resolution, Brier score and AUC.
KNOWN = {
    "knows-nothing": (0, 0.234237, 0.5),
    "knows-25": (0.005310, 0.228927, 0.587909),
    "knows-50": (0.021420, 0.212817, 0.677325),
    "knows-70": (0.042677, 0.191560, 0.751105),
    "knows-85": (0.064391, 0.169846, 0.808483),
    "honest": (0.092758, 0.141479, 0.868312),
}
RELIABILITY = {"hedged": 0.013025, "loud": 0.0085, "shouting": 0.017887}
DIAGNOSES = {
    "made-up-candid": "informed",
    "made-up-boastful": "mislabelled",
    "made-up-strong-but-flat": "uninformed",
    "made-up-bluffing": "misleading",
}
COLUMNS = ["--probability", "confidence", "--outcome", "correct"]


def test_the_world_is_reproduced(demo_server):
    with demo_server.client() as admin:
        found, repairs = study(admin, 20_000, seed=1)
    # Each tolerance is about three standard errors.
    for name, (resolution, brier, auc) in KNOWN.items():
        assert [found[name]["corp"]["dsc"], found[name]["mean"]] == approx(
            [resolution, brier], abs=0.005
        )
        assert found[name]["sharpness"] == approx(resolution, abs=0.002)
        assert found[name]["auc"] == approx(auc, abs=0.012)
    assert found["knows-25"]["deciles"][::9] == approx([0.2523, 0.5068], abs=0.004)
    assert found["honest"]["deciles"][::9] == approx([0.0079, 0.9286], abs=0.005)
    assert found["base-rate"]["mean"] == approx(found["honest"]["corp"]["unc"], rel=1e-14)
    for name, reliability in RELIABILITY.items():
        assert found[name]["auc"] == found["honest"]["auc"]
        assert found[name]["corp"]["dsc"] == approx(found["honest"]["corp"]["dsc"], rel=1e-12)
        assert found[name]["corp"]["mcb"] == approx(reliability, abs=0.003)
        assert (found[name]["diagnosis"], repairs[name]["advice"]) == ("mislabelled", "apply")
    assert repairs["honest"]["gain"] < 0


def test_the_worlds_tables_are_printed(demo_server):
    assert run(demo_server, "calibrated_and_useless.py", "300").count("\n| honest |") == 2


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    path = tmp_path_factory.mktemp("answers") / "answers.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["model", "question", "confidence", "correct"]])
        csv.writer(file).writerows(made_up_answers())
    return str(path)


def test_stated_confidences_are_checked(demo_server, answers):
    lines = run(demo_server, "stated_confidence.py", answers).splitlines()
    assert {line.split()[0]: line.split()[-1] for line in lines[1:5]} == DIAGNOSES
    assert run(demo_server, "stated_confidence.py").startswith("Made-up data")


@pytest.mark.parametrize("flags", [[], ["--event", "question", "--entrant", "model"]])
def test_diagnose_reports_on_each_group(answers, capsys, flags):
    assert baserate(["diagnose", answers, "--by", "model", *COLUMNS, *flags, "--format=csv"]) == 0
    table = csv.DictReader(capsys.readouterr().out.splitlines())
    assert {row["group"]: row["diagnosis"] for row in table} == DIAGNOSES


def test_diagnose_writes_the_apis_json(answers, capsys, client):
    assert baserate(["diagnose", answers, "--where", "model:made-up-candid", *COLUMNS]) == 0
    own = [row for row in made_up_answers() if row[0] == "made-up-candid"]
    body = {"forecasts": [{"probability": row[2]} for row in own], "outcomes": [r[3] for r in own]}
    expected = post(client, "/v1/diagnostics", body, 200)
    assert json.loads(capsys.readouterr().out) == {"entrant": "all"} | expected


def test_diagnose_advises_in_a_table_and_names_a_missing_column(answers, capsys):
    assert baserate(["diagnose", answers, "--by", "model", *COLUMNS, "--format", "table"]) == 0
    assert "made-up-boastful: These forecasts carry information but" in capsys.readouterr().out
    assert baserate(["diagnose", answers, "--by", "modle", *COLUMNS]) == 1
    assert '"model", "question"' in capsys.readouterr().err


def test_every_field_of_a_report_is_documented():
    page = "".join(
        (ROOT / "docs" / name).read_text() for name in ("reports.md", "series-reference.md")
    )
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    names = {
        field.name
        for module in (diagnostics, reports)
        for each in vars(module).values()
        if is_dataclass(each) and each.__module__ == module.__name__
        for field in fields(each)
    }
    assert names - words == set()
