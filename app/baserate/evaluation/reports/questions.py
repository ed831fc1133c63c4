"""Binary and categorical forecasts as yes-or-no questions: each category against the rest."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from baserate.evaluation.scores.record import Record
from baserate.model.results.diagnostics import BINARY, OTHERS
from baserate.scoring.arrays import Floats, Ints, ranges, starts_of

# Other categories are pooled: each costs its own redraws, and a rare one would be overfitted.
MOST_CATEGORIES = 20
MIN_EVENTS = 10


@dataclass(frozen=True)
class Questions:
    """Question i asks whether `names[category[i]]` was the outcome of the record's event `row[i]`.

    An event's questions are adjacent. Their squared errors, times `weight`, sum to its Brier score
    times its own weight.
    """

    p: Floats
    y: Floats
    row: Ints
    weight: Floats
    category: Ints
    names: list[str]

    @classmethod
    def of(cls, record: Record) -> "Questions":
        binary = record.is_binary
        forecasts = record.pairs.forecasts
        width = forecasts.width.astype(np.int64)
        p = forecasts.values[ranges(forecasts.start, width)]
        row = np.repeat(np.arange(len(record)), width)
        if binary.all():
            return cls(p, record.outcome, row, record.unit_weight, np.zeros_like(row), [BINARY])
        position = np.arange(len(p)) - starts_of(width)[row]
        outcome = record.outcome[row]
        y = np.where(binary[row], outcome, outcome == position)
        share = np.where(binary[row], 1.0, record.options.category_share)
        return cls(p, y, row, record.unit_weight[row] * share, *_categories(record))

    def starts(self, widths: Floats) -> Floats:
        """Lay each event's questions end to end from 0, and return where each one starts."""
        before = np.cumsum(widths) - widths
        starts: Floats = before - before[starts_of(np.bincount(self.row))][self.row]
        return starts


def _categories(record: Record) -> tuple[Ints, list[str]]:
    """Number and name the questions' categories. The rare ones are pooled."""
    labels = [record.labels[event] or (BINARY,) for event in record.pairs.event.tolist()]
    sets = Counter(labels)
    offered: Counter[str] = Counter()
    for names, events in sets.items():
        offered.update(dict.fromkeys(names, events))
    enough = min(MIN_EVENTS, len(labels))
    common = {name for name, events in offered.most_common(MOST_CATEGORIES) if events >= enough}
    kept = [name for name in offered if name in common]
    place = {name: at for at, name in enumerate(kept)}
    places = {names: [place.get(name, len(kept)) for name in names] for names in sets}
    category = np.array([at for names in labels for at in places[names]])
    return category, kept if len(kept) == len(offered) else [*kept, OTHERS]
