import csv
import re
import subprocess
import sys
from typing import get_args

import pytest

from baserate.api.roles import TOURNAMENT
from baserate.api.routers import ROUTERS
from baserate.api.routes.boards import BoardQuery
from baserate.errors import Code
from baserate.evaluation.ranking.methods import RANKINGS
from baserate.model.requests import NewEvent
from baserate.model.results.board import Row
from tests.servers import ADMIN_TOKEN, ROOT, Server

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_the_readme_leads_to_a_leaderboard(tmp_path):
    script = re.search(r"```sh\n(API=.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    with Server(f"sqlite:///{tmp_path}/baserate.db", admin_token="") as server:
        script = script.replace("http://127.0.0.1:8000", server.url)
        output = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, text=True)
    table = csv.DictReader(output[output.rindex("}\n") + 2 :].splitlines())
    scores = {row["entrant"]: float(row["score"]) for row in table}
    assert scores == pytest.approx({"team-a": (0.2**2 + 0.1**2) / 2, "base-rate": 0.25})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if page.name not in readme] == []


def test_every_route_and_event_field_is_documented():
    page = (ROOT / "docs" / "api.md").read_text()
    paths = {route.path_format for router in ROUTERS for route in router.routes}
    names = [path.removeprefix(TOURNAMENT) for path in paths if path.startswith("/v1")]
    assert [name for name in (*names, *NewEvent.model_fields) if f"{name}`" not in page] == []


def test_every_ranking_parameter_and_row_field_is_documented():
    page = (ROOT / "docs" / "ranking.md").read_text()
    parameters = [field.alias or name for name, field in BoardQuery.model_fields.items()]
    names = [*RANKINGS, *parameters, *Row.__annotations__]
    assert [name for name in names if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", ["README.md", "docs/library.md", "docs/series.md"])
def test_the_python_examples_run(page, demo_server, tmp_path):
    code = "".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S))
    service = {"BASERATE_URL": demo_server.url, "BASERATE_TOKEN": ADMIN_TOKEN}
    output = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=service, text=True
    )
    assert "base-rate" in output


def test_every_error_code_is_documented():
    page = (ROOT / "docs" / "api.md").read_text()
    assert [code for code in get_args(Code) if f"`{code}`" not in page] == []
