"""The whole field in one picture, and its ranks over time."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from baserate.display.charts.chart import (
    MOST_LINES,
    Anchor,
    Axis,
    Chart,
    Dot,
    Label,
    Point,
    Trace,
    round_step,
    short,
    usual_range,
)
from baserate.display.formats import number, plain
from baserate.model.fields import BASE_RATE
from baserate.model.results.board import Board, HistoryRow, Row

MOST_DOTS = 300
MOST_NUMBERED = 60
# About the pixels of a plot on a wide screen, where names are shown, and of a letter.
WIDTH, HEIGHT, LETTER = 950, 440, 7

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Placed:
    row: Row
    point: Point


def calibration_map(board: Board) -> Chart | None:
    """Plot miscalibration against discrimination, where the board has them."""
    placed = _placed(board, lambda row: (row.get("mcb"), row.get("dsc")))
    if not placed:
        return None
    chart = _plane(placed, "Miscalibration (less is better)", "Discrimination (more is better)")
    x, y = chart.x, chart.y

    reach = min(x.end, y.end)
    worse = [(0, 0), (reach, reach), (x.end, reach), (x.end, 0)]
    chart.traces.append(Trace(worse, "zone", "Worse than the base rate", closed=True))
    # Entrants who answered different events faced different uncertainties.
    uncertainties = {round(each.row.get("unc") or 0, 9) for each in placed}
    shared = uncertainties.pop() if len(uncertainties) == 1 else None
    name = "Equal gain over the base rate" if shared is None else "Equal score"
    step, origin = round_step((x.end + y.end) / 10), shared or 0
    for at in range(math.ceil((origin - y.end) / step), math.floor((origin + x.end) / step) + 1):
        gain = origin - at * step
        left, right = max(0, -gain), min(x.end, y.end - gain)
        if right - left > 1e-6 * reach:
            chart.traces.append(Trace([(left, left + gain), (right, right + gain)], "guide", name))
            text = plain(round(gain, 12) if shared is None else at * step)
            chart.labels.append(Label((right, right + gain), text, "faint", "end", -4, -4))
    chart.labels.append(Label((0, y.end), "Calibrated and informed", "region", dx=6, dy=26))
    chart.labels.append(Label((0, 0), "↑ Calibrated and useless", "region", dx=-4, dy=27))
    chart.labels.append(Label((x.end, 0), "Misleading ↑", "region wide-only", "end", -4, 27))
    _add_entrants(chart, placed)
    return chart


def width_map(board: Board) -> Chart | None:
    """Plot the two things that a weighted interval score adds up: width, and misses."""

    def parts(row: Row) -> tuple[float | None, float | None]:
        over, under = row.get("overprediction"), row.get("underprediction")
        return row.get("dispersion"), None if over is None or under is None else over + under

    placed = _placed(board, parts)
    if not placed:
        return None
    chart = _plane(placed, "Cost of width (less is better)", "Cost of misses (less is better)")
    x, y = chart.x, chart.y
    step = round_step((x.end + y.end) / 10)
    for at in range(1, math.ceil((x.end + y.end) / step - 1e-9)):
        score = at * step
        left, right = max(0, score - y.end), min(x.end, score)
        ends = [(left, score - left), (right, score - right)]
        chart.traces.append(Trace(ends, "guide", "Equal mean score"))
        chart.labels.append(Label(ends[1], plain(score), "faint", "end", -4, -6))
    chart.labels.append(Label((0, 0), "↑ Sharp and right", "region", dx=-4, dy=27))
    chart.labels.append(Label((0, y.end), "Sharp and wrong", "region", dx=6, dy=26))
    _add_entrants(chart, placed)
    return chart


def leaders(board: Board) -> dict[str, str]:
    """Return the names of as many of today's leaders as a chart can follow, by id."""
    ranked = [row for row in board.rows if row["rank"] and row["entrant"] != BASE_RATE]
    return {row["entrant"]: row["name"] or row["entrant"] for row in ranked[:MOST_LINES]}


def rank_lines(board: Board, history: Sequence[HistoryRow]) -> Chart | None:
    """Follow today's leaders, and `base-rate`, back through the events."""
    names = leaders(board) | {BASE_RATE: BASE_RATE}
    times = sorted({row.at for row in history})
    if len(times) >= 10:
        del times[0]  # Ranks after the very first outcome are noise, and would fill the chart.
    lines: defaultdict[str, list[Point]] = defaultdict(list)
    for row in history:
        if row.rank and row.entrant in names and row.at >= times[0]:
            lines[row.entrant].append((row.at.timestamp(), row.rank))
    if len(times) < 2 or not lines:
        return None
    worst = max(2, *(int(rank) for line in lines.values() for _, rank in line))
    lowest = min(worst, 20)
    ranks = range(1, lowest + 1) if lowest <= 12 else [1, *range(5, lowest + 1, 5)]
    ticks = [(rank, f"{rank}+" if rank == lowest < worst else str(rank)) for rank in ranks]
    chart = Chart(
        f"The ranks of the leading entrants over time. Now first: {next(iter(names.values()))}.",
        Axis.of_times("Events resolved up to", times),
        Axis("Rank", lowest, 1, ticks),
        style="named",
    )
    free = -math.inf
    for entrant in sorted(lines, key=lambda entrant: lines[entrant][-1][1]):
        style = "reference" if entrant == BASE_RATE else f"series s{list(names).index(entrant)}"
        end = lines[entrant][-1]
        chart.traces.append(Trace(lines[entrant], style, names[entrant]))
        # Entrants that tie end on one spot, and their names go under each other.
        height = chart.place(end)[1] * 3.4
        free = max(height, free + 15)
        text = short(names[entrant])
        chart.labels.append(Label(end, text, "wide-only", dx=10, dy=round(4 + free - height)))
    return chart


def _placed(
    board: Board, place: Callable[[Row], tuple[float | None, float | None]]
) -> list[Placed]:
    found = []
    for row in board.page(0, MOST_DOTS).rows:
        x, y = place(row)
        if x is not None and y is not None and math.isfinite(x + y):
            found.append(Placed(row, (x, y)))
    return found


def _plane(placed: Sequence[Placed], across: str, up: str) -> Chart:
    """Start a chart from 0 on both axes, with room around the dots to name its corners."""
    marks = [each.point for each in placed if each.row["benchmark"]]
    right, top = (
        max([usual_range(each.point[at] for each in placed)[1], *(mark[at] for mark in marks)])
        for at in (0, 1)
    )
    return Chart(
        f"Each entrant as a dot. Across: {across}. Up: {up}. The table below has the numbers.",
        Axis.over(across, [0, 1.15 * right, top / 20], snug=True).padded(0.03, 0),
        Axis.over(up, [0, 1.22 * top, right / 20], snug=True).padded(0.13, 0),
        style="large",
    )


def _add_entrants(chart: Chart, placed: Sequence[Placed]) -> None:
    """Give each entrant a dot, and a name beside it where there is room. Leaders go first."""
    numbered = len(placed) <= MOST_NUMBERED
    pixels = [
        (x * WIDTH / 100, y * HEIGHT / 100) for x, y in (chart.place(e.point) for e in placed)
    ]
    radius = 10 if numbered else 4
    taken: list[Box] = [(x - radius, y - radius, x + radius, y + radius) for x, y in pixels]
    for corner in (label for label in chart.labels if label.style == "region"):
        x, y = chart.place(corner.point)
        x, y = x * WIDTH / 100 + corner.dx, y * HEIGHT / 100 + corner.dy
        taken.append((x, y - 11, x + LETTER * len(corner.text), y + 3))
    for at, (each, (x, y)) in enumerate(zip(placed, pixels, strict=True)):
        row, name = each.row, each.row["name"] or each.row["entrant"]
        title = f"{name}: {number(each.point[0])} across, {number(each.point[1])} up"
        text = str(row["rank"] or "") if numbered and (row["rank"] or 0) < 100 else ""
        beyond = each.point[0] > chart.x.end or each.point[1] > chart.y.end
        style = "benchmark" if row["benchmark"] else "beyond" if beyond else ""
        chart.dots.insert(0, Dot(each.point, style, title, text))
        if at >= MOST_NUMBERED and not row["benchmark"]:
            continue
        width = LETTER * len(short(name))
        sides: list[tuple[Anchor, float, float, float]] = [
            ("start", radius + 4, 0, x + radius + 4),
            ("end", -radius - 4, 0, x - radius - 4 - width),
            ("middle", 0, -radius - 9, x - width / 2),
            ("start", -radius, -radius - 9, x - radius),
            ("middle", 0, radius + 9, x - width / 2),
        ]
        for anchor, dx, dy, left in sides:
            box = (left, y + dy - 7, left + width, y + dy + 7)
            inside = 0 <= left <= WIDTH - width and y + dy >= 0
            if inside and not any(_overlap(box, other) for other in taken):
                taken.append(box)
                chart.labels.append(Label(each.point, short(name), "wide-only", anchor, dx, dy + 4))
                break


def _overlap(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def difference_axis(rows: Sequence[Row]) -> Axis:
    """Span the intervals of the rows that have a verdict, since the others can be vast."""
    judged = [row for row in rows if row["verdict"] != "too_few"]
    ends = [row["difference"] for row in rows]
    ends += [end for row in judged for end in (row["difference_low"], row["difference_high"])]
    low, high = usual_range(ends)
    # Each side of no difference keeps room for its heading.
    low, high = min(low, -high / 4, 0), max(high, -low / 4, 0)
    margin = (high - low) * 0.04 or 1
    return Axis("", low - margin, high + margin)
