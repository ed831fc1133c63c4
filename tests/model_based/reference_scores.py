"""Each entrant's score on each event, worked out slowly from the whole record.

Times are microseconds. An event is its definition, with its `forecasts` and `resolutions` in the
order in which they were stored.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean, median_low

from tests.model_based import reference_rules as rules

DAY = 86_400_000_000


class NothingToAverage(Exception):
    pass


@dataclass(eq=False)
class Settled:
    """A resolved event. `spans` holds (share of the event's score, {entrant: standing form}).

    `averaged_from` is its opening, if it is averaged over time. `rates` is `spans` with each
    form's scores: under the outcome, and then under each other one.
    """

    event: dict
    outcome: object
    resolved_at: int
    cutoff: int
    spans: list
    averaged_from: int | None
    stored: list
    scores: dict = field(default_factory=dict)
    rates: list = field(default_factory=list)
    stand_in: float = math.nan

    @property
    def weight(self):
        return self.event.get("weight") or 1

    @property
    def forecast(self):
        return any(standing for _, standing in self.spans)

    @property
    def live(self):
        return any(each["made_at"] == each["received_at"] for each in self.event["forecasts"])

    @property
    def stored_at(self):
        return max(self.event["resolutions"][0]["received_at"], self.resolved_at)

    @property
    def known_at(self):
        closes, undated = self.event.get("closes_at"), self.resolved_at == self.stored_at
        past = closes is not None and closes < self.event["created_at"]
        return closes + 1 if undated and past else self.resolved_at

    @property
    def untimed(self):
        timed = self.live or self.event.get("closes_at") or self.resolved_at < self.stored_at
        return not timed

    def knows(self, other):
        """Say whether its entrants could have known another event's outcome."""
        event, when = self.event, other.stored_at if self.live else other.known_at
        first_day = when <= (event.get("opens_at") or event["created_at"]) + DAY
        if self.live and not event.get("closes_at") and not first_day:
            return False
        in_time = when <= (self.averaged_from or self.cutoff)
        return in_time and (self.untimed or when < self.known_at)

    def met(self, name, other):
        """Return one's scores under each outcome, over the time that both had a forecast."""
        both = [
            (share, rates[name]) for share, rates in self.rates if {name, other} <= rates.keys()
        ]
        return [sum(each) for each in zip(*([s * r for r in own] for s, own in both), strict=True)]

    def backdated(self, name):
        return sum(
            each["entrant"] == name
            and each["made_at"] != each["received_at"]
            and (each["made_at"] or 0) <= self.cutoff
            and bool(self.averaged_from or each["received_at"] >= self.cutoff)
            for each in self.stored
            if self.live
        )


def settle(event, resolution, timing, as_of):
    opens, closes = event.get("opens_at"), event.get("closes_at")
    cutoff = min(resolution["resolved_at"], closes or math.inf)
    stored = [each for each in event["forecasts"] if each["received_at"] <= as_of]
    stored.sort(key=lambda each: each["made_at"] or -math.inf)
    times = [each["made_at"] for each in stored if each["made_at"]]
    opens = opens or min([event["created_at"], *times])

    def standing(time):
        last = {f["entrant"]: f["form"] for f in stored if (f["made_at"] or -math.inf) <= time}
        return {entrant: form for entrant, form in last.items() if form}

    if timing == "last" or closes is None or opens >= cutoff:
        spans, opens = [(1, standing(cutoff))], None
    else:
        moments = sorted({opens, cutoff, *(time for time in times if opens < time < cutoff)})
        spans = [((b - a) / (closes - opens), standing(a)) for a, b in pairwise(moments)]
    return Settled(
        event, resolution["outcome"], resolution["resolved_at"], cutoff, spans, opens, stored
    )


def class_of(settled):
    event = settled.event
    categories = (
        event["categories"] if event.get("ordered") else sorted(event.get("categories", ()))
    )
    return event["kind"], categories, event.get("reference_class")


def classmates(this, everything, class_of=class_of):
    """Return the other events of an event's class that are not in its cluster."""
    cluster = this.event.get("cluster")
    return [
        other
        for other in everything
        if other.forecast and class_of(other) == class_of(this) and other is not this
        if cluster is None or other.event.get("cluster") != cluster
    ]


def benchmarks(this, everything):
    """Return the forecasts of `base-rate` and of the stand-in. Either may be None."""
    event = this.event
    if event.get("base_rate"):
        return event["base_rate"], event["base_rate"]
    known = [other.outcome for other in classmates(this, everything) if this.knows(other)]
    if event["kind"] == "numeric":
        return [{"samples": known} if known else None] * 2
    names = rules.outcomes_of(event)
    stand_in = told = {name: (known.count(name) + 1) / (len(known) + len(names)) for name in names}
    of_kind = [o for o in everything if o.forecast and o.event["kind"] == event["kind"]]
    alike = [other for other in of_kind if class_of(other)[:2] == class_of(this)[:2]]
    one_class = all(class_of(other) == class_of(this) for other in of_kind)
    varied = len({other.outcome for other in alike}) > 1
    if (one_class or not known) and varied and 2 * len(alike) >= len(of_kind):
        total = sum(other.weight for other in alike)
        told = {name: sum(o.weight for o in alike if o.outcome == name) / total for name in names}
    return rules.as_form(told, event), rules.as_form(stand_in, event)


def worst_sane(this, rule, halved):
    held = defaultdict(list)
    for share, standing in this.spans:
        for name, form in standing.items():
            if (value := rules.score(rule, form, this.event, this.outcome, halved)) is not None:
                held[name].append((value, share))
    field = [fmean(*zip(*own, strict=True)) for own in held.values()]
    return max(each for each in field if each <= 10 * median_low(field)) if field else None


def plain_skip(this, everything, rule, halved):
    def score(form):
        return rules.score(rule, form, this.event, this.outcome, halved) if form else None

    if (stand_in := score(benchmarks(this, everything)[1])) is not None:
        return stand_in
    others, zero = [other.outcome for other in classmates(this, everything)], score({"point": 0})
    least = score({"samples": others}) if others else 0
    if least < 1e-12:
        of_all = [
            each.outcome for each in classmates(this, everything, lambda each: each.event["kind"])
        ]
        pooled = score({"samples": of_all}) if of_all else 0
        least = min(zero, pooled) if pooled > 1e-12 else zero
    return max(least, min(worst_sane(this, rule, halved), 10 * max(least, zero)))


def skip_score(this, covered, everything, rule, halved):
    def may_be_capped(each):
        untimed = each.event["kind"] == "numeric" and each.untimed
        scored = untimed and worst_sane(each, rule, halved) is not None
        return scored and not each.event.get("base_rate") and class_of(each) == class_of(this)

    def capped(each):
        return min(plain_skip(each, everything, rule, halved), 3 * worst_sane(each, rule, halved))

    if not may_be_capped(this):
        return plain_skip(this, everything, rule, halved)
    losses = defaultdict(list)
    for each in filter(may_be_capped, covered):
        for name, form in each.spans[0][1].items():
            if (value := rules.score(rule, form, each.event, each.outcome, halved)) is not None:
                losses[name].append(1.5 * value - capped(each))
    votes = sum(len(own) * (1 if sum(own) >= 0 else -1) for own in losses.values())
    return plain_skip(this, everything, rule, halved) if votes >= 0 else capped(this)


def other_outcomes(this, everything, rule):
    if this.event["kind"] != "numeric":
        return [each for each in rules.outcomes_of(this.event) if each != this.outcome]
    if rule != "squared_error":
        return [1e5, -1e5]
    alike = [o.outcome for o in everything if o.forecast and class_of(o) == class_of(this)]
    return [max(alike), min(alike)]


def score_event(this, covered, everything, rule, halved, include):
    """Fill in `scores` and `rates`, for everyone who answered, and `stand_in`."""

    def score(form, outcome=this.outcome):
        value = rules.score(rule, form, this.event, outcome, halved) if form else None
        surprise = rule == "log" and outcome != this.outcome
        return -math.log(math.exp(-value) + 1e-6) if surprise else value

    spans = [
        (share, {name: form for name, form in standing.items() if score(form) is not None})
        for share, standing in this.spans
    ]
    if not any(forms for _, forms in spans):
        return
    base_rate, stand_in = benchmarks(this, everything)
    skip = skip_score(this, covered, everything, rule, halved)
    for _, forms in spans:
        if forms and "crowd" in include:
            forms["crowd"] = rules.crowd_of(rule, list(forms.values()), this.event)
        if score(base_rate) is not None:
            forms["base-rate"] = base_rate
            if "running-base-rate" in include:
                forms["running-base-rate"] = stand_in

    outcomes = [this.outcome, *other_outcomes(this, everything, rule)]
    this.rates = [
        (share, {name: [score(form, each) for each in outcomes] for name, form in forms.items()})
        for share, forms in spans
    ]
    this.stand_in = sum(share for share, _ in spans) * skip
    for name in {name for _, forms in spans for name in forms}:
        this.scores[name] = sum(share * rates.get(name, [skip])[0] for share, rates in this.rates)


def has_tags(event, wanted):
    pairs = [tag.split(":") for tag in wanted]
    return all([key, event.get("tags", {}).get(key)] in pairs for key, _ in pairs)


def scored_events(events, query):
    """Return the board's events, scored, and the counts of those left out."""
    as_of, rule = query.get("as_of", math.inf), query["rule"]
    everything, annulled = [], 0
    for event in events:
        stored = [each for each in event["resolutions"] if each["received_at"] <= as_of]
        if stored and stored[-1]["action"] == "resolve":
            everything.append(settle(event, stored[-1], query["timing"], as_of))
        elif stored and stored[-1]["action"] == "annul":
            cutoff = min(stored[-1]["resolved_at"], event.get("closes_at") or math.inf)
            annulled += is_chosen(event, cutoff, query)
    chosen = [each for each in everything if is_chosen(each.event, each.cutoff, query)]
    kinds = [query["kind"]] if "kind" in query else ["binary", "categorical", "numeric"]
    covered = [s for s in chosen if s.event["kind"] in kinds and rules.covers(rule, s.event)]
    insisted = covered if query.get("insists") else [each for each in everything if each.forecast]
    averages = any(each.forecast and each.averaged_from for each in insisted)
    if query["timing"] == "time_averaged" and not averages and any(e.forecast for e in covered):
        raise NothingToAverage
    halved = any(each.event["kind"] == "binary" and each.forecast for each in covered)
    for each in covered:
        score_event(each, covered, everything, rule, halved, query.get("include", ()))
    board = [each for each in covered if each.scores]
    unforecast = sum(not each.forecast for each in chosen)
    other_kind = len(chosen) - len(board) - unforecast
    return board, {"annulled": annulled, "other_kind": other_kind, "unforecast": unforecast}


def is_chosen(event, cutoff, query):
    in_time = query.get("from", -math.inf) <= cutoff <= query.get("to", math.inf)
    return in_time and has_tags(event, query.get("tag", ()))
