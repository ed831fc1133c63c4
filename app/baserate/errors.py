"""Why a request is refused. Each refusal names the place and the cause."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")

MAX_LISTED = 1000


@dataclass(frozen=True)
class Problem:
    """`location` is a JSON pointer, a parameter, or a file's line and column."""

    location: str
    message: str


class BaserateError(Exception):
    """A request that was not carried out, and of which nothing was stored."""

    def __init__(self, detail: str, problems: Iterable[Problem] = ()) -> None:
        super().__init__(detail)
        self.detail = detail
        self.problems = list(problems)

    @classmethod
    def at(cls, location: str, message: str) -> "BaserateError":
        return cls.of([Problem(location, message)])

    @classmethod
    def of(cls, problems: Sequence[Problem], count: int = 0) -> "BaserateError":
        """Refuse for these problems, which are the first of `count`."""
        first, more = problems[0], max(count, len(problems)) - 1
        detail = f"{first.location}: {first.message}" if first.location else first.message
        return cls(f"{detail} (and {more} more)" if more else detail, problems)


class Invalid(BaserateError):
    """The input is wrong in itself."""


class Conflict(BaserateError):
    """The input does not fit what is stored."""


class NotFound(BaserateError):
    """There is no such thing, or the caller may not know that there is."""


class Unauthenticated(BaserateError):
    """A token is needed, or the one given is unknown."""


class Forbidden(BaserateError):
    """The caller's role lacks the right."""


class TooLarge(BaserateError):
    """A body or a file is past its limit."""


class Unavailable(BaserateError):
    """The service is overloaded or cannot reach its storage. Trying again is safe."""

    def with_cause(self) -> str:
        """Add what the database's driver said, which is for the operator and not for callers."""
        cause: BaseException = self
        while cause.__cause__:
            cause = cause.__cause__
        said = str(cause).partition("\n")[0]
        return self.detail if cause is self else f"{self.detail} ({said})"


@dataclass
class ProblemList:
    """Where bad items go: they refuse the request, or under `on_error=skip` are listed."""

    skip: bool = False
    listed: list[Problem] = field(default_factory=list)
    count: int = 0

    def report(
        self,
        items: Sequence[T],
        describe: Callable[[T], Problem],
        refusal: type[BaserateError] = Invalid,
    ) -> None:
        """Report bad items, if there are any. The caller then leaves them out."""
        if not len(items):
            return
        if not self.skip:
            raise refusal.of([describe(item) for item in items[:100]], len(items))
        self.listed.extend(describe(item) for item in items[: MAX_LISTED - len(self.listed)])
        self.count += len(items)

    def add(self, location: str, message: str, refusal: type[BaserateError] = Invalid) -> None:
        self.report([Problem(location, message)], lambda problem: problem, refusal)
