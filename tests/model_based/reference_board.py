"""Rankings and rows, worked out slowly from each event's scores."""

import math
from collections import defaultdict
from statistics import fmean

import numpy as np
from scipy.stats import t as student

from tests.model_based.reference_scores import scored_events

BUILT_IN = ("base-rate", "running-base-rate", "crowd")


def mean(events, value):
    if not events:
        return None
    return sum(each.weight * value(each) for each in events) / sum(each.weight for each in events)


def mean_score(events, name):
    return mean(events, lambda each: each.scores[name])


def answered(events, *names):
    return [each for each in events if all(name in each.scores for name in names)]


def finite(events, *names):
    return [e for e in answered(events, *names) if all(e.scores[n] < math.inf for n in names)]


def peer(events, name, field):
    def answers(event):
        return [event.scores[each] for each in field if finite([event], each)]

    def margin(event):
        return (
            event.scores[name] - fmean(answers(event))
            if answers(event) and name in event.scores
            else 0
        )

    most = max((len(answers(event)) for event in events), default=0)
    return mean(events, lambda event: margin(event) * (most / (most - 1) if most > 1 else 1))


def largest_group(events, field):
    """Return the most entrants that are linked by events in common. None if two groups tie."""
    groups = []
    for event in events:
        if here := {name for name in field if finite([event], name)}:
            linked = [group for group in groups if group & here]
            groups = [group for group in groups if not group & here] + [here.union(*linked)]
    groups.sort(key=len, reverse=True)
    if len(groups) > 1 and len(groups[0]) == len(groups[1]):
        return None
    return sorted(groups[0]) if groups else []


def relative_skill(events, name, field):
    ratios = []
    for rival in field:
        shared = finite(events, name, rival)
        if shared and (rival == name or mean_score(shared, rival) == mean_score(shared, name) == 0):
            ratios.append(1)
        elif shared and mean_score(shared, rival) > 0:
            ratios.append(mean_score(shared, name) / mean_score(shared, rival))
    return math.prod(ratios) ** (1 / len(ratios)) if ratios else None


def adjusted(events, names, group):
    events = [each for each in events if any(finite([each], name) for name in group)]
    cells = [(i, j) for i, n in enumerate(group) for j, e in enumerate(events) if finite([e], n)]
    design, target = np.zeros((len(cells), len(group) + len(events))), np.zeros(len(cells))
    for row, (i, j) in enumerate(cells):
        root = math.sqrt(events[j].weight)
        design[row, [i, len(group) + j]] = root
        target[row] = root * events[j].scores[group[i]]
    fitted = np.linalg.lstsq(design, target)[0][len(group) :]
    effects = {id(event): effect for event, effect in zip(events, fitted, strict=True)}
    typical = mean(events, lambda each: effects[id(each)])

    def effect_of(name):
        own = mean(finite(events, name), lambda each: each.scores[name] - effects[id(each)])
        return None if own is None else own + typical

    return {name: effect_of(name) for name in names}


def ranking_scores(events, names, field, query):
    """Return each one's score, or None where the definitions leave the board open."""
    ranking = query["ranking"]
    if ranking == "answered":
        return {name: mean_score(answered(events, name), name) for name in names}
    if ranking == "base_rate":
        return {n: mean(events, lambda e, n=n: e.scores.get(n, e.stand_in)) for n in names}
    infinite = {n: math.inf for n in names if finite(events, n) != answered(events, n)}
    if ranking == "peer":
        return {name: peer(events, name, field) for name in names} | infinite
    if (group := largest_group(events, field)) is None:
        return None
    if ranking == "adjusted":
        return adjusted(events, names, group) | infinite
    skills = {name: relative_skill(events, name, field) for name in names} | infinite
    unit = skills.get(query["reference"])
    unit = unit if unit and unit < math.inf else 1
    apart = {name: None for name in field if name not in group and name not in infinite}
    return {n: None if skill is None else skill / unit for n, skill in skills.items()} | apart


def swing(event, name, reference):
    """Return the largest change in the difference, and whether its opposite is as large."""
    now, *others = np.subtract(event.met(name, reference), event.met(reference, name))
    changes = [other - now for other in others]
    largest = max(changes, key=abs)
    return largest, abs(largest) > 1e-9 and any(abs(each + largest) < 1e-7 for each in changes)


def against(events, name, reference, query):
    """Return the row's fields that compare it with the reference."""
    shared = [each for each in events if each.met(name, reference)]
    if not shared:
        return {"skill": None, "difference": None, "difference_se": None, "verdict": "too_few"}
    if finite(shared, name, reference) != shared:
        return {}
    mine = mean(shared, lambda each: each.met(name, reference)[0])
    theirs = mean(shared, lambda each: each.met(reference, name)[0])
    clusters = defaultdict(list)
    for each in shared:
        clusters[each.event.get("cluster") or id(each)].append(each)
    count, total = len(clusters), sum(each.weight for each in shared)

    def squares(value):
        return sum(
            (sum(e.weight * value(e) for e in own) / total) ** 2 for own in clusters.values()
        )

    fields = {"difference": mine - theirs, "verdict": "too_few", "proven": False}
    if theirs > 1e-12:
        fields["skill"] = 1 - mine / theirs
    if count < 2:
        return fields
    residuals = squares(
        lambda e: e.met(name, reference)[0] - e.met(reference, name)[0] - (mine - theirs)
    )
    fields["difference_se"] = math.sqrt(count / (count - 1) * residuals)
    either_sign = any(
        swing(e, name, reference)[1] for own in clusters.values() if own[1:] for e in own
    )
    unvaried = query["rule"] == "squared_error" and len({each.outcome for each in events}) < 2
    if either_sign or unvaried:
        return {name: fields[name] for name in fields.keys() - {"verdict", "proven"}}
    unseen = 3 * squares(lambda e: swing(e, name, reference)[0]) * squares(lambda e: 1)
    spread = math.sqrt(fields["difference_se"] ** 2 + unseen)
    margin = student.ppf(0.975, count - 1) * spread
    if margin > 1e-3:
        fields["margin"] = margin
    if count >= 10:
        clear = abs(mine - theirs) > margin + 1e-14
        fields["verdict"] = "undecided" if not clear else "better" if mine < theirs else "worse"
        rivals = len({n for each in events for n in each.scores} - set(BUILT_IN))
        fields["proven"] = bool(clear and e_value((mine - theirs) / spread, count) >= 20 * rivals)
        if fields["proven"] and ("base-rate" in (name, reference) or query["timing"] != "last"):
            del fields["proven"]  # More is asked of these, which tests/fairness checks.
    return fields


def e_value(t, n):
    growth, freedom = 1 + 0.05 * n, n - 1
    return growth**-0.5 * ((1 + t**2 / freedom) / (1 + t**2 / (freedom * growth))) ** (n / 2)


def add_ranks(rows, ranked):
    def beats(a, b):
        a, b = rows[a], rows[b]
        if a["score"] == b["score"] == math.inf:
            return a["infinite"] < b["infinite"]
        tied = math.isclose(a["score"], b["score"], rel_tol=1e-12, abs_tol=1e-14)
        return a["score"] < b["score"] and not tied

    for name, row in rows.items():
        row["rank"] = row["entrant_rank"] = None
        if name in ranked:
            ahead = [other for other in ranked if beats(other, name)]
            row["rank"] = 1 + len(ahead)
            if name not in BUILT_IN:
                row["entrant_rank"] = 1 + sum(other not in BUILT_IN for other in ahead)


def board(all_events, query):
    """Return the board's counts and its rows by entrant. `query` names rule, timing, reference."""
    events, left_out = scored_events(all_events, query)
    query = {"ranking": "base_rate"} | query
    names = {"base-rate", *query.get("include", ())} | {n for each in events for n in each.scores}
    rows = {}
    for name in names:
        own = answered(events, name)
        rows[name] = {
            "mean": mean_score(own, name),
            "answered": len(own),
            "participation": len(own) / len(events) if events else 0,
            "infinite": len(own) - len(finite(own, name)),
            "backdated": sum(each.backdated(name) for each in events),
        } | against(events, name, query["reference"], query)
    least = query.get("min_participation", 0)
    field = [n for n in names if n not in BUILT_IN and rows[n]["participation"] >= least]
    if scores := ranking_scores(events, names, field, query):
        eligible = [name for name in names if name in field or name in BUILT_IN]
        for name in eligible:
            if scores[name] is not None:
                rows[name]["score"] = scores[name]
        if query["ranking"] == "pairwise" and "min_participation" not in query:
            most = max((rows[name]["answered"] for name in field), default=0)
            eligible = [name for name in eligible if rows[name]["answered"] >= most / 2]
        add_ranks(rows, [name for name in eligible if scores[name] is not None])
    return {"events": len(events), "left_out": left_out, "rows": rows}
