"""The limits on input. Each is a setting, read when the process starts."""

import os

from pydantic import AfterValidator, BaseModel, BeforeValidator, PositiveInt

from baserate.errors import Cause

MB = 1024 * 1024


class Limits(BaseModel):
    body_bytes: PositiveInt = 32 * MB
    numbers: PositiveInt = 20_000_000
    anonymous_body_bytes: PositiveInt = MB
    anonymous_numbers: PositiveInt = 1_000_000
    items: PositiveInt = 100_000
    samples: PositiveInt = 100_000
    categories: PositiveInt = 1000
    levels: PositiveInt = 1000
    id_length: PositiveInt = 200
    file_bytes: PositiveInt = 512 * MB
    unpacked_bytes: PositiveInt = 2048 * MB
    rows: PositiveInt = 30_000_000
    forecasts: PositiveInt = 20_000_000
    events: PositiveInt = 5_000_000
    event_rows: PositiveInt = 10_000
    compared_entrants: PositiveInt = 2000
    bins: PositiveInt = 100
    folds: PositiveInt = 20
    lags: PositiveInt = 1000
    curve_points: PositiveInt = 1000


def _setting(limit: str) -> str:
    return f"BASERATE_MAX_{limit.upper()}"


# Every command loads this, and pydantic-settings would add a fifth to the time that one takes.
LIMITS = Limits.model_validate(
    {name: value for name in Limits.model_fields if (value := os.environ.get(_setting(name)))}
)


def past(limit: str, what: str, subject: str = "") -> Cause:
    """Name a limit and its setting: `past("rows", "rows", "the file is ")`."""
    text = f"{subject}past the limit of {getattr(LIMITS, limit):,} {what} ({_setting(limit)})"
    return Cause("past_limit", text)


def at_most(limit: str) -> AfterValidator:
    """Annotate a count with its limit, so that the error names the setting."""

    def check(count: int) -> int:
        if count > getattr(LIMITS, limit):
            raise ValueError(past(limit, limit.replace("_", " ")))
        return count

    return AfterValidator(check)


def counted_first(limit: str, what: str) -> BeforeValidator:
    """Annotate a list or an object with its limit, which is checked before any of its items."""

    def check(given: object) -> object:
        if isinstance(given, list | tuple | dict) and len(given) > getattr(LIMITS, limit):
            raise ValueError(past(limit, what))
        return given

    return BeforeValidator(check)
