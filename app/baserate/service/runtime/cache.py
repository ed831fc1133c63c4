"""A cache with a budget of memory, whose concurrent callers share one computation."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, TypeVar, cast

from baserate import stopping
from baserate.service.runtime.shares import Party, followers, parties

T = TypeVar("T")


class _Computation(Future[T]):
    def __init__(self) -> None:
        super().__init__()
        self.followers: set[Party] = set()


class Cache:
    """Keeps the most recently used values within a budget of bytes, and always the newest."""

    def __init__(self, budget: int) -> None:
        self._budget, self._used = budget, 0
        self._values: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._running: dict[Hashable, _Computation[Any]] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if key not in self._values:
                return None
            self._values.move_to_end(key)
            return self._values[key][0]

    def put(self, key: Hashable, value: object, size: int) -> None:
        with self._lock:
            self._used += size - self._values.pop(key, (None, 0))[1]
            self._values[key] = value, size
            while self._used > self._budget and len(self._values) > 1:
                self._used -= self._values.popitem(last=False)[1][1]

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute a value, or wait for the thread that is computing the same one.

        If that thread's caller goes away, one of those that waited for it starts again.
        """
        while True:
            mine = _Computation[T]()
            with self._lock:
                running = self._running.setdefault(key, mine)
            if running is mine:
                return self._compute(key, compute, mine)
            while not wait([running], stopping.POLL_SECONDS).done:
                stopping.check()
                running.followers |= parties()
            with suppress(stopping.Abandoned):
                return cast(T, running.result())

    def _compute(self, key: Hashable, compute: Callable[[], T], shared: _Computation[T]) -> T:
        leading = followers.set((*followers.get(), shared.followers))
        try:
            try:
                value = compute()
            finally:
                followers.reset(leading)
                with self._lock:
                    del self._running[key]
        except BaseException as error:
            shared.set_exception(error)
            raise
        shared.set_result(value)
        return value

    def fetch(self, key: Hashable, compute: Callable[[], T], size: Callable[[T], int]) -> T:
        """Return the cached value, or compute it `once` and cache it."""

        def keep() -> T:
            value = compute()
            self.put(key, value, size(value))
            return value

        found: T | None = self.get(key)
        return self.once(key, keep) if found is None else found
