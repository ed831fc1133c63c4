"""docs/rules.md names everything that the code offers, and its examples give what it says."""

import json
import re
from pathlib import Path

import pytest

from baserate.scoring.distributions import FAMILIES
from baserate.scoring.rules import RULES

PAGE = (Path(__file__).parents[2] / "docs" / "rules.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```http\n(.*?)```", PAGE, re.DOTALL)
EXCHANGE = re.compile(r"(GET|POST) (\S+)\n\n(?:(.*)\n\n)?(\d{3})\n(.*)", re.DOTALL)


def assert_shows(actual, shown):
    """The page rounds to four decimals, and may leave out an object's fields."""
    if isinstance(shown, dict):
        for key, value in shown.items():
            assert_shows(actual[key], value)
    elif isinstance(shown, list):
        for pair in zip(actual, shown, strict=True):
            assert_shows(*pair)
    else:
        assert actual == pytest.approx(shown, abs=5e-5)


def cells(name):
    row = re.search(rf"^\| `{name}` \|(.*)\|$", PAGE, re.MULTILINE)
    assert row, f"no table has a row for {name}"
    return [cell.strip() for cell in row[1].split("|")]


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_gives_what_the_page_shows(client, example):
    method, path, body, status, shown = EXCHANGE.fullmatch(example).groups()
    reply = client.request(method, path, json=body and json.loads(body))
    assert reply.status_code == int(status), reply.text
    assert_shows(reply.json(), json.loads(shown))


@pytest.mark.parametrize("name", RULES)
def test_each_rule_has_a_true_row_a_section_and_an_example(name):
    rule, (range_, strict, ranks) = RULES[name], cells(name)
    assert range_ == rule.range
    assert (strict == "yes") == rule.strictly_proper
    assert ranks.startswith("yes") == (rule.gamed_by is None)
    section = PAGE.partition(f"\n### `{name}`\n")[2].partition("\n#")[0]
    assert section
    assert name == "overall" or f'"rules": ["{name}"]' in section


@pytest.mark.parametrize("name", FAMILIES)
def test_each_family_has_its_parameters(name):
    family = FAMILIES[name]
    marked = [f"**{each}**" if each in family.positive else each for each in family.parameters]
    assert cells(name)[0] == ", ".join(marked)
