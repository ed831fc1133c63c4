"""Reads the outcomes in a file as pending resolutions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from baserate.errors import Cause
from baserate.files.cells.factors import Factor, number_tuples
from baserate.files.cells.numbers import Numbers, not_a_number
from baserate.files.cells.reader import Reader, one_of
from baserate.files.layouts.events import reject_keys
from baserate.model.events import Event, Outcome, PendingResolution
from baserate.model.import_options import TRUTH
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import Bools, Ints
from baserate.scoring.validity import LARGEST
from baserate.wording import listed, quoted

DISPUTED = -2

StatedOutcome = tuple[Literal["resolve", "annul"], Outcome | None]


@dataclass(frozen=True)
class Outcomes:
    """Each row's outcome, before it is read by its event's kind.

    The lists have an item for each of the distinct texts in `cells`. `truth` is what it would mean
    for a binary event.
    """

    cells: Factor
    columns: list[int]
    blank: list[bool]
    annuls: list[bool]
    truth: list[bool | None]

    @property
    def are_binary(self) -> bool:
        states = zip(self.blank, self.annuls, self.truth, strict=True)
        return all(blank or annuls or truth is not None for blank, annuls, truth in states)


def read_outcomes(reader: Reader) -> Outcomes | None:
    if columns := reader.layout["outcome_columns"]:
        return _one_hot(reader, columns)
    column = reader.layout.one("outcome")
    return None if column is None else _classified(reader, column)


def marked_categories(outcomes: Outcomes, categories: Factor) -> Outcomes:
    """Read the outcomes of a long layout that has 1 in the row of the category that occurred."""
    size = len(categories.texts)
    occurred = np.array([truth is True for truth in outcomes.truth])[outcomes.cells.codes]
    annulled = np.array(outcomes.annuls)[outcomes.cells.codes]
    codes = np.where(annulled, size + 1, np.where(occurred, categories.codes, size))
    return _of_categories(codes, categories.texts.to_list(), outcomes.columns)


def resolutions_of(
    reader: Reader,
    outcomes: Outcomes,
    keys: Ints,
    targets: Sequence[Sequence[Event]],
    numbers: Numbers,
    resolved_at: Ints | None,
) -> list[PendingResolution]:
    """Resolve the events `targets[keys[i]]` from row i. Rows that share a key must agree."""
    texts = outcomes.cells.texts.to_list()
    values = [float("nan")] * len(texts)
    if any(event.kind == "numeric" for events in targets for event in events):
        values = numbers.parse(outcomes.cells.texts, outcomes.columns[0])[0].tolist()

    read: dict[tuple[object, ...], StatedOutcome | None] = {}

    def stated_outcome(event: Event, text: int) -> StatedOutcome | None:
        if (key := (text, event.kind, event.categories)) not in read:
            read[key] = read_outcome(event, text)
        return read[key]

    def read_outcome(event: Event, text: int) -> StatedOutcome | None:
        if outcomes.annuls[text]:
            return "annul", None
        if outcomes.blank[text] and texts[text] not in event.categories:
            return None
        return "resolve", _outcome(event, texts[text], values[text], outcomes.truth[text])

    pairs, first = number_tuples(keys, outcomes.cells.codes)
    distinct: dict[tuple[StatedOutcome | None, ...], int] = {}
    said, problems = np.full(len(first), -1, dtype=np.int32), {}
    pair_keys, pair_texts = keys[first].tolist(), outcomes.cells.codes[first].tolist()
    for pair, (key, text) in enumerate(zip(pair_keys, pair_texts, strict=True)):
        try:
            stated_outcomes = tuple([stated_outcome(event, text) for event in targets[key]])
        except ValueError as error:
            problems[pair] = error.args[0]
        else:
            if any(stated_outcomes):
                said[pair] = distinct.setdefault(stated_outcomes, len(distinct))
    reject_keys(reader, pairs, problems, outcomes.columns)

    if reader.good.all() and len(first) == len(targets):
        rows = np.where(said >= 0, first, -1)  # All the rows of each key say the same.
    else:
        by_row = said.take(pairs)
        rows = _undisputed(reader, keys, targets, by_row, by_row >= 0, outcomes.columns)
    times: list[int | None] = [None] * len(targets)
    if resolved_at is not None:
        columns = list(reader.layout["resolved_at"].values())
        stated = (said >= 0).take(pairs) & (resolved_at != UNTIMED)
        timed = _undisputed(reader, keys, targets, resolved_at, stated, columns)
        times = [int(resolved_at[row]) if row >= 0 else None for row in timed]
        rows[timed == DISPUTED] = DISPUTED

    resolutions, reason = [], reader.options.reason
    stating = outcomes.cells.codes[np.maximum(rows, 0)].tolist()
    for events, row, text, time in zip(targets, rows.tolist(), stating, times, strict=True):
        for event in events if row >= 0 else []:
            if found := stated_outcome(event, text):
                action, outcome = found
                location = reader.locations.cell(row, *outcomes.columns)
                resolutions.append(
                    PendingResolution(event.id, action, location, outcome, time, reason)
                )
    return resolutions


def _undisputed(
    reader: Reader,
    keys: Ints,
    targets: Sequence[Sequence[Event]],
    values: Ints,
    stated: Bools,
    columns: list[int],
) -> Ints:
    """Return the first row that states each key's value: -1 for none, or DISPUTED."""
    first, differing = reader.agreed(keys, len(targets), values, stated)

    def why(row: int) -> Cause:
        other = int(first[keys[row]])
        here, there = (
            f"{reader.text(at, columns[0])} " if len(columns) == 1 else "" for at in (row, other)
        )
        return Cause(
            "contradiction",
            f"{here}conflicts with {there}{'in ' if there else ''}{reader.locations.row(other)}, "
            f"which is about the same event, {quoted(targets[keys[row]][0].id)}",
        )

    # Nothing says which row is right, so the event is left open and its forecasts are kept.
    reader.report(differing, columns, why)
    first[keys[differing]] = DISPUTED
    return first


def _outcome(event: Event, text: str, value: float, truth: bool | None) -> Outcome:
    """Read an outcome by its event's kind, or raise a ValueError that holds the `Cause`."""
    if event.kind == "binary":
        if truth is None:
            cause = f"{quoted(text)} is not the outcome of a binary event"
            advice = (
                "write 1 or 0, true or false, yes or no; or give {annul} if it annuls the event, "
                "{na} if it is a blank, {category} if the forecasts are of categories"
            )
            raise ValueError(Cause("bad_outcome", cause, advice))
        return truth
    if event.kind == "numeric":
        if not abs(value) <= LARGEST:
            too_large = Cause("bad_outcome", "must be within ±1e100")
            raise ValueError(not_a_number(text) if value != value else too_large)
        return value
    if text in event.categories:
        return text
    spellings = (text.casefold(), text.removesuffix(".0"))
    if len(alike := [name for name in event.categories if name.casefold() in spellings]) == 1:
        return alike[0]
    known = listed(event.categories, 20)
    cause = f"{quoted(text)} is not a category of {quoted(event.id)}, which has {known}"
    raise ValueError(Cause("bad_outcome", cause, "{categories} lists a new event's in full"))


def _classified(reader: Reader, column: int) -> Outcomes:
    cells = reader.factor(column)
    words = cells.texts.str.to_lowercase().str.replace(r"^([01])(?:[.,]0*)?(?:e[+-]?0+)?$", "$1")
    return Outcomes(
        cells,
        [column],
        reader.blank(cells.texts).tolist(),
        one_of(cells.texts, reader.options.annul).tolist(),
        [TRUTH.get(word) for word in words.to_list()],
    )


def _one_hot(reader: Reader, columns: dict[str, int]) -> Outcomes:
    size = len(columns)
    codes = np.full(reader.table.height, size)
    marks = np.zeros(reader.table.height, dtype=np.int32)
    annulled = np.zeros(reader.table.height, dtype=bool)
    for position, column in enumerate(columns.values()):
        flags = _classified(reader, column)
        annuls = np.array(flags.annuls)
        unread = np.array([truth is None for truth in flags.truth]) & ~annuls
        reader.reject(
            flags.cells.rows_where(unread & ~np.array(flags.blank)),
            [column],
            lambda row: "must be 1 if its category occurred, and else 0 or blank",
        )
        occurred = flags.cells.rows_where(np.array([truth is True for truth in flags.truth]))
        codes[occurred] = position
        marks[occurred] += 1
        annulled[flags.cells.rows_where(annuls)] = True
    codes[annulled] = size + 1
    several = np.flatnonzero((marks > 1) & ~annulled)
    reader.reject(
        several, list(columns.values()), lambda row: "only one category can have occurred"
    )
    return _of_categories(codes, list(columns), list(columns.values()))


def _of_categories(codes: Ints, categories: list[str], columns: list[int]) -> Outcomes:
    """Build outcomes from positions in `categories`. The next two codes mean blank and annulled."""
    no = [False] * len(categories)
    return Outcomes(
        Factor(codes, pl.Series([*categories, "", ""])),
        columns,
        blank=[*no, True, False],
        annuls=[*no, False, True],
        truth=[TRUTH.get(name.lower()) for name in (*categories, "", "")],
    )
