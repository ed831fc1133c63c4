"""Handing out a limited number of slots, so that no one caller or tournament holds them all."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple

from baserate.errors import Unavailable


class Party(NamedTuple):
    """Whom a request is for. `caller` is a token, or else an address."""

    caller: str
    tournament: str | None


# Set once a request's caller is known. Until then, only the total of slots applies.
party: ContextVar[Party | None] = ContextVar("party", default=None)
# For each shared computation that this request leads, the parties that wait for it.
followers: ContextVar[tuple[set[Party], ...]] = ContextVar("followers", default=())


def parties() -> set[Party]:
    """Return everyone who waits for this request's work."""
    own = party.get()
    return {own}.union(*followers.get()) if own else set()


@dataclass(eq=False)
class Ticket:
    """A request for a slot. `accounts` are what it counts against."""

    accounts: list[Hashable]
    wake: Callable[[], None]
    granted: bool = False


class Shares:
    """Those who wait take turns by party, within these shares:

    - one caller, and one tournament, may each hold three quarters;
    - one party may hold half;
    - the last quarter is for parties that hold none.

    The places to wait are shared by the first rule alone.
    """

    def __init__(self, slots: int, places: int, busy: str) -> None:
        self.busy = busy
        most_slots, most_places = max(1, 3 * slots // 4), max(1, 3 * places // 4)
        # In the order of a ticket's accounts.
        self._slots = [slots, most_slots, most_slots, max(1, slots // 2)]
        self._places = [places, most_places, most_places, most_places]
        self._holding, self._waiting = dict[Hashable, int](), dict[Hashable, int]()
        self._line: list[Ticket] = []
        self._lock = threading.Lock()

    @contextmanager
    def ticket(self, wake: Callable[[], None]) -> Iterator[Ticket]:
        """Ask for a slot, for the length of the block. `wake` is called if it is granted later."""
        ticket = Ticket(_accounts(party.get()), wake)
        with self._lock:
            if self._is_free(ticket.accounts):
                self._grant(ticket)
            elif _fits(ticket.accounts, self._waiting, self._places):
                self._line.append(ticket)
                _count(ticket, self._waiting, 1)
            else:
                raise Unavailable(self.busy)
        try:
            yield ticket
        finally:
            with self._lock:
                if ticket.granted:
                    _count(ticket, self._holding, -1)
                    self._call_next()
                else:
                    self._leave_line(ticket)

    def lend(self, ticket: Ticket, lender: Party) -> None:
        """Grant a waiting ticket out of another party's share, if that has room."""
        with self._lock:
            if not ticket.granted and self._is_free(accounts := _accounts(lender)):
                self._leave_line(ticket)
                ticket.accounts = accounts
                self._grant(ticket)

    def _is_free(self, accounts: list[Hashable]) -> bool:
        total, holding = self._slots[0], self._holding
        holds_one = len(accounts) > 1 and accounts[-1] in holding
        if holds_one and holding["all"] >= total - total // 4:
            return False
        return _fits(accounts, holding, self._slots)

    def _grant(self, ticket: Ticket) -> None:
        ticket.granted = True
        _count(ticket, self._holding, 1)

    def _leave_line(self, ticket: Ticket) -> None:
        self._line.remove(ticket)
        _count(ticket, self._waiting, -1)

    def _call_next(self) -> None:
        while ticket := next((each for each in self._line if self._is_free(each.accounts)), None):
            self._take_turn(ticket)

    def _take_turn(self, ticket: Ticket) -> None:
        """Grant a waiting ticket, and send its party's others to the back of the line."""
        self._leave_line(ticket)
        self._grant(ticket)
        ticket.wake()
        self._line.sort(key=lambda each: each.accounts == ticket.accounts)


def _accounts(asking: Party | None) -> list[Hashable]:
    if asking is None:
        return ["all"]
    # Work on no tournament counts as a tournament of the caller's own.
    tournament = ("tournament", asking.tournament or (asking.caller,))
    return ["all", ("caller", asking.caller), tournament, ("both", *asking)]


def _fits(accounts: list[Hashable], counts: dict[Hashable, int], limits: list[int]) -> bool:
    return all(counts.get(each, 0) < most for each, most in zip(accounts, limits, strict=False))


def _count(ticket: Ticket, counts: dict[Hashable, int], change: int) -> None:
    for account in ticket.accounts:
        if count := counts.pop(account, 0) + change:
            counts[account] = count
