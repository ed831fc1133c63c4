"""One entrant's record: what the reports on a forecaster are computed from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from baserate.scoring.arrays import Bools, Floats, Ints, Rows
from baserate.scoring.forecasts import Kind
from baserate.scoring.keys import distinct_values
from baserate.scoring.pairs import Pairs
from baserate.scoring.rules import Options, Rule


@dataclass(frozen=True)
class Record:
    """An entrant's scored forecasts, one for each event.

    `pairs` holds the forecast that stood last. `score` is the event's score on the board, so under
    `time_averaged` it also reflects earlier forecasts. Events with equal `cluster` are one
    observation. `labels[e]` names the categories of the event `pairs.event[i] == e`.

    On series, a cluster holds much that is only loosely related, so each `stretch` of a series is
    an observation instead. On a scaled board, `standard` has the naive forecast of each event
    and the inverse of its scale, which make values of different series comparable.
    """

    pairs: Pairs
    score: Floats
    weight: Floats
    cluster: Ints
    labels: Sequence[tuple[str, ...]]
    rule: Rule
    options: Options
    time_averaged: bool = False
    stretch: Ints | None = None
    standard: Floats | None = None

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, rows: Ints | Bools) -> "Record":
        return replace(
            self,
            pairs=self.pairs[rows],
            score=self.score[rows],
            weight=self.weight[rows],
            cluster=self.cluster[rows],
            stretch=None if self.stretch is None else self.stretch[rows],
            standard=None if self.standard is None else self.standard[rows],
        )

    def in_order(self) -> "Record":
        """Sort the events by their values, so that seeded draws do not depend on input order."""
        return self[np.lexsort((self.cluster, self.weight, self.score, self.outcome))]

    @property
    def outcome(self) -> Floats:
        return self.pairs.outcome[self.pairs.event]

    @cached_property
    def kinds(self) -> set[Kind]:
        pairs = self.pairs
        return {pairs.shapes[shape].kind for shape in np.unique(pairs.shape[pairs.event])}

    @cached_property
    def is_binary(self) -> Bools:
        binary = np.array([shape.kind == "binary" for shape in self.pairs.shapes], dtype=bool)
        return binary[self.pairs.shape[self.pairs.event]]

    @cached_property
    def unit_weight(self) -> Floats:
        """The weights, scaled to average 1. None underflows, which would leave a 0/0."""
        return np.maximum(self.weight / float(self.weight.mean()), 1e-100)

    @cached_property
    def observation(self) -> Ints:
        """Each event's cluster, numbered from 0 in order of first appearance."""
        _, first, cluster = np.unique(self.cluster, return_index=True, return_inverse=True)
        return np.argsort(np.argsort(first))[cluster]

    @cached_property
    def clusters(self) -> int:
        return int(self.observation.max(initial=-1)) + 1

    @cached_property
    def observations(self) -> int:
        return self.observations_among(slice(None))

    def observations_among(self, rows: Rows) -> int:
        return len(
            distinct_values((self.observation if self.stretch is None else self.stretch)[rows])
        )

    @property
    def clustered(self) -> bool:
        return self.clusters < len(self)

    def mean(self, values: Floats | Bools) -> float:
        """Return the weighted mean of a value for each event, or NaN if there are none."""
        with np.errstate(over="ignore", invalid="ignore"):
            return float(np.average(values, weights=self.unit_weight)) if len(self) else np.nan
