"""The checked types that requests are made of, and the number type of replies."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
)

from baserate.errors import Cause, Invalid, Problem
from baserate.model.limits import LIMITS, counted_first, past
from baserate.scoring.validity import LARGEST
from baserate.wording import counted

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")

BASE_RATE, NAIVE = "base-rate", "naive-benchmark"
# Each one's forecasts come from `evaluation/benchmarks/built_in.py`.
BUILT_IN = {
    BASE_RATE: "Reads nothing: it only knows how such events turn out on the whole.",
    "running-base-rate": "Reads nothing: it only knows how earlier events turned out.",
    "crowd": "The median of the entrants' forecasts.",
}
# Only boards of series have this one.
ABOUT_NAIVE = "Reads nothing: it repeats each series' last season."
TEXT_LENGTH = 10_000

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d")
_NOT_A_TIME = "must be an RFC 3339 time with an offset, such as 2027-01-31T12:00:00Z"
_SLUG = r"^[A-Za-z0-9][A-Za-z0-9_.-]*$"


class Strict(BaseModel):
    """A request in which a typo never falls back to a default."""

    model_config = ConfigDict(extra="forbid", frozen=True)


def id_problem(text: str) -> str | None:
    """Say why this text cannot be an id, a category or a tag, or return None if it can."""
    if not text:
        return "must not be empty"
    if len(text) > LIMITS.id_length:
        return str(past("id_length", "characters in an id"))
    if _CONTROL.search(text):
        return "must not contain a control character"
    return None


def _check_id(text: str) -> str:
    if cause := id_problem(text):
        raise ValueError(cause)
    return text


def text_problem(text: str) -> str | None:
    """Say why this text cannot be a title or a reason, or return None if it can."""
    if len(text) > TEXT_LENGTH:
        return f"must have at most {TEXT_LENGTH:,} characters"
    if _UNSTORABLE.search(text):
        return "must not contain a NUL character or a lone surrogate"
    return None


def _check_text(text: str) -> str:
    if cause := text_problem(text):
        raise ValueError(cause)
    return text


def _require_iso(value: Any) -> Any:
    # Left alone, pydantic reads "2026" as seconds since 1970.
    if isinstance(value, datetime) or (isinstance(value, str) and _ISO_TIME.match(value)):
        return value
    raise ValueError(_NOT_A_TIME)


def _to_utc(time: datetime) -> datetime:
    try:
        return time.astimezone(UTC)
    except OverflowError:
        raise ValueError("must lie between the years 1 and 9999") from None


def _check_size(number: float) -> float:
    if abs(number) > LARGEST:
        raise ValueError("must be within ±1e100")
    return number


Id = Annotated[str, Field(min_length=1), AfterValidator(_check_id)]
Slug = Annotated[str, Field(pattern=_SLUG), AfterValidator(_check_id)]
Text = Annotated[str, Field(max_length=TEXT_LENGTH), AfterValidator(_check_text)]
Time = Annotated[AwareDatetime, BeforeValidator(_require_iso), AfterValidator(_to_utc)]
# A list from a body is counted first, and checked only as far as its first bad item.
COUNTED = counted_first("items", "items in a list")
ListOf = Annotated[list[T], Field(fail_fast=True), COUNTED]
FilledListOf = Annotated[list[T], Field(min_length=1, fail_fast=True), COUNTED]
Flag = Annotated[bool, Field(strict=True)]
Finite = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Number = Annotated[Finite, AfterValidator(_check_size)]

# A number in a reply. None means undefined; infinities are written as text; NaN is a bug.
Score = Annotated[
    float | None,
    WithJsonSchema(
        {
            "anyOf": [
                {"type": "number"},
                {"type": "string", "enum": ["Infinity", "-Infinity"]},
                {"type": "null"},
            ]
        }
    ),
]


def defined(number: float) -> float | None:
    """Turn a computed number into a `Score`: NaN becomes None."""
    return None if number != number else float(number)


def pointer(parts: Iterable[object]) -> str:
    """Return the JSON pointer for a path of keys and indexes."""
    return "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in parts)


def cause_of(item: Mapping[str, Any], *, is_parameter: bool) -> Cause:
    """Reword a pydantic error, without its class names, patterns and hundred-digit bounds."""
    kind, context = item["type"], item.get("ctx", {})
    if kind == "extra_forbidden":
        return Cause("unknown_field", "unknown parameter" if is_parameter else "unknown field")
    if kind == "value_error" and isinstance(said := context["error"].args[0], Cause):
        return said
    text = item["msg"]
    if kind == "value_error":
        text = str(context["error"])
    elif kind in ("model_type", "model_attributes_type", "dict_type"):
        text = "must be a JSON object"
    elif kind in ("tuple_type", "list_type"):
        text = "must be a list"
    elif kind.startswith(("datetime_", "timezone_")):
        in_url = is_parameter and kind != "timezone_aware"
        text = f"{_NOT_A_TIME}; in a URL, write + as %2B" if in_url else _NOT_A_TIME
    elif kind == "string_pattern_mismatch" and context["pattern"] == _SLUG:
        text = "must start with a letter or a digit, and hold only A-Z, a-z, 0-9, '.', '_' and '-'"
    elif kind == "string_pattern_mismatch" and item["loc"][-1] == "cursor":
        text = "must be the 'next' of an earlier page"
    elif kind == "greater_than_equal" and 0 < context["ge"] <= 1 / LARGEST:
        text = "must be above 0, and at least 1e-100"
    elif kind == "greater_than_equal":
        text = f"must be greater than or equal to {context['ge']:g}"
    elif kind == "less_than_equal":
        text = f"must be less than or equal to {context['le']:g}"
    elif kind == "too_short":
        text = f"must have at least {counted(context['min_length'], 'item')}"
    elif kind == "too_long":
        text = f"must have at most {counted(context['max_length'], 'item')}"
    return Cause("missing_field" if kind == "missing" else "bad_value", text)


def validated(model: type[M], values: object, prefix: str | None = None) -> M:
    """Validate with pydantic. Problems are at JSON pointers under `prefix`, or else parameters."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise refusal_of(error.errors(include_url=False, include_input=False), prefix) from None


def refusal_of(errors: Sequence[Mapping[str, Any]], prefix: str | None = None) -> Invalid:
    problems = []
    for item in errors[:100]:
        path = [part for part in item["loc"] if part != "[key]"]
        location = str(path[0] if path else "") if prefix is None else prefix + pointer(path)
        problems.append(Problem.at(location, cause_of(item, is_parameter=prefix is None)))
    return Invalid.of(problems)
