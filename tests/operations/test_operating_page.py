"""The operator's page and the container's files agree with the code."""

import re

import pytest

from baserate.model.limits import Limits
from baserate.settings import Settings
from tests.servers import ROOT

PAGE = (ROOT / "docs/operating.md").read_text()
FIELDS = {
    prefix + name.upper(): field
    for prefix, model in (("BASERATE_", Settings), ("BASERATE_MAX_", Limits))
    for name, field in model.model_fields.items()
}


@pytest.mark.parametrize("name", FIELDS)
def test_every_setting_and_limit_has_a_row_with_its_default(name):
    [given] = re.findall(rf"^\| `{name}` \| (.*?) \|", PAGE, re.MULTILINE)
    default = FIELDS[name].default
    if isinstance(default, int | float):
        assert given.split()[0] == f"{default:,}"
    elif default:
        assert given == f"`{default if isinstance(default, str) else ','.join(default)}`"


@pytest.mark.parametrize("file", ["docs/operating.md", "docker-compose.yml", "Dockerfile"])
def test_every_setting_that_is_named_exists(file):
    named = set(re.findall(r"BASERATE_[A-Z_]+", (ROOT / file).read_text()))
    assert named
    assert named <= {*FIELDS, "BASERATE_URL", "BASERATE_TOKEN"}


def test_the_compose_file_has_no_default_secret():
    text = (ROOT / "docker-compose.yml").read_text()
    secrets = re.findall(r"^ +\w*(?:PASSWORD|TOKEN): (.*)", text, re.MULTILINE)
    assert len(secrets) == 3
    assert all(re.fullmatch(r"\$\{\w+:\?.*\}", value) for value in secrets)
