"""The rate limit: an allowance for each real token, and one for each address for all the rest."""

import ipaddress
import time
from collections import OrderedDict
from contextlib import suppress

from baserate.api.pools import Pool
from baserate.errors import Unauthenticated
from baserate.service.runtime.access import Caller, digest, identify, is_admin
from baserate.service.runtime.context import Service

BURST_SECONDS = 5
CALLERS_KEPT = 50_000
LOOKUPS_AT_ONCE = 4


class Allowances:
    """Token buckets for the most recent callers, each kept as the time when it is full again."""

    def __init__(self, rate: float, most: int = CALLERS_KEPT) -> None:
        self._cost, self._most = 1 / rate, most
        self._credit = max(BURST_SECONDS - self._cost, 0)
        self.full_at: OrderedDict[str, float] = OrderedDict()

    def spend(self, caller: str, now: float) -> float:
        """Count a request and return 0, or return the seconds until one is allowed."""
        full_at = max(self.full_at.pop(caller, now), now)
        wait = max(full_at - now - self._credit, 0)
        self.full_at[caller] = full_at if wait else full_at + self._cost
        if len(self.full_at) > self._most:
            self.full_at.popitem(last=False)
        return wait


class RateLimit:
    """Lives on one worker's event loop, and so needs no lock."""

    def __init__(self, service: Service, rate: float) -> None:
        self.rate, self._service = rate, service
        self._tokens, self._addresses = Allowances(rate), Allowances(rate)
        self._lookups = Pool(LOOKUPS_AT_ONCE)

    async def wait(self, token: str | None, address: str) -> float:
        """Count a request and return 0, or return the seconds that its caller must wait.

        A new token is looked up even when its address has nothing left, or made-up tokens would
        shut out the real ones behind the same proxy.
        """
        if token:
            held = digest(token)
            if held in self._tokens.full_at or await self._is_real(Caller(token)):
                return self._tokens.spend(held, time.monotonic())
        return self._addresses.spend(network(address), time.monotonic())

    async def _is_real(self, caller: Caller) -> bool:
        if is_admin(self._service, caller):
            return True
        with suppress(Unauthenticated):
            await self._lookups.run(lambda: identify(self._service, caller))
            return True
        return False


def network(address: str) -> str:
    """One subscriber holds a whole /64 of IPv6 addresses."""
    if ":" in address:
        with suppress(ValueError):
            parsed = ipaddress.IPv6Address(address)
            return str(parsed.ipv4_mapped or parsed.packed[:8].hex())
    return address
