"""Numbers as people read them, and the axes of charts."""

import math
from datetime import UTC, datetime, timedelta

import pytest

from baserate.display.charts.chart import Axis, usual_range
from baserate.display.formats import number, ordinal, percent


@pytest.mark.parametrize(
    ("value", "like", "text"),
    [
        (0.141479, None, "0.1415"),
        (4299.8326, None, "4,300"),
        (-0.00001, 0.2, "0.0000"),
        (-12.345, 300, "−12.3"),
        (0, None, "0"),
        (3e-9, None, "3e−09"),
        (math.inf, 0.2, "∞"),
        (None, None, "–"),
    ],
)
def test_number(value, like, text):
    assert number(value, like) == text


def test_a_share_is_never_rounded_to_none_or_all():
    shares = [0, 1e-5, 0.004, 0.5, 0.996, 0.99999, 1]
    assert list(map(percent, shares)) == ["0%", "<0.1%", "0.4%", "50%", "99.6%", ">99.9%", "100%"]


def test_ordinal():
    assert list(map(ordinal, [1, 12, 23, 111, 1002])) == ["1st", "12th", "23rd", "111th", "1,002nd"]


@pytest.mark.parametrize(
    "values", [[0], [5, 5], [-3, -3], [0, 0.093], [-1e200, 1e200], [1e9, 1e9 + 3], [0, 5e-324]]
)
def test_an_axis_holds_its_values_between_a_few_ticks(values):
    axis = Axis.over("", [*values, None, math.inf])
    assert axis.start <= min(values) and max(values) <= axis.end
    assert 2 <= len({text for _, text in axis.ticks}) == len(axis.ticks) <= 7
    assert (axis.at(axis.start), axis.at(axis.end), axis.at(math.inf)) == (0, 100, 100)


def test_a_wild_value_does_not_set_the_scale_of_many():
    assert usual_range([*range(20), 1000, None, math.inf]) == (0, 19)
    assert usual_range([0, 1, 1000]) == (0, 1000)


@pytest.mark.parametrize(
    ("hours", "labels"),
    [
        (3, ["10:00", "11:00", "12:00"]),
        (72, ["16 Jan", "17 Jan", "18 Jan"]),
        (24 * 365, ["Apr 2026", "Jul 2026", "Oct 2026", "Jan 2027"]),
    ],
)
def test_times_are_marked_at_round_moments(hours, labels):
    start = datetime(2026, 1, 15, 9, 20, tzinfo=UTC)
    axis = Axis.of_times("", [start, start + timedelta(hours=hours)])
    assert [text for _, text in axis.ticks] == labels
