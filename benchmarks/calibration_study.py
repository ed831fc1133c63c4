"""Do the reports keep their promises? Seeded simulations, printed as docs/reports.md shows them."""

import argparse

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from baserate.demo import forecasters
from baserate.evaluation.reports.comparison import comparison
from baserate.evaluation.reports.diagnostics.report import diagnostics
from baserate.evaluation.reports.recalibration import recalibration
from baserate.evaluation.reports.recalibration_maps import FITS
from benchmarks.contests import Contest
from tests.evaluation.reports.records import binary, categorical, quantiles

# Events, events in a cluster, and the correlation of everything random within a cluster.
DESIGNS = [
    *[(events, 1, 0.0) for events in (30, 200, 2000)],
    *[(30, 3, 0.8), (200, 5, 0.8), (2000, 10, 0.8), (200, 5, 0.0)],
]
MISCALIBRATED, INFORMED = ("mislabelled", "misleading"), ("informed", "mislabelled")
LEVELS = (0.1, 0.5, 0.9)


class Draw:
    """The demo's world, with each cluster's events sharing part of their state and their luck."""

    def __init__(self, random, events, size=1, correlation=0.0):
        self.random, self.correlation = random, correlation
        self.cluster = np.arange(events) // size
        self.state, self.luck = self.normal(), self.normal()
        self.y = self.luck < -0.5 + 1.2 * self.state

    def normal(self):
        own = self.random.standard_normal(len(self.cluster))
        shared = self.random.standard_normal(self.cluster[-1] + 1)[self.cluster]
        return np.sqrt(self.correlation) * shared + np.sqrt(1 - self.correlation) * own

    def honest(self, known):
        signal = known * self.state + np.sqrt(1 - known**2) * self.normal()
        return ndtr((-0.5 + 1.2 * known * signal) / np.sqrt(1 + 1.44 * (1 - known**2)))

    def record(self, p):
        return binary(p, self.y, cluster=self.cluster)

    def contest(self, reports):
        return Contest("probability", self.y, reports, {"cluster": self.cluster})


def confused(honest):
    """Know the state, but mistake its highest twentieth for its lowest, and the reverse."""
    state = (ndtri(honest) + 0.5) / 1.2
    return np.where(np.abs(state) > ndtri(0.95), ndtr(-0.5 - 1.2 * state), honest)


def speakers(events, seed):
    y, forecasts = forecasters.draw(events, seed)
    kept = {name: forecasts[name] for name in ("honest", *forecasters.LOUDNESS)}
    return y, kept | {"confused": confused(forecasts["honest"])}


def repair_gains(random, events, trials):
    """Return each forecaster's deficit to the truth, and the mean gain of each repair.

    Repairs are fitted to `events` forecasts, and judged by their expected score on 20,000 others.
    """
    _, fresh = speakers(20_000, seed=0)
    deficit = {name: np.mean((p - fresh["honest"]) ** 2) for name, p in fresh.items()}
    gains = {(name, method): 0.0 for name in fresh for method in FITS}
    for _ in range(trials):
        y, forecasts = speakers(events, random.integers(2**32))
        for name, method in gains:
            order = np.argsort(forecasts[name])
            repair = FITS[method](forecasts[name][order], y[order], np.ones(events))
            left = np.mean((repair(fresh[name]) - fresh["honest"]) ** 2)
            gains[name, method] += (deficit[name] - left) / trials
    return deficit, gains


def alarms(draw):
    """Say which false alarms one record raises. None marks a report that declines to judge."""
    equals = draw.contest({"a": draw.honest(0.7), "b": draw.honest(0.7)}).scores()
    honest = draw.record(draw.honest(1))
    found = diagnostics(honest)
    unrelated = diagnostics(draw.record(ndtr(-0.5 + 1.2 * draw.normal())))
    judged = found.diagnosis != "too_few"
    return {
        "equals called different": comparison(equals, "a", "b").verdict in ("a", "b"),
        "honest called miscalibrated": found.diagnosis in MISCALIBRATED if judged else None,
        "unrelated called informed": unrelated.diagnosis in INFORMED if judged else None,
        "honest told `apply`": recalibration(honest).advice == "apply" if judged else None,
        "honest called not monotone": not found.monotone if judged else None,
    }


def other_alarms(draw):
    """The same for honest forecasts of three categories, and of three quantiles."""
    p = softmax(np.column_stack([draw.state, draw.normal(), 0 * draw.state]), axis=1)
    category = (p.cumsum(axis=1)[:, :-1] < ndtr(draw.luck)[:, None]).sum(axis=1)
    spread = np.exp(0.3 * draw.normal())
    q = draw.state[:, None] + spread[:, None] * ndtri(LEVELS)
    records = {
        "categories": categorical(p, category, cluster=draw.cluster),
        "quantiles": quantiles(q, draw.state + spread * draw.luck, LEVELS, cluster=draw.cluster),
    }
    return {name: diagnostics(each).diagnosis in MISCALIBRATED for name, each in records.items()}


def detections(draw):
    """Say which real faults one record reveals."""
    k, honest = forecasters.LOUDNESS["loud"], draw.honest(1)
    loud = draw.record(ndtr(-0.5 * np.sqrt((1 + 1.44 * k**2) / 2.44) + 1.2 * k * draw.state))
    muddled = diagnostics(draw.record(confused(honest)))
    return {
        "loud called miscalibrated": diagnostics(loud).diagnosis in MISCALIBRATED,
        "loud told `apply`": recalibration(loud).advice == "apply",
        "confused called not monotone": muddled.monotone is False,
    }


def rates(measure, random, design, trials):
    """Return the mean of each of a measure's findings, or None where it never judged."""
    findings = [measure(Draw(random, *design)) for _ in range(trials)]
    judged = {name: [f[name] for f in findings if f[name] is not None] for name in findings[0]}
    return {name: np.mean(values) if values else None for name, values in judged.items()}


def print_rates(measure, random, designs, trials):
    for at, design in enumerate(designs):
        events, size, correlation = design
        found = rates(measure, random, design, trials)
        if not at:
            _print_header(["events", "clusters", *found])
        clusters = f"{events // size} of {size}, correlation {correlation:g}"
        shares = ["too few" if rate is None else f"{rate:.1%}" for rate in found.values()]
        _print_row([f"{events:,}", clusters if size > 1 else "none", *shares])


def print_repairs(random, trials):
    for at, events in enumerate((200, 1000, 2000, 10_000)):
        deficit, gains = repair_gains(random, events, trials)
        if not at:
            _print_header(["forecasts", "method", *deficit])
        for method in FITS:
            cells = [
                f"{gains[name, method]:+.4f}" + (f" ({gains[name, method] / d:.0%})" if d else "")
                for name, d in deficit.items()
            ]
            _print_row([f"{events:,}", method, *cells])


def _print_header(names):
    _print_row(names)
    print("|---" * len(names) + "|")


def _print_row(cells):
    print("| " + " | ".join(cells) + " |", flush=True)


STUDIES = {
    "repairs": lambda random: print_repairs(random, 100),
    "alarms": lambda random: print_rates(alarms, random, DESIGNS, 300),
    "forms": lambda random: print_rates(other_alarms, random, [DESIGNS[1], DESIGNS[4]], 100),
    "power": lambda random: print_rates(detections, random, [*DESIGNS[1:3], DESIGNS[4]], 50),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", choices=list(STUDIES), help="default: all")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    for name in [arguments.study] if arguments.study else STUDIES:
        print(f"\n{name}, seed {arguments.seed}\n")
        STUDIES[name](np.random.default_rng(arguments.seed))
