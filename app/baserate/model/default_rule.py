"""The rule that scores a tournament while nobody has chosen one."""

from collections import Counter

import numpy as np

from baserate.model.event_table import Events
from baserate.model.hubs import of_hub
from baserate.scoring.arrays import Ints
from baserate.scoring.forecasts import Form
from baserate.scoring.rules import natural_rule


def default_rule(events: Events, form: int, votes: Ints | None = None) -> str:
    """Name the rule that suits forecasts of this form on most of these events, or of their `votes`.

    Point forecasts get a rule under which the benchmark is a point too. Under `crps` it would be a
    whole distribution, and would beat better points.
    """
    suited = _suited(events, votes)
    if form == Form.POINT and (points := suited.pop("crps", 0)):
        if (means := of_hub(events)).any():
            means = means & (events.tag("output_type") == "mean").fill_null(False).to_numpy()
            suited["squared_error"] = _suited(events, means * (1 if votes is None else votes))[
                "crps"
            ]
        suited["absolute_error"] = points - suited["squared_error"]
    return max(sorted(suited), key=suited.__getitem__)


def first_rule(event: Events, form: int, among: Events) -> str:
    """Name the `default_rule` of one event, unless another suits more of the events `among`."""
    (own,), suited = _suited(event), _suited(among)
    if suited[own] < max(suited.values(), default=0):
        return suited.most_common(1)[0][0]
    return default_rule(event, form)


def _suited(events: Events, votes: Ints | None = None) -> Counter[str]:
    counts, suited = np.bincount(events["definition"], votes), Counter[str]()
    for code in np.flatnonzero(counts).tolist():
        suited[natural_rule(events.definitions[code].shape)] += int(counts[code])
    return suited
