"""The rule that scores a tournament while nobody has chosen one."""

from collections import Counter
from collections.abc import Collection

from baserate.model.events import Event
from baserate.model.hubs import output_type
from baserate.scoring.forecasts import Form
from baserate.scoring.rules import natural_rule


def default_rule(event: Event, form: int, among: Collection[Event] = ()) -> str:
    """Name the rule that suits a forecast of this form on this event.

    Point forecasts get a rule under which the benchmark is a point too. Under `crps` it would be a
    whole distribution, and would beat better points. If another rule suits more of the events in
    `among`, that rule is returned instead.
    """
    own = natural_rule(event.shape)
    if among:
        suited = Counter(natural_rule(each.shape) for each in among)
        if suited[own] < max(suited.values()):
            return suited.most_common(1)[0][0]
    if event.kind != "numeric" or event.levels or form != Form.POINT:
        return own
    return "squared_error" if output_type(event) == "mean" else "absolute_error"
