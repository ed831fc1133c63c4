"""Ways to run `baserate`: in this process, which is quick, or as a process of its own."""

import io
import json
import os
import pty
import subprocess
import sys
import uuid
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import NamedTuple

from baserate.cli.main import run
from tests.servers import ADMIN_TOKEN, ROOT

BASERATE = [sys.executable, "-m", "baserate"]

# ann's Brier score is (0.04 + 0.16) / 2 = 0.1, and bob's (0.25 + 0.81) / 2 = 0.53.
WEATHER = """entrant,event,city,probability,outcome
ann,monday,Oslo,0.8,1
ann,tuesday,Rome,0.4,0
bob,monday,Oslo,0.5,1
bob,tuesday,Rome,0.9,0
"""


class Said(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def rows(self):
        return by_entrant(self.json)

    @property
    def error(self):
        """The one line of a failure."""
        assert self.status != 0 and not self.out
        assert self.err.startswith("error: ") and self.err.count("\n") == 1, self.err
        return self.err


def by_entrant(board):
    return {row["entrant"]: row for row in board["rows"]}


def baserate(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        status = run([str(each) for each in arguments])
    return Said(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def against(server, token=ADMIN_TOKEN):
    """Return `baserate`, aimed at a server."""
    return lambda *arguments: baserate(*arguments, "--url", server.url, "--token", token)


def new_id():
    return f"t-{uuid.uuid4().hex[:12]}"


def process(*arguments, stdin="", **settings):
    environment = os.environ | {f"BASERATE_{k.upper()}": str(v) for k, v in settings.items()}
    command = [*BASERATE, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=ROOT, env=environment, input=stdin, capture_output=True, text=True, timeout=90
    )
    return Said(done.returncode, done.stdout, done.stderr)


def in_terminal(*arguments, columns=80):
    """Return all that a command draws on a terminal."""
    screen, own = pty.openpty()
    environment = os.environ | {"COLUMNS": str(columns), "TERM": "xterm"}
    command, drawn = [*BASERATE, *map(str, arguments)], b""
    with subprocess.Popen(command, cwd=ROOT, env=environment, stdout=own, stderr=own):
        os.close(own)
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while chunk := os.read(screen, 65536):
                drawn += chunk
    os.close(screen)
    return drawn.decode()
