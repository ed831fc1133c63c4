"""Parameters and forms, read into the models that the API uses."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar, get_origin

from pydantic import BaseModel, Field

from baserate.errors import Cause, Invalid
from baserate.model.fields import Strict, Text, validated
from baserate.model.parameters import BoardParameters

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")
Row_co = TypeVar("Row_co", covariant=True)

BOARD_NAMES = {info.alias or name for name, info in BoardParameters.model_fields.items()}
PAGE_ROWS = 50

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# A date input has no time of day, so the range covers that whole day in UTC.
_TIME_OF_DAY = {"from": "T00:00:00Z", "to": "T23:59:59.999999Z", "as_of": "T23:59:59.999999Z"}


class Paged(Strict):
    page: int = Field(1, ge=1)


class Searched(Paged):
    find: Text = ""

    def finds(self, *texts: str | None) -> bool:
        wanted = self.find.strip().casefold()
        return any(wanted in text.casefold() for text in texts if text)


@dataclass(frozen=True)
class TablePage(Generic[T]):
    """One page of a long table. A page past the end is the last."""

    items: Sequence[T]
    number: int
    pages: int
    total: int
    start: int


class Sliceable(Protocol[Row_co]):
    def __len__(self) -> int: ...
    def __getitem__(self, part: slice, /) -> Sequence[Row_co]: ...


def paginate(items: Sliceable[T], page: int, size: int = PAGE_ROWS) -> TablePage[T]:
    pages = max(1, -(-len(items) // size))
    start = (min(page, pages) - 1) * size
    return TablePage(items[start : start + size], min(page, pages), pages, len(items), start)


def read(model: type[M], pairs: Iterable[tuple[str, str]]) -> M:
    fields = {info.alias or name: info for name, info in model.model_fields.items()}
    values: dict[str, Any] = {}
    for name, text in pairs:
        if name in fields and get_origin(fields[name].annotation) is tuple:
            values.setdefault(name, []).append(text)
        elif name in values:
            raise Invalid.at(name, Cause("repeated", "given more than once"))
        else:
            values[name] = text + _TIME_OF_DAY.get(name, "") if _DATE.fullmatch(text) else text
    return validated(model, values)


def part(model: type[M], query: BaseModel) -> M:
    """Return the part of a query that `model` declares, so that pages share cached results."""
    return model.model_construct(**{name: getattr(query, name) for name in model.model_fields})
