"""Reads the outcomes in a file as pending resolutions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from baserate.errors import Cause
from baserate.files.cells.factors import Factor
from baserate.files.cells.numbers import Numbers, not_a_number
from baserate.files.cells.reader import Reader, one_of
from baserate.model.event_table import Events
from baserate.model.events import ANNULLED, RESOLVED, Definition, Event
from baserate.model.import_options import TRUTH
from baserate.model.resolutions import PendingResolutions
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import Bools, Floats, Ints, constant, ranges, stable_order
from baserate.scoring.keys import mixed, number_tuples
from baserate.scoring.validity import LARGEST
from baserate.wording import listed, quoted

DISPUTED = -2


@dataclass(frozen=True)
class Outcomes:
    """Each row's outcome, before it is read by its event's kind.

    The arrays have an item for each of the distinct texts in `cells`. `truth` is what it would mean
    for a binary event: 1, 0 or NaN.
    """

    cells: Factor
    columns: list[int]
    blank: Bools
    annuls: Bools
    truth: Floats

    @property
    def are_binary(self) -> bool:
        return bool((self.blank | self.annuls | ~np.isnan(self.truth)).all())


def read_outcomes(reader: Reader) -> Outcomes | None:
    if columns := reader.layout["outcome_columns"]:
        return _one_hot(reader, columns)
    column = reader.layout.one("outcome")
    return None if column is None else _classified(reader, column)


def marked_categories(outcomes: Outcomes, categories: Factor) -> Outcomes:
    """Read the outcomes of a long layout that has 1 in the row of the category that occurred."""
    size = len(categories.texts)
    occurred = (outcomes.truth == 1)[outcomes.cells.codes]
    annulled = outcomes.annuls[outcomes.cells.codes]
    codes = np.where(annulled, size + 1, np.where(occurred, categories.codes, size))
    return _of_categories(codes, categories.texts.to_list(), outcomes.columns)


def resolutions_of(
    reader: Reader,
    outcomes: Outcomes,
    keys: Ints,
    events: Events,
    key_of: Ints,
    numbers: Numbers,
    resolved_at: Ints | None,
) -> PendingResolutions:
    """Resolve from row i the events whose `key_of`, which ascends, is `keys[i]`.

    Rows that share a key must agree.
    """
    count, codes = int(keys.max()) + 1, outcomes.cells.codes
    bounds = key_of.searchsorted(np.arange(count + 1))
    # A pair is a key and a text. Each is read once for each of the key's events.
    pairs, first = number_tuples(keys, codes)
    sizes = np.diff(bounds)[keys[first]]
    pair, event = np.repeat(np.arange(len(first)), sizes), ranges(bounds[keys[first]], sizes)
    text = codes[first][pair]
    outcome, bad = _as_stored(outcomes, text, events, event, numbers)
    if bad.any():
        culprit = np.full(len(first), -1)
        culprit[pair[bad][::-1]] = event[bad][::-1]
        reader.reject(
            np.flatnonzero(culprit[pairs] >= 0),
            outcomes.columns,
            lambda row: _problem(events.one(culprit[pairs[row]]), outcomes, row, numbers),
        )

    states = ~np.isnan(outcome)
    said = np.zeros(len(first), dtype=np.int64)
    np.add.at(said, pair[states], mixed(event[states], (outcome[states] + 0.0).view(np.int64)))
    stating = np.bincount(pair[states], minlength=len(first)) > 0

    def name(key: int) -> str:
        return quoted(events.ids[int(bounds[key])])

    if reader.good.all() and len(first) == count:
        rows = np.where(stating, first, -1)  # All the rows of each key say the same.
    else:
        rows = _undisputed(
            reader, keys, name, said.take(pairs), stating.take(pairs), outcomes.columns
        )
    times = np.full(count, UNTIMED)
    if resolved_at is not None:
        columns = list(reader.layout["resolved_at"].values())
        timed = _undisputed(
            reader, keys, name, resolved_at, stating.take(pairs) & (resolved_at != UNTIMED), columns
        )
        times[timed >= 0], rows[timed == DISPUTED] = resolved_at[timed[timed >= 0]], DISPUTED

    stands = np.zeros(len(first), dtype=bool)
    stands[pairs[rows[rows >= 0]]] = True
    chosen = np.flatnonzero(stands[pair] & states)
    chosen = chosen[stable_order(event[chosen])]
    event, annulled, locations = event[chosen], np.isinf(outcome[chosen]), reader.locations
    return PendingResolutions(
        event,
        np.where(annulled, ANNULLED, RESOLVED),
        np.where(annulled, np.nan, outcome[chosen]),
        times[key_of[event]],
        constant(0, len(event)),
        [reader.options.reason],
        lambda at: locations.cell(int(rows[key_of[event[at]]]), *outcomes.columns),
    )


def _as_stored(
    outcomes: Outcomes, text: Ints, events: Events, event: Ints, numbers: Numbers
) -> tuple[Floats, Bools]:
    """Read texts as events' outcomes: NaN for a blank, infinity to annul. Mark the bad ones."""
    outcome, texts = outcomes.truth.take(text), outcomes.cells.texts
    if (numeric := events.of_kind("numeric")[event]).any():
        values = numbers.parse(texts, outcomes.columns[0])[0]
        outcome[numeric] = np.where(np.abs(values) <= LARGEST, values, np.nan)[text[numeric]]
    blank, annuls = outcomes.blank.take(text), outcomes.annuls.take(text)
    outcome[blank] = np.nan
    if len(at := np.flatnonzero(events.of_kind("categorical")[event])):
        definition = events["definition"][event[at]]
        same, first = number_tuples(definition, text[at])
        distinct = zip(
            definition[first].tolist(), texts.gather(text[at][first]), blank[at][first], strict=True
        )
        positions = [_category(events.definitions[code], *rest) for code, *rest in distinct]
        outcome[at] = np.array(positions)[same]
    outcome[annuls] = np.inf
    return outcome, np.isnan(outcome) & ~blank


def _category(definition: Definition, text: str, is_blank: bool) -> float:
    labels, spellings = (
        definition.labels,
        () if is_blank else (text.casefold(), text.removesuffix(".0")),
    )
    alike = [text] if text in labels else [name for name in labels if name.casefold() in spellings]
    return labels.index(alike[0]) if len(alike) == 1 else np.nan


def _undisputed(
    reader: Reader,
    keys: Ints,
    name: Callable[[int], str],
    values: Ints,
    stated: Bools,
    columns: list[int],
) -> Ints:
    """Return the first row that states each key's value: -1 for none, or DISPUTED."""
    first, differing = reader.agreed(keys, int(keys.max()) + 1, values, stated)

    def why(row: int) -> Cause:
        other = int(first[keys[row]])
        here, there = (
            f"{reader.text(at, columns[0])} " if len(columns) == 1 else "" for at in (row, other)
        )
        return Cause(
            "contradiction",
            f"{here}conflicts with {there}{'in ' if there else ''}{reader.locations.row(other)}, "
            f"which is about the same event, {name(keys[row])}",
        )

    # Nothing says which row is right, so the event is left open and its forecasts are kept.
    reader.report(differing, columns, why)
    first[keys[differing]] = DISPUTED
    return first


def _problem(event: Event, outcomes: Outcomes, row: int, numbers: Numbers) -> Cause:
    """Say why a row's text is no outcome of this event."""
    text = outcomes.cells[row]
    if event.kind == "binary":
        advice = (
            "write 1 or 0, true or false, yes or no; or give {annul} if it annuls the event, "
            "{na} if it is a blank, {category} if the forecasts are of categories"
        )
        return Cause("bad_outcome", f"{quoted(text)} is not the outcome of a binary event", advice)
    if event.kind == "numeric":
        unread = np.isnan(numbers.parse(pl.Series([text]), outcomes.columns[0])[0][0])
        return not_a_number(text) if unread else Cause("bad_outcome", "must be within ±1e100")
    known = listed(event.categories, 20)
    cause = f"{quoted(text)} is not a category of {quoted(event.id)}, which has {known}"
    return Cause("bad_outcome", cause, "{categories} lists a new event's in full")


def _truth(words: pl.Series) -> Floats:
    meanings = {word: float(truth) for word, truth in TRUTH.items()}
    return words.replace_strict(meanings, default=np.nan, return_dtype=pl.Float64).to_numpy()


def _classified(reader: Reader, column: int) -> Outcomes:
    cells = reader.factor(column)
    words = cells.texts.str.to_lowercase().str.replace(r"^([01])(?:[.,]0*)?(?:e[+-]?0+)?$", "$1")
    return Outcomes(
        cells,
        [column],
        reader.blank(cells.texts),
        one_of(cells.texts, reader.options.annul),
        _truth(words),
    )


def _one_hot(reader: Reader, columns: dict[str, int]) -> Outcomes:
    size = len(columns)
    codes = np.full(reader.table.height, size)
    marks = np.zeros(reader.table.height, dtype=np.int32)
    annulled = np.zeros(reader.table.height, dtype=bool)
    for position, column in enumerate(columns.values()):
        flags = _classified(reader, column)
        annuls = flags.annuls
        unread = np.isnan(flags.truth) & ~annuls
        reader.reject(
            flags.cells.rows_where(unread & ~flags.blank),
            [column],
            lambda row: "must be 1 if its category occurred, and else 0 or blank",
        )
        occurred = flags.cells.rows_where(flags.truth == 1)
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
    texts, code = pl.Series([*categories, "", ""]), np.arange(len(categories) + 2) - len(categories)
    return Outcomes(
        Factor(codes, texts), columns, code == 0, code == 1, _truth(texts.str.to_lowercase())
    )
