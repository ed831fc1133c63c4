"""The rate limit: whose allowance a request comes out of, and how fast it refills."""

import pytest

from baserate.api.rate_limit import BURST_SECONDS, Allowances
from tests.servers import Server, bearer

RATE = 2
BURST = RATE * BURST_SECONDS


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('rate')}/limited.db"
    with Server(url, rate_limit=RATE) as running:
        admin = running.tournament(id="t", public=True)
        made = [admin.post("/tokens", json={"role": "reader"}) for _ in range(3)]
        running.tokens = [reply.json()["token"] for reply in made]
        yield running


@pytest.fixture
def ask(limited):
    """Ask through a proxy, for a caller at some address."""
    with limited.client(token=None) as client:
        yield lambda address, token=None, path="/v1/tournaments/t": client.get(
            path, headers={"X-Forwarded-For": address} | (bearer(token) if token else {})
        )


def until_refused(ask):
    """Return the statuses before the first 429, and that reply."""
    statuses = []
    for turn in range(200):
        reply = ask(turn)
        if reply.status_code == 429:
            return statuses, reply
        statuses.append(reply.status_code)
    raise AssertionError("200 requests were let through")


def test_a_token_gets_a_burst_and_then_a_429_that_names_the_limit(limited, ask):
    statuses, refusal = until_refused(lambda turn: ask(f"192.0.2.{turn}", limited.tokens[0]))
    assert statuses[:BURST] == [200] * BURST
    assert "BASERATE_RATE_LIMIT" in refusal.json()["detail"]
    assert refusal.headers["Retry-After"] == "1"
    assert ask("192.0.2.1", limited.tokens[1]).status_code == 200


def test_made_up_tokens_share_an_allowance_and_shut_out_nobody_else(limited, ask):
    statuses, _ = until_refused(lambda turn: ask("198.51.100.1", f"made-up-{turn}"))
    assert set(statuses) == {401}
    assert ask("198.51.100.1", limited.tokens[2]).status_code == 200, "at its very first use"
    assert ask("198.51.100.2").status_code == 200
    assert {ask("198.51.100.1", path="/healthz").status_code for _ in range(3 * BURST)} == {200}


def test_the_addresses_of_one_ipv6_subscriber_share_an_allowance(ask):
    statuses, _ = until_refused(lambda turn: ask(f"2001:db8::{turn:x}"))
    assert set(statuses) == {200}
    assert ask("2001:db8:0:1::1").status_code == 200


def test_an_allowance_refills_at_the_rate_and_up_to_the_burst():
    allowances = Allowances(rate=2)

    def allowed(now):
        return sum(not allowances.spend("a", now) for _ in range(100))

    assert [allowed(now) for now in (0, 0.25, 0.5, 2, 1000)] == [10, 0, 1, 3, 10]
    assert allowances.spend("a", 1000.125) == 0.375


def test_a_rate_too_slow_for_a_burst_still_lets_one_through():
    allowances = Allowances(rate=0.1)
    assert [allowances.spend("a", now) for now in (0, 4, 10)] == [0, 6, 0]


def test_only_the_most_recent_callers_are_kept():
    allowances = Allowances(rate=2, most=10)
    for number in range(1000):
        allowances.spend(f"passing-{number}", 0)
        wait = allowances.spend("insistent", 0)
    assert len(allowances.full_at) == 10
    assert wait > 0
