"""From a snapshot to a board or a report, in pure steps. Each imports only those before it.

1. `selection`: which forecasts count, and for how long.
2. `benchmarks`: what the built-in entrants forecast, and what a skip scores.
3. `scores`: each entrant's score on each event.
4. `significance`: whether a difference is real.
5. `ranking`: one score and one rank for each entrant.
6. `decomposition`: miscalibration, discrimination and uncertainty.
7. `boards` and `reports`: the results.

A *row* is an entrant on a board, and a *cell* is its score on one event. A *span* is a forecast
with the time for which it stood, and its *loss* is its score before any averaging over time.
An event's *class* is the resolved events with the same kind, categories and reference class. The
*stand-in* is a forecast made from the class's earlier outcomes, and is scored for a skipped event.
"""
