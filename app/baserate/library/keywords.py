"""The options of the API and the command line, as Python keywords."""

import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from os import PathLike
from typing import Any, Literal, TypedDict, get_origin

from pydantic import BaseModel

from baserate.errors import BaserateError, Cause, Invalid
from baserate.model.fields import validated
from baserate.model.hub_options import HubOptions, OutputType
from baserate.model.import_options import ImportOptions, join_names
from baserate.model.parameters import RankingName, Timing
from baserate.scoring.forecasts import Kind

# One or more columns, perhaps each under a label: `["city", "day"]`, `{0.1: "low", 0.9: "high"}`.
Names = str | Sequence[Any] | Mapping[Any, Any]
# Values by column or by tag: `{"city": ["Oslo", "Rome"]}`, `"city:Oslo"`, or a list of such texts.
Conditions = str | Sequence[str] | Mapping[str, Any]
Spelt = str | float | Sequence[str | float]


class StoreKeywords(TypedDict, total=False):
    reason: str
    on_error: Literal["refuse", "skip"]
    dry_run: bool


class ReadKeywords(StoreKeywords, total=False):
    """How to read a table. docs/importing.md describes each."""

    entrant: str
    event: Names
    outcome: str
    made_at: str
    resolved_at: str
    opens_at: str
    closes_at: str
    weight: str
    scale: str
    title: str
    reference_class: Names
    cluster: Names
    tags: Names
    series: Names
    time: str
    origin: str
    horizon: str | int
    season: str | int
    step: str | int
    probability: str
    category: str
    level: str
    sample: str
    value: str
    entrant_columns: Names
    category_columns: Names
    level_columns: Names
    sample_columns: Names
    outcome_columns: Names
    kind: Kind
    categories: Names
    where: Conditions
    as_entrant: str
    match: Names
    annul: Spelt
    na: Spelt
    percent: bool
    timezone: str
    date_order: Literal["dmy", "mdy", "ymd"]
    decimal: Literal["point", "comma"]
    delimiter: Literal["comma", "semicolon", "tab", "bar"]
    encoding: str
    sheet: str
    repeats: Literal["refuse", "last"]


class HubKeywords(StoreKeywords, total=False):
    """What to take from a hub. docs/hubs.md describes each."""

    target: str | Sequence[str]
    output_type: OutputType
    truth: str | PathLike[str]
    where: Conditions
    exclude: Conditions
    categories: Names


class ScopeKeywords(TypedDict, total=False):
    """Which events count, and how they are scored. docs/ranking.md describes each."""

    kind: Kind
    tag: Conditions
    rule: str
    timing: Timing
    from_: datetime | str
    to: datetime | str
    as_of: datetime | str
    floor: float
    interval_level: float
    transform: Literal["log1p"]
    scaled: bool
    window: int


class BoardKeywords(ScopeKeywords, total=False):
    ranking: RankingName
    reference: str
    min_participation: float
    include: str | Sequence[str]


class PagedKeywords(BoardKeywords, total=False):
    limit: int
    offset: int


class ScoreKeywords(ReadKeywords, PagedKeywords, total=False):
    pass


class ReportKeywords(ReadKeywords, ScopeKeywords, total=False):
    pass


def spelt(value: object) -> str:
    """Write a value as it is written when it stands in a frame."""
    if type(value) in (str, int):
        return str(value)
    # A call that sends only text starts sooner without polars.
    from baserate.files.formats.texts import value_texts

    return value_texts([value])[0]


def as_keyword(name: str, value: str) -> str:
    return f"{name}=" + {"": "", "true": "True"}.get(value, f'"{value}"')


@contextmanager
def python_wording() -> Iterator[None]:
    """Give errors their advice as keywords, and spare the caller the package's own traceback."""
    try:
        yield
    except BaserateError as error:
        raise error.worded(as_keyword) from None


@python_wording()
def models_of(keywords: Mapping[str, Any], *models: type[BaseModel]) -> list[Any]:
    """Validate keywords as these models. One that two models share goes to both."""
    known = [name for model in models for name in model.model_fields]
    for name in keywords.keys() - known:
        close = difflib.get_close_matches(name, known, n=1)
        advice = f"did you mean {{{close[0]}}}?" if close else ""
        raise Invalid.at(name, Cause("unknown_field", "unknown keyword", advice))
    return [validated(model, dict(_values(model, keywords))) for model in models]


def as_query(*models: BaseModel) -> dict[str, Any]:
    """Return the options that were given, as query parameters."""
    query: dict[str, Any] = {}
    for model in models:
        query |= model.model_dump(mode="json", by_alias=True, exclude_unset=True)
    return query


def _values(model: type[BaseModel], keywords: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, field in model.model_fields.items():
        if (value := keywords.get(name)) is None:
            continue
        if get_origin(field.annotation) is tuple:
            value = _texts(value)
        elif model in (ImportOptions, HubOptions) and field.annotation is not bool:
            value = join_names(_texts(value)) if _is_many(value) else spelt(value)
        yield field.alias or name, value


def _is_many(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _texts(value: Any) -> list[str]:
    if not isinstance(value, Mapping):
        return list(map(spelt, value)) if _is_many(value) else [spelt(value)]
    texts = {spelt(key): _texts(each) for key, each in value.items()}
    if empty := [key for key, each in texts.items() if not each]:
        raise Invalid.at(empty[0], "needs at least one value")
    return [f"{key}:{text}" for key, each in texts.items() for text in each]
