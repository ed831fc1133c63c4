"""Parsing JSON that users send."""

import json
from collections import Counter
from itertools import islice
from typing import Any

from baserate.errors import Cause, Invalid, Problem
from baserate.model.fields import pointer
from baserate.model.limits import LIMITS

# Each unknown key makes an error. Below this, a field's own limit gives the better message.
MOST_KEYS = 10 * max(LIMITS.categories, LIMITS.levels, 1000)


class _Repeated(dict[str, Any]):
    """An object in which `key` was given twice."""

    key: str


def parse_json(data: bytes, what: str = "the body") -> Any:
    """Parse JSON and reject repeated keys, which would otherwise silently lose a value."""
    repeated: list[_Repeated] = []

    def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(pairs) > MOST_KEYS:
            cause = f"{what} has an object with more than {MOST_KEYS:,} keys"
            raise Invalid.at("", Cause("past_limit", cause))
        built = dict(pairs)
        if len(built) == len(pairs):
            return built
        repeated.append(_Repeated(built))
        repeated[-1].key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        return repeated[-1]

    try:
        document = json.loads(data, object_pairs_hook=build)
        if repeated:
            raise Invalid.of(_repeats(document, ()))
    except json.JSONDecodeError as error:
        location = f"line {error.lineno}, column {error.colno}"
        raise Invalid.at(location, Cause("not_json", f"{what} is not JSON: {error.msg}")) from None
    except (ValueError, RecursionError):
        cause = f"{what} is not UTF-8 JSON, or has too long a number, or is nested too deeply"
        raise Invalid.at("", Cause("not_json", cause)) from None
    return document


def _repeats(value: Any, path: tuple[object, ...]) -> list[Problem]:
    if isinstance(value, _Repeated):
        return [Problem.at(pointer((*path, value.key)), "this key is given twice", "repeated")]
    if not isinstance(value, dict | list):
        return []
    inner = value.items() if isinstance(value, dict) else enumerate(value)
    nested = ((key, item) for key, item in inner if isinstance(item, dict | list))
    return list(
        islice((each for key, item in nested for each in _repeats(item, (*path, key))), 100)
    )
