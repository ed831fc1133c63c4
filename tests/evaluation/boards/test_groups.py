"""A group's board, which is computed on its own events, is the board that `tag=` gives."""

import json

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from baserate.errors import Invalid
from baserate.evaluation.boards.groups import group_boards
from baserate.evaluation.boards.leaderboard import board
from baserate.evaluation.selection.season import Season
from baserate.model.output import as_json
from baserate.model.parameters import BoardParameters
from benchmarks.contests import imported
from tests.fairness.test_row_order import RANKINGS, drawn, nearly

FORMS = ["probability", "probabilities", "point", "quantiles", "samples"]


def outcome(compute):
    try:
        return as_json(compute())
    except Invalid as refusal:
        return as_json(refusal.detail)


@settings(max_examples=120)
@given(st.integers(0, 10**6), st.sampled_from(FORMS), st.sampled_from(RANKINGS))
def test_each_group_has_the_board_of_its_tag(seed, form, ranking):
    random = np.random.default_rng(seed)
    contest = drawn(random, form, events := int(random.integers(3, 40)))
    contest.settings["g"] = random.integers(3, size=events)
    table, options = contest.table(random.choice(["untimed", "dated"]))
    snapshot = imported(table, options | {"tags": "g"})
    more = {
        "rule": "squared_error" if form == "point" else None,
        "transform": "log1p" if form in FORMS[2:] else None,
        "reference": min(each.id for each in snapshot.entrants.values()),
        "include": ["crowd", "running-base-rate"],
    }
    chosen = {name: value for name, value in more.items() if random.random() < 0.5}
    parameters = BoardParameters(ranking=ranking, **chosen)
    season = Season.of(snapshot, parameters)

    def by_tag(group):
        tagged = parameters.model_copy(update={"tag": (f"g:{group}",)})
        return {**vars(board(season, tagged)), "group": group}

    groups = sorted({event.tags["g"] for event in snapshot.events.objects()})
    found = outcome(lambda: list(group_boards(season, parameters, "g")))
    expected = outcome(lambda: list(map(by_tag, groups)))
    assert json.loads(found) == json.loads(expected, parse_float=nearly)
