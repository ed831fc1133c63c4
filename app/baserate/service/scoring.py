"""Scoring with nothing stored: forecasts and outcomes in, scores out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from baserate.errors import Invalid, Problem, ProblemList
from baserate.evaluation.reports.quantile_table import DEFAULT_LEVELS
from baserate.intake.forecasts import Targets, Validator, batch_of, check_complete
from baserate.intake.resolutions import outcome_number
from baserate.model.documents import ForecastForm
from baserate.model.events import Event
from baserate.model.fields import Score
from baserate.model.limits import LIMITS, past
from baserate.model.stateless import (
    DiagnosticsRequest,
    ExpectedLoss,
    Incentive,
    IncentiveRequest,
    Paired,
    RuleReply,
    ScoreReply,
    ScoreRequest,
)
from baserate.scoring.arrays import Floats, Ints
from baserate.scoring.forecasts import LEVEL_DECIMALS, Form, interval_levels
from baserate.scoring.forms import FORMS, standardise
from baserate.scoring.incentive import expected_losses
from baserate.scoring.pairs import Pairs
from baserate.scoring.rules import RULES, Options, Rule


def rules() -> list[RuleReply]:
    return [
        RuleReply(
            rule.name,
            rule.formula,
            rule.range,
            rule.needs,
            list(rule.kinds),
            rule.strictly_proper,
            not rule.gamed_by,
            rule.gamed_by,
        )
        for rule in RULES.values()
    ]


def pairs_of(
    body: ScoreRequest | DiagnosticsRequest, *, anonymous: bool
) -> tuple[Pairs, list[tuple[str, ...]]]:
    """Check and standardise the forecasts. Also return the labels of each one's categories."""
    locations = [f"/forecasts/{at}" for at in range(len(body.forecasts))]
    events = _events(body)
    ids = [event.id for event in events]
    batch = batch_of(body.forecasts, locations, [""] * len(locations), ids)
    distinct = list({event.id: event for event in events}.values())
    most = LIMITS.anonymous_numbers if anonymous else LIMITS.numbers
    checked = check_complete(Validator(batch, ProblemList()), Targets.of(distinct), most)
    outcomes = [
        outcome_number(event, outcome, f"/outcomes/{at}")
        for at, (event, outcome) in enumerate(zip(events, body.outcomes, strict=True))
    ]
    forecasts = standardise(checked.forecasts, checked.shapes, checked.shape)
    pairs = Pairs(
        forecasts, np.arange(len(events)), checked.shapes, checked.shape, np.array(outcomes)
    )
    readers, other_levels = _readings(body, pairs)
    if anonymous:
        _check_cost(pairs, pairs.level_counts() * bool(readers) + other_levels)
        # One forecast with many quantiles makes a report read all the others at those levels.
        if len(pairs) * (other_levels - len(DEFAULT_LEVELS) - 1) > LIMITS.anonymous_numbers:
            subject = f"each forecast is read at {other_levels:,} levels, which is "
            raise Invalid.at("/forecasts", past("anonymous_numbers", "numbers", subject))
    if readers > 1:
        pairs = pairs.with_quantiles()
    labels = {event.id: event.labels for event in distinct}
    return pairs, [labels[event.id] for event in events]


def scores_of(pairs: Pairs, rule: Rule, options: Options) -> Floats:
    """Score each forecast, or refuse those that the rule cannot score."""
    scores = rule.score(pairs, options)
    ProblemList().report(
        np.flatnonzero(np.isnan(scores)).tolist(),
        lambda row: Problem.at(f"/forecasts/{row}", f"the rule {rule.name} needs {rule.needs}"),
    )
    return scores


def score(body: ScoreRequest, *, anonymous: bool) -> ScoreReply:
    body.check_options(body.rules)
    pairs, _ = pairs_of(body, anonymous=anonymous)
    scores: dict[str, list[Score]] = {}
    means: dict[str, Score] = {}
    for at, name in enumerate(body.rules):
        if RULES[name].across_kinds:
            raise Invalid.at(f"/rules/{at}", f"{name} needs {RULES[name].needs}")
        if name in scores:
            continue
        values = scores_of(pairs, RULES[name], body.options)
        scores[name] = values.tolist()
        # One infinite loss outweighs a density that is infinite at the outcome.
        means[name] = np.inf if (values == np.inf).any() else float((values / len(values)).sum())
    return ScoreReply(scores, means, body.floor)


def incentive(body: IncentiveRequest) -> Incentive:
    rule = RULES[body.rule]
    if "binary" not in rule.kinds or rule.across_kinds:
        raise Invalid.at("/rule", f"{rule.name} is not a rule for a binary event")
    reports = np.union1d(np.arange(101) / 100, [body.belief])
    losses = expected_losses(rule, body.belief, reports)
    expected = [ExpectedLoss(*pair) for pair in zip(reports.tolist(), losses.tolist(), strict=True)]
    # A report within rounding of the belief has the same loss, and does not count as a tie.
    best = reports[losses <= losses.min() * (1 + 1e-13)]
    unique = best.max() - best.min() < 1e-6
    best_report = float(best[np.abs(best - body.belief).argmin()]) if unique else None
    return Incentive(expected, best_report, rule.strictly_proper)


def _readings(body: ScoreRequest | DiagnosticsRequest, pairs: Pairs) -> tuple[int, int]:
    """Return how often a forecast is read at its own levels, and at how many others at most."""
    if isinstance(body, ScoreRequest):
        reads = [RULES[name].reads for name in set(body.rules)]
        return reads.count("levels"), reads.count("median")
    # After the rule, the report reads every forecast at one set of levels: see `levels_of`.
    reading = RULES[body.rule].reads if body.rule else "levels"
    declared = max(len(shape.levels) for shape in pairs.shapes)
    if reading == "levels" and declared and len(pairs.shapes) == 1:
        return 2, 0
    tied = reading == "levels" or (pairs.forecasts.form == Form.QUANTILES).any()
    levels = max(len(DEFAULT_LEVELS), declared if tied else 0)
    return 2 * (reading == "levels"), levels + (reading == "median")


def _check_cost(pairs: Pairs, levels: Ints) -> None:
    """Refuse distributions that cost too much, if each forecast is read at this many levels."""
    costs = pairs.quantile_costs()
    if (total := int(costs @ levels)) <= LIMITS.anonymous_numbers:
        return
    row = int(costs.argmax())
    family = Form(pairs.forecasts.form[row]).name.lower()
    subject = (
        f"the distributions are read at {levels[row]:,} levels, and each {family} quantile "
        f"counts as {costs[row]}, which makes {total:,}: "
    )
    cause = past("anonymous_numbers", "numbers", subject)
    advice = "send fewer forecasts or levels at a time, or send a token"
    raise Invalid.at("/forecasts", replace(cause, advice=advice))


def _events(body: Paired) -> list[Event]:
    """Make up an event for each forecast. Forecasts with the same shape share one."""
    categories = body.categories or list(
        dict.fromkeys(label for form in body.forecasts for label in form.probabilities or ())
    )
    if len(categories) > LIMITS.categories:
        raise Invalid.at("/forecasts", past("categories", "categories"))
    binary = Event("binary", "binary")
    categorical = Event("categorical", "categorical", None, tuple(categories), body.ordered)
    numeric: dict[Sequence[float], Event] = {}
    events = []
    for at, form in enumerate(body.forecasts):
        kind = FORMS[form.pack({})[0]].kind
        if kind == "binary":
            events.append(binary)
        elif kind == "categorical":
            if len(categories) < 2 or (form.answer is not None and not body.categories):
                raise Invalid.at(f"/forecasts/{at}", "this forecast needs the list of categories")
            events.append(categorical)
        else:
            levels = tuple(body.levels or _own_levels(form, body.interval_level))
            if levels not in numeric:
                numeric[levels] = Event(str(len(numeric)), "numeric", levels=levels)
            events.append(numeric[levels])
    return events


def _own_levels(form: ForecastForm, interval_level: float | None) -> list[float]:
    if form.quantiles is not None:
        return sorted(np.round([float(level) for level in form.quantiles], LEVEL_DECIMALS).tolist())
    level = interval_level if form.interval is None else form.interval.level
    return [] if level is None else list(interval_levels(level).tolist())
