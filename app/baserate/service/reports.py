"""The reports on one entrant or two, from a tournament or from forecasts that are not stored."""

from collections.abc import Sequence

import numpy as np

from baserate.errors import Invalid
from baserate.evaluation.reports.comparison import comparison
from baserate.evaluation.reports.decision import decision_value
from baserate.evaluation.reports.diagnostics.report import diagnostics
from baserate.evaluation.reports.monitor import monitor
from baserate.evaluation.reports.recalibration import recalibration
from baserate.evaluation.scores.record import Record
from baserate.evaluation.scores.table import table_with
from baserate.model.event_columns import cluster_hashes
from baserate.model.parameters import Method, MonitorOptions, Scope
from baserate.model.results.diagnostics import Diagnostics
from baserate.model.results.reports import Comparison, DecisionValue, Monitor, Recalibration
from baserate.model.stateless import DiagnosticsRequest
from baserate.scoring.forecasts import Form
from baserate.scoring.rules import RULES, natural_rule
from baserate.service.runtime.snapshots import View
from baserate.service.scoring import pairs_of, scores_of


def diagnostics_of(view: View, scope: Scope, entrant: str, *, bins: int = 10) -> Diagnostics:
    return view.queued(lambda: diagnostics(_record(view, scope, entrant), bins=bins))


def comparison_of(view: View, scope: Scope, a: str, b: str, *, lags: int = 0) -> Comparison:
    return view.queued(
        lambda: comparison(table_with(view.season(scope), scope, {"a": a, "b": b}), a, b, lags=lags)
    )


def monitor_of(view: View, scope: Scope, entrant: str, options: MonitorOptions) -> Monitor:
    return view.queued(lambda: monitor(view.season(scope), scope, entrant, options))


def recalibration_of(
    view: View,
    scope: Scope,
    entrant: str,
    *,
    method: Method | None = None,
    folds: int = 10,
    probabilities: Sequence[float] | None = None,
) -> Recalibration:
    """Evaluate a recalibration. Also apply it to `probabilities`, or raise if there is no map."""
    new = None if probabilities is None else np.array(probabilities, dtype=np.float64)
    with view.service.queue.slot():
        record = _record(view, scope, entrant)
        return recalibration(record, method=method, folds=folds, probabilities=new)


def decision_value_of(
    view: View, scope: Scope, entrant: str, *, cost: float, loss: float
) -> DecisionValue:
    if not 0 < cost < loss:
        raise Invalid.at("cost", "must be above 0 and below loss, or there is nothing to decide")
    return view.queued(lambda: decision_value(_record(view, scope, entrant), cost=cost, loss=loss))


def diagnose(body: DiagnosticsRequest, *, bins: int, anonymous: bool) -> Diagnostics:
    """Diagnose forecasts that come with their outcomes, storing nothing."""
    pairs, labels = pairs_of(body, anonymous=anonymous)
    numeric = {shape.kind == "numeric" for shape in pairs.shapes}
    if len(numeric) > 1:
        raise Invalid.at("/forecasts", "diagnose numeric forecasts and probabilities separately")
    quantiles = (pairs.forecasts.form == Form.QUANTILES).any()
    rule = RULES[body.rule or ("wis" if quantiles else natural_rule(pairs.shapes[0]))]
    if rule.across_kinds or not any(shape.kind in rule.kinds for shape in pairs.shapes):
        raise Invalid.at("/rule", f"{rule.name} needs {rule.needs}")
    body.check_options([rule.name])
    options = body.options.among({shape.kind for shape in pairs.shapes})
    score = scores_of(pairs, rule, options)
    weight = np.array(body.weights) if body.weights else np.ones(len(pairs))
    cluster = cluster_hashes(body.clusters) if body.clusters else pairs.event
    record = Record(pairs, score, weight, cluster, labels, rule, options)
    return diagnostics(record.in_order(), bins=body.bins or bins)


def _record(view: View, scope: Scope, entrant: str) -> Record:
    return table_with(view.season(scope), scope, {"entrant": entrant}).record(entrant)
