"""What every benchmark needs: a server, a stopwatch, peak memory, and one way to report."""

import argparse
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.servers import ADMIN_TOKEN, ROOT, Postgres, Server

# A child's peak memory starts at its parent's, so a small process of its own starts each one.
LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024]), file=sys.stderr)
"""


class Result(NamedTuple):
    """`ours` and `theirs` are seconds. The target is for `theirs / ours`."""

    work: str
    ours: float
    peer: str
    theirs: float
    target: float


class Ran(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: bytes


def python(*arguments, environment=os.environ):
    """Run Python to its end, and return what that cost and what it wrote."""
    command = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, arguments)]
    # Without compiled modules, either side would mostly be timed compiling its libraries.
    environment = environment | {"PYTHONDONTWRITEBYTECODE": ""}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return Ran(*json.loads(done.stderr.splitlines()[-1]), done.stdout)


def baserate(server, *arguments):
    """Run a command as the admin of this server."""
    service = {"BASERATE_URL": server.url, "BASERATE_TOKEN": ADMIN_TOKEN}
    return python("-m", "baserate", *arguments, environment=server.environment | service)


def timed(work):
    """Return how long `work()` took, and its result."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def best_of(work, repeats=5):
    """Return the shortest of several timings, and that run's result."""
    return min((timed(work) for _ in range(repeats)), key=lambda run: run[0])


@contextmanager
def database(kind="sqlite"):
    """Yield the URL of a new, empty database."""
    if kind == "postgresql":
        with Postgres() as cluster:
            yield cluster.new_database()
    else:
        with tempfile.TemporaryDirectory() as folder:
            yield f"sqlite:///{folder}/benchmark.db"


@contextmanager
def serving(kind="sqlite", *arguments, **settings):
    with database(kind) as url, Server(url, *arguments, **settings) as server:
        yield server


def megabytes(server, measure="VmRSS"):
    """Return a server's memory now, or its peak with `VmHWM`. It needs Linux."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split(f"{measure}:")[1].split()[0]) / 1024


def with_allowance(ratio, theirs):
    """Return the target that allows a small request 0.3 ms more than `ratio`, for the framework."""
    return theirs / (theirs / ratio + 0.0003)


def report(results):
    """Print results as a Markdown table."""
    print("| work | ours | beside | theirs | ratio | target |\n|---|---|---|---|---|---|")
    for work, ours, peer, theirs, target in results:
        missed = "" if theirs / ours >= target else " **missed**"
        print(
            f"| {work} | {_duration(ours)} | {peer} | {_duration(theirs)} "
            f"| {theirs / ours:.3g}× | {target:.3g}×{missed} |",
            flush=True,
        )


def seed_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: new")
    return parser


def main(run):
    """Run one benchmark from the command line."""
    seed = seed_parser(run.__doc__).parse_args().seed
    print(f"Seed {seed}\n")
    report(run(seed))


def _duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
