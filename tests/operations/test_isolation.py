"""The worst requests of one caller or tournament leave the rest of the service working."""

import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count

import pytest

from baserate.errors import Unavailable
from baserate.service.runtime.cache import Cache
from baserate.service.runtime.queue import Queue
from baserate.service.runtime.shares import Party, Shares, party
from benchmarks import awkward_shapes
from tests.operations.traffic import Submitters, open_tournament, season
from tests.servers import ADMIN_TOKEN, Server, wait_until

# Each takes seconds. With its own `to`, it shares no work with the others.
WORST = ["leaderboards?by=g&format=csv", "scores?format=csv", "history?points=1000"]


def ask(server, path, token):
    """Send a request whose reply is never read. Closing the socket abandons it."""
    caller = socket.create_connection(("127.0.0.1", server.port))
    header = f"Authorization: Bearer {token}\r\n" if token else ""
    caller.sendall(f"GET {path} HTTP/1.1\r\nHost: test\r\n{header}\r\n".encode())
    return caller


def answered(server, status):
    with server.client() as admin:
        pattern = rf'total{{.*/(?:leaderboards|scores|history)",status="{status}"}} (\S+)'
        return sum(map(float, re.findall(pattern, admin.get("/metrics").text)))


def test_others_are_served_beside_the_worst_requests_which_stop_when_abandoned(new_database):
    with Server(new_database()) as server:
        heavy, other = server.tournament(public=True), open_tournament(server, entrants=2)
        awkward_shapes.load(heavy, awkward_shapes.grid(20, 20_000, groups=20_000))
        heavy.get("/leaderboard").raise_for_status()
        other.post("/imports", content=season(3, 20)).raise_for_status()
        ends = (f"{year}-01-01T00:00:00Z" for year in count(3000))

        def check_others():
            fresh = {"to": next(ends)}
            assert other.get("/leaderboard", params=fresh).json()["events"] == 20
            assert other.get("/forecasts?format=csv").status_code == 200
            assert other.get(f"{server.url}/readyz").status_code == 200
            submitters.wait_for(2)

        with Submitters(other) as submitters:
            with ExitStack() as callers:
                for path in WORST:
                    for token in (None, ADMIN_TOKEN) * 4:
                        asked = f"/v1/tournaments/{heavy.id}/{path}&to={next(ends)}"
                        callers.enter_context(ask(server, asked, token))
                check_others()
                check_others()
            wait_until(lambda: answered(server, r"\d+") == 24, "the end of abandoned work", 20)
            check_others()
        assert not submitters.refusals
        assert answered(server, 499) >= 16
        assert answered(server, 500) == 0


def take(shares, stack, caller, tournament):
    token = party.set(Party(caller, tournament))
    try:
        return stack.enter_context(shares.ticket(lambda: None))
    finally:
        party.reset(token)


def test_slots_are_shared_by_caller_and_tournament():
    shares = Shares(3, 4, "busy")
    with ExitStack() as held:
        asked = [("ann", "cup"), ("ann", "cup"), ("bob", "cup"), ("cy", "cup"), ("cy", "cup")]
        assert [take(shares, held, *each).granted for each in asked] == [1, 0, 1, 0, 0]
        with pytest.raises(Unavailable):
            take(shares, held, "di", "cup")
        assert take(shares, held, "ann", "league").granted
        assert not take(shares, held, "di", "league").granted


def test_two_parties_leave_a_quarter_for_newcomers():
    shares = Shares(16, 100, "busy")
    with ExitStack() as held:
        tickets = [take(shares, held, name, name) for name in ["ann"] * 10 + ["bob"] * 10]
        assert sum(each.granted for each in tickets) == 12
        assert all(take(shares, held, name, name).granted for name in "wxyz")


def test_a_newcomer_waits_one_turn_and_not_for_a_backlog():
    shares, stacks = Shares(1, 100, "busy"), [ExitStack() for _ in range(5)]
    names = ["ann"] * 4 + ["bob"]
    tickets = [take(shares, stack, name, name) for stack, name in zip(stacks, names, strict=True)]
    stacks[0].close()
    stacks[1].close()
    assert [each.granted for each in tickets[2:]] == [False, False, True]


def test_a_shared_computation_does_not_wait_behind_its_leaders_backlog():
    queue, cache, asked = Queue(3, 10), Cache(100), threading.Event()

    def compute():
        asked.set()
        with queue.slot():
            return "board"

    def fetch(caller):
        party.set(Party(caller, "cup"))
        return cache.once("key", compute)

    with ThreadPoolExecutor() as pool, ExitStack() as backlog:
        token = party.set(Party("ann", "cup"))
        backlog.enter_context(queue.slot())
        party.reset(token)
        leader = pool.submit(fetch, "ann")
        asked.wait()
        assert pool.submit(fetch, "bob").result(20) == leader.result() == "board"
