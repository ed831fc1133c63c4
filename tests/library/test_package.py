"""What importing the package does, and what it offers."""

import ast
import re
import subprocess
import sys
from collections import Counter

import pytest

import baserate
from baserate.library import keywords
from baserate.model.hub_options import HubOptions
from baserate.model.import_options import ImportOptions
from baserate.model.parameters import BoardParameters, RowRange, Scope
from tests.cli.commands import WEATHER
from tests.servers import ROOT

SERVER = "{'fastapi', 'starlette', 'uvicorn', 'httpx', 'sqlalchemy', 'psycopg', 'alembic'}"


def python(code, folder):
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True, env={})


def test_importing_loads_and_changes_nothing(tmp_path):
    (tmp_path / "app.py").write_text("raise SystemExit('a file of the user')")
    code = f"""
import gc, logging, os, sys, threading, warnings
state = lambda: (dict(os.environ), gc.isenabled(), threading.active_count(),
    warnings.filters[:], logging.root.handlers[:])
before = state()
import baserate
print(state() == before, ({SERVER} | {{'numpy', 'polars', 'pandas'}}) & set(sys.modules))
"""
    assert python(code, tmp_path) == "True set()\n"


@pytest.mark.parametrize(
    ("absent", "data"),
    [("pandas", "'weather.csv'"), ("pyarrow", "__import__('pandas').read_csv('weather.csv')")],
)
def test_scoring_needs_no_server_and_no_optional_library(tmp_path, absent, data):
    (tmp_path / "weather.csv").write_text(WEATHER)
    code = f"""
import sys
sys.modules[{absent!r}] = None
import baserate
board = baserate.score({data})
print(round(board.to_polars()['score'][0], 9), '<table' in board._repr_html_(), end=' ')
print({SERVER} & set(sys.modules))
"""
    assert python(code, tmp_path) == "0.1 True set()\n"


@pytest.mark.parametrize(
    ("typed", "models"),
    [
        (keywords.ScoreKeywords, [ImportOptions, BoardParameters, RowRange]),
        (keywords.ReportKeywords, [ImportOptions, Scope]),
        (keywords.HubKeywords, [HubOptions]),
    ],
)
def test_every_option_is_a_typed_keyword(typed, models):
    assert set(typed.__annotations__) == {name for model in models for name in model.model_fields}


def test_every_public_name_is_in_the_manual():
    page = (ROOT / "docs" / "library.md").read_text()
    methods = [
        name
        for kind in (baserate.Client, baserate.TournamentClient)
        for name in dir(kind)
        if name[0] != "_"
    ]
    names = [*baserate.__all__, *baserate.rules.__all__, *methods]
    assert [name for name in names if not re.search(rf"`(\w+\.)?{name}\b", page)] == []


def test_no_type_name_is_defined_twice():
    names = Counter(
        node.name if isinstance(node, ast.ClassDef) else getattr(node.targets[0], "id", "")
        for path in (ROOT / "app").rglob("*.py")
        for node in ast.parse(path.read_text()).body
        if isinstance(node, ast.ClassDef | ast.Assign)
    )
    assert [name for name in names if names[name] > 1 and re.match("[A-Z][a-z]", name)] == []
