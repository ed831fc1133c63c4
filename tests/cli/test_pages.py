"""The pages on the command line and on hubs say what the commands do."""

import re
import shlex

import pytest
from typer.main import get_command

from baserate.cli.main import COMMANDS, command_line
from baserate.cli.messages import flag
from baserate.model.hub_options import HubOptions
from tests.cli.commands import baserate
from tests.servers import ROOT

COMMAND_LINE, HUBS = ((ROOT / f"docs/{name}.md").read_text() for name in ("command-line", "hubs"))


def test_every_command_and_hub_flag_is_documented():
    assert [name for name in COMMANDS if not re.search(rf"\| `{name}[ `]", COMMAND_LINE)] == []
    assert [name for name in HubOptions.model_fields if f"| `{flag(name)}" not in HUBS] == []


@pytest.mark.parametrize("page", [COMMAND_LINE, HUBS], ids=["command-line", "hubs"])
def test_the_examples_parse(page):
    commands = get_command(command_line()).commands
    for line in re.findall(r"^baserate (.*)", page.replace("\\\n", ""), re.M):
        name, *arguments = shlex.split(line)
        commands[name].make_context(name, arguments)


def test_the_table_is_as_shown(saved):
    file = saved(re.search(r"```csv\n(.*?)```", COMMAND_LINE, re.S)[1])
    shown = re.search(r"\$ baserate score weather.csv\n(.*?)```", COMMAND_LINE, re.S)[1]
    assert baserate("score", file, "--format", "table").out == shown
