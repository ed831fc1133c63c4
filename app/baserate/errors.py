"""The package's exceptions. Each has a code, and names the location and the cause of its problems.

A problem keeps its parts, so that each interface can word it: the advice `give {date_order:dmy}`
becomes `date_order=dmy` in the API, `--date-order dmy` on the command line and `date_order="dmy"`
in Python.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal, NamedTuple, Self, TypeVar

from baserate.wording import listed

T = TypeVar("T")

# docs/api.md says what each one means.
Code = Literal[
    "invalid", "not_json", "repeated", "unknown_field", "missing_field", "bad_value", "past_limit",
    "unknown_event", "unknown_entrant", "unknown_series", "bad_time",
    "bad_forecast", "bad_outcome", "contradiction",
    "unreadable_file", "missing_column", "bad_cell", "ambiguous",
    "conflict", "already_exists", "not_open", "needs_reason", "resolves_early",
    "unauthenticated", "forbidden", "not_found", "rate_limited", "unavailable", "failed",
]  # fmt: skip
# Writes an option, given its name and its value, as one interface's users would type it.
Spelling = Callable[[str, str], str]
MAX_LISTED = 1000

_OPTION = re.compile(r"\{(\w+):?([^{}]*)\}")


def as_parameter(name: str, value: str) -> str:
    return f"{name}={value}"


class TableLocation(NamedTuple):
    """A row of a table, and perhaps some of its cells. `unit` is the text before its number.

    `label` is the row's entry in a pandas frame's index.
    """

    unit: str
    row: int
    columns: tuple[str, ...] = ()
    label: object = None

    def __str__(self) -> str:
        text = f"{self.unit} {self.row}"
        if self.label is not None and str(self.label) != str(self.row):
            text += f" (index {self.label})"
        plural = "s" * (len(self.columns) > 1)
        return f"{text}, column{plural} {listed(self.columns)}" if self.columns else text


# A JSON pointer, a parameter's name, or a row of a table.
Location = str | TableLocation


@dataclass(frozen=True)
class Cause:
    """What is wrong. `other` is the location that it conflicts with, if any.

    `advice` says what to do about it, with each option written as `{name}` or `{name:value}`.
    """

    code: Code
    text: str
    advice: str = ""
    other: Location = ""

    def __str__(self) -> str:
        return Problem.at("", self).message


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong. `message` is put together from `cause`, `other` and `advice`.

    `location` is a JSON pointer, a parameter, or a table's `row` and `column` in words.
    """

    location: str
    message: str
    code: str = "invalid"
    row: int | None = None
    column: str | None = None
    cause: str = ""
    other: str = ""
    advice: str = ""

    @classmethod
    def at(cls, location: Location, cause: str | Cause, code: Code = "invalid") -> "Problem":
        """`code` is for a cause that is plain text."""
        said = Cause(code, cause) if isinstance(cause, str) else cause
        parts = cls("", "", said.code, None, None, said.text, str(said.other), said.advice)
        return parts._moved(location).worded(as_parameter)

    def worded(self, spell: Spelling, relocate: Callable[[str], Location] = str) -> "Problem":
        """Return the problem as one interface words it, and perhaps at another location."""
        other = self.other and str(relocate(self.other))
        advice = _OPTION.sub(lambda option: spell(*option.groups()), self.advice)
        message = (self.cause or self.message) + (other and f", at {other}")
        worded = replace(self, message=message + (advice and f"; {advice}"), other=other)
        return worded._moved(relocate(self.location))

    def _moved(self, to: Location) -> "Problem":
        if isinstance(to, str):
            return replace(self, location=to)
        return replace(self, location=str(to), row=to.row, column=next(iter(to.columns), None))


class BaserateError(Exception):
    """A request that was not carried out, and of which nothing was stored.

    `problems` are the first of `count`. The attributes `code`, `location`, `row` and `column` are
    those of the very first.
    """

    usual_code: ClassVar[Code] = "failed"

    def __init__(self, detail: str, problems: Iterable[Problem] = (), count: int = 0) -> None:
        super().__init__(detail)
        self.detail, self.problems = detail, list(problems)
        self.count = max(count, len(self.problems))
        first = self.problems[0] if self.problems else Problem("", "", self.usual_code)
        self.code, self.location = first.code, first.location
        self.row, self.column = first.row, first.column

    @classmethod
    def at(cls, location: Location, cause: str | Cause) -> Self:
        return cls.of([Problem.at(location, cause, cls.usual_code)])

    @classmethod
    def of(cls, problems: Sequence[Problem], count: int = 0) -> Self:
        first, more = problems[0], max(count, len(problems)) - 1
        detail = f"{first.location}: {first.message}" if first.location else first.message
        return cls(f"{detail} (and {more} more)" if more else detail, problems, count)

    def worded(self, spell: Spelling, relocate: Callable[[str], Location] = str) -> Self:
        """Return the error with each problem `worded`."""
        worded = [problem.worded(spell, relocate) for problem in self.problems]
        return self.of(worded, self.count) if worded else self


class Invalid(BaserateError):
    """The input is wrong in itself."""

    usual_code = "invalid"


class Conflict(BaserateError):
    """The input does not fit what is stored."""

    usual_code = "conflict"


class NotFound(BaserateError):
    """There is no such thing, or the caller may not know that there is."""

    usual_code = "not_found"


class Unauthenticated(BaserateError):
    """A token is needed, or the one given is unknown."""

    usual_code = "unauthenticated"


class Forbidden(BaserateError):
    """The caller's role lacks the right."""

    usual_code = "forbidden"


class TooLarge(BaserateError):
    """A body or a file is past its limit."""

    usual_code = "past_limit"


class RateLimited(BaserateError):
    """The caller has sent too many requests."""

    usual_code = "rate_limited"


class Unavailable(BaserateError):
    """The service is overloaded, or it or its storage is out of reach. Trying again is safe."""

    usual_code = "unavailable"

    def with_cause(self) -> str:
        """Add what the database's driver said, which is for the operator and not for callers."""
        cause: BaseException = self
        while cause.__cause__:
            cause = cause.__cause__
        said = str(cause).partition("\n")[0]
        return self.detail if cause is self else f"{self.detail} ({said})"


STATUSES: dict[type[BaserateError], int] = {
    Unauthenticated: 401,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    TooLarge: 413,
    Invalid: 422,
    RateLimited: 429,
    BaserateError: 500,
    Unavailable: 503,
}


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
        error: type[BaserateError] = Invalid,
    ) -> None:
        """Report bad items, if there are any. The caller then leaves them out."""
        if not len(items):
            return
        if not self.skip:
            raise error.of([describe(item) for item in items[:100]], len(items))
        self.listed.extend(describe(item) for item in items[: MAX_LISTED - len(self.listed)])
        self.count += len(items)

    def add(
        self, location: Location, cause: str | Cause, error: type[BaserateError] = Invalid
    ) -> None:
        self.include(error.at(location, cause))

    def refuse(self, items: Sequence[T], refusal: Callable[[T], BaserateError]) -> None:
        """Report bad items that each have an error of their own kind. The first one's is raised."""
        if len(items) and not self.skip:
            raise refusal(items[0])
        self.report(items, lambda item: refusal(item).problems[0])

    def include(self, error: BaserateError) -> None:
        """Report the problems of an error that one item raised."""
        self.report(error.problems, lambda problem: problem, type(error))
