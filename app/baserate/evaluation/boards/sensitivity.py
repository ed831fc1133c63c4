"""Each entrant's rank under every rule that scores the same events."""

import numpy as np

from baserate.evaluation.boards.leaderboard import board_table
from baserate.evaluation.ranking.ranks import rank_rows
from baserate.evaluation.selection.season import Season
from baserate.model.parameters import BoardParameters
from baserate.model.results.board import RuleRanks, Sensitivity
from baserate.scoring.rules import RULE_OPTIONS, RULES


def sensitivity(season: Season, parameters: BoardParameters) -> Sensitivity:
    """Rank under the board's rule, and under every other that scores all the same events."""
    own = board_table(season, parameters)
    if not len(own.cells.events):
        return Sensitivity([], [])
    shapes = season.state.shapes_of(own.cells.events)
    by_rule: dict[str, dict[str, int]] = {}
    for rule in [own.rule, *(rule for rule in RULES.values() if rule is not own.rule)]:
        table = own
        if rule is not own.rule:
            fits = all(rule.fits(shape, own.options) for shape in shapes)
            if rule.gamed_by or rule.across_kinds or not fits:
                continue
            changes = {"rule": rule.name} | {
                name: None for name in RULE_OPTIONS if not rule.reads_option(name)
            }
            table = board_table(season, parameters.model_copy(update=changes))
        if np.array_equal(table.cells.events, own.cells.events):
            ranks = rank_rows(table, parameters).rank.tolist()
            by_rule[rule.name] = dict(zip(table.names, ranks, strict=True))
    first = by_rule[own.rule.name]
    names = sorted(first, key=lambda name: (first[name] == 0, first[name], name))
    rows = [
        RuleRanks(name, {rule: each.get(name) or None for rule, each in by_rule.items()})
        for name in names
    ]
    return Sensitivity(list(by_rule), rows)
