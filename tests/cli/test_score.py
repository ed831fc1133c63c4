"""`score`, and what all commands share: flags, output, help and errors."""

import csv
import math
import subprocess
import sys

import pytest
from pytest import approx

from baserate.cli.main import COMMANDS
from baserate.cli.messages import flag
from baserate.model.import_options import ImportOptions
from baserate.model.parameters import BoardParameters
from tests.cli.commands import BASERATE, WEATHER, baserate, by_entrant, in_terminal, process
from tests.servers import ROOT


def test_a_pipe_gets_json(weather):
    rows = baserate("score", weather).rows
    assert [rows[name]["score"] for name in ("ann", "base-rate", "bob")] == approx(
        [0.1, 0.25, 0.53]
    )


def test_flags_reach_the_reader_and_the_board(saved):
    file = saved("who,event,p,outcome\nann,a,80,yes\nann,b,40,no\nann,c,10,void\n")
    flags = ["--entrant", "who", "--probability", "p", "--percent", "--annul", "void"]
    said = baserate("score", file, *flags, "--rule", "log", "--include", "crowd")
    assert said.rows["ann"]["score"] == approx(-math.log(0.8 * 0.6) / 2)
    assert "crowd" in said.rows and said.json["left_out"]["annulled"] == 1


def test_by_takes_any_column_and_pages_each_board(weather):
    boards = baserate("score", weather, "--by", "city", "--limit", 1).json["items"]
    assert [board["group"] for board in boards] == ["Oslo", "Rome"]
    assert [by_entrant(board)["ann"]["mean"] for board in boards] == approx([0.04, 0.16])
    assert all("bob" not in by_entrant(board) for board in boards)


def test_infinity_in_each_format(saved):
    command = ["score", saved(WEATHER.replace("0.9", "1")), "--rule", "log"]
    assert baserate(*command).rows["bob"]["score"] == "Infinity"
    assert baserate(*command, "--infinity", "null").rows["bob"]["score"] is None
    last = list(csv.DictReader(baserate(*command, "--format", "csv").out.splitlines()))[-1]
    assert (last["entrant"], last["score"]) == ("bob", "Infinity")
    assert " inf " in baserate(*command, "--format", "table").out


def test_a_terminal_gets_a_bar_and_a_table_that_fits(saved):
    file = saved(WEATHER.replace("bob", "[bold]:smile:"), "[red]a\x1b[31m.csv")
    drawn = in_terminal("score", file, columns=50)
    table = drawn[drawn.index("rank ") :].split("\r\n\r\n")[0].splitlines()
    assert table[1].split()[:3] == ["1", "ann", "0.1000"]
    assert table[3].split()[:3] == ["3", "[bold]:smile:", "0.5300"]
    assert max(map(len, table)) <= 50
    assert "Scoring [red]a" in drawn and "a\x1b[31m" not in drawn


def test_skipped_rows_are_told_apart_from_the_result(saved):
    said = baserate("score", saved(WEATHER + "cy,monday,Oslo,1.5,1\n"), "--on-error", "skip")
    assert "cy" not in said.rows and "skipped: line 6" in said.err


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--rule", "best"], 2, "--rule: unknown rule"),
        (["--rule", "zero_one"], 2, "gamed"),
        (["--from", "2026"], 2, "--from: must be"),
        (["--limit", "0"], 2, "--limit"),
        (["--format", "xml"], 2, "--format"),
        (["--colour"], 2, "--colour"),
        (["--entrant", "who\x1b[2J"], 1, '--entrant: there is no column "who\\x1b[2J"'),
        (["--reference", "cy"], 1, "--reference: there is no entrant"),
        (["--by", "region"], 1, '--by: there is no column "region"'),
    ],
)
def test_a_bad_flag_is_one_line(weather, flags, status, words):
    said = baserate("score", weather, *flags)
    assert words in said.error and said.status == status


def test_a_bad_file_is_one_line(saved, tmp_path):
    assert "No such file" in baserate("score", tmp_path / "none.csv").error
    assert "directory" in baserate("score", tmp_path).error
    assert "empty" in baserate("score", saved("")).error
    error = baserate("score", saved(WEATHER.replace("0.8", "80"))).error
    assert "line 2" in error and "--percent" in error
    assert "--na #DIV/0!" in baserate("score", saved(WEATHER.replace("0.8", "#DIV/0!"))).error


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command):
    said = baserate(command, "--help")
    assert said.status == 0 and "Example:" in said.out and f"baserate {command}" in said.out


def test_every_parameter_is_a_flag():
    words = baserate("score", "--help").out.split()
    assert {*map(flag, [*ImportOptions.model_fields, *BoardParameters.model_fields])} <= {*words}


def test_score_reads_standard_input_and_loads_no_server():
    check = (
        "import sys; from baserate.cli.main import run; run(['score', '-']);"
        "assert not {'fastapi', 'sqlalchemy', 'httpx', 'scipy.stats'} & set(sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", check], input=WEATHER, cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0 and '"ann"' in done.stdout, done.stderr


@pytest.mark.parametrize("command", ["leaderboard", "submit", "resolve", "export", "import"])
def test_a_call_to_a_service_starts_without_the_large_libraries(command):
    check = (
        f"import sys; from baserate.cli.main import command_line; command_line([{command!r}]);"
        "from baserate import Client;"
        "print({'polars', 'scipy', 'fastapi', 'sqlalchemy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", check], cwd=ROOT) == b"set()\n"


def test_a_closed_pipe_is_quiet(weather):
    command = [*BASERATE, "score", weather, "--format", "table"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as own:
        own.stdout.close()
        assert own.stderr.read() == b""


def test_a_bad_limit_is_one_line(weather):
    assert "BASERATE_MAX_ROWS" in process("score", weather, max_rows="many").error


def test_only_a_proven_lead_is_called_clear(saved):
    def table(events):
        lines = [f"ann,{at},{0.9 if at % 2 else 0.1},{at % 2}\n" for at in range(events)]
        file = saved("entrant,event,probability,outcome\n" + "".join(lines))
        return baserate("score", file, "--format", "table").out

    assert "ahead so far" in table(14) and "clearly" not in table(14)
    assert "clearly better" in table(60)
