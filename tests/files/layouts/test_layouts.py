"""From columns to forecasts, events and outcomes."""

from dataclasses import replace
from random import Random

import pytest

from baserate.model.events import Event
from tests.files.reading import forecasts, outcomes, read, refusal, skipped, values

BINARY = "entrant,event,probability,outcome\n"
QUANTILES = "entrant,event,level,value\n"
CATEGORIES = "entrant,event,category,probability,outcome\n"


def test_scattered_rows_are_gathered_in_order_of_first_mention():
    upload = read(QUANTILES + "b,q,0.9,9\na,q,0.1,2\nb,q,0.10,1\na,r,50%,5\na,q,0.9,8\n")
    assert forecasts(upload) == [
        ("b", "q", {0.9: 9, 0.1: 1}),
        ("a", "q", {0.1: 2, 0.9: 8}),
        ("a", "r", {0.5: 5}),
    ]
    assert str(upload.batch.location(2, "forecast")) == 'line 5, column "value"'


def test_a_new_event_takes_the_levels_that_most_forecasts_use():
    sets = {"a": [0.1, 0.5, 0.9], "b": [0.5, 0.25], "c": [0.25, 0.5], "d": [0.1, 0.9]}
    rows = "".join(f"{who},q,{level},1\n" for who, levels in sets.items() for level in levels)
    upload = read(QUANTILES + rows + "a,tie,0.5,1\nb,tie,0.5,1\nb,tie,0.9,1\n")
    assert [event.levels for event in upload.events.objects()] == [(0.25, 0.5), (0.5, 0.9)]
    assert "shortens 1 forecast" in upload.notes[0]


def test_equal_rows_count_once_and_conflicting_ones_name_both_lines():
    samples = "entrant,event,sample,value\na,q,1,5\na,q,01,5\na,q,1,5\n"
    assert values(read(samples)) == [[5, 5]]
    assert refusal(samples + "a,q,01,6\n").startswith(
        'line 5, column "value": conflicts with line 3'
    )
    assert values(read(samples + "a,q,01,6\nb,q,1,7\n", on_error="skip")) == [[7]]


def test_each_time_makes_a_forecast_and_at_equal_times_the_later_line_stands():
    rows = [
        (1, "x", 0.2),
        (1, "y", 0.8),
        (2, "x", 0.4),
        (2, "y", 0.6),
        (2, "x", 0.3),
        (2, "y", 0.7),
    ]
    data = "event,made_at,category,probability\n" + "".join(
        f"q,2025-01-0{day},{category},{p}\n" for day, category, p in rows
    )
    assert values(read(data, as_entrant="a")) == [{"x": 0.2, "y": 0.8}, {"x": 0.3, "y": 0.7}]


@pytest.mark.parametrize(
    "row", ["a,q,2,x,{}", "a,q,,2,{}", "a,q,2,2,soon", ",q,2,2,{}", "a,,2,2,{}", "a,q,2,2,5,{}"]
)
def test_a_bad_row_takes_its_whole_forecast_with_it(row):
    rows = ["a,q,1,1,{}", row, "b,q,1,3,{}", "b,q,2,4,{}"]
    data = "entrant,event,sample,value,made_at\n" + "\n".join(rows).replace("{}", "2025-01-01")
    upload = read(data, on_error="skip")
    assert forecasts(upload) == [("b", "q", [3, 4])]
    assert upload.batch.entrants == ["b"]
    assert [location[:6] for location in skipped(upload)] == ["line 3"]


@pytest.mark.parametrize(
    ("row", "kept"),
    [
        (",q,3,9", ["b q", "a r"]),
        ("a,,3,9", ["b q", "c q"]),
        (",,3,9", ["b q"]),
        (",q,3,many", ["b q", "a r"]),
        (",q,,9", ["a r"]),
        ("q,3,9", []),
        ("a,q,3,9,5", ["b q", "c q", "a r"]),
        (",q,1,9", ["a q", "b q", "c q", "a r"]),
        ("Source: the survey", ["a q", "b q", "c q", "a r"]),
    ],
)
def test_a_stray_row_takes_every_forecast_that_it_may_belong_to(row, kept):
    sizes = {"a,q": 2, "b,q": 3, "c,q": 2, "a,r": 2}
    rows = [f"{key},{sample + 1},5" for key, size in sizes.items() for sample in range(size)]
    for seed in range(10):
        shuffled = Random(seed).sample([*rows, row], len(rows) + 1)
        upload = read("\n".join(["entrant,event,sample,value", *shuffled]), on_error="skip")
        assert sorted(f"{who} {event}" for who, event, _ in forecasts(upload)) == sorted(kept)


def test_a_skipped_row_creates_nothing():
    upload = read(BINARY + "a,q,0.5,1\nb,r,x,1\nc,s,0.5,maybe\n", on_error="skip")
    assert ([e.id for e in upload.events.objects()], upload.batch.entrants) == (["q"], ["a"])
    assert outcomes(upload) == {"q": True}


def test_a_blank_forecast_needs_no_entrant_and_a_blank_outcome_leaves_the_event_open():
    upload = read(BINARY + "NA,q,NA,1\n,q,,\na,r,0.5,\na,q,0.5,\n")
    assert (upload.batch.entrants, outcomes(upload)) == (["a"], {"q": True})
    assert upload.notes == [
        'Left out 2 blank forecast cells, the first at line 2, column "probability".'
    ]


def test_entrant_columns():
    data = "event,A,B\nq,0.1,\nr,0.3,0.4\n"
    upload = read(data, entrant_columns="A,bob:B")
    assert forecasts(upload) == [("A", "q", 0.1), ("A", "r", 0.3), ("bob", "r", 0.4)]
    assert str(upload.batch.location(2, "forecast")) == 'line 3, column "B"'
    assert read(data, entrant_columns="A,B", kind="numeric").events.objects()[0].kind == "numeric"
    upload = read("event,level,A,B\nq,0.1,1,2\nq,0.9,3,4\n", entrant_columns="A,B", level="level")
    assert forecasts(upload) == [("A", "q", {0.1: 1, 0.9: 3}), ("B", "q", {0.1: 2, 0.9: 4})]


def test_each_event_has_its_own_categories_unless_they_are_listed():
    data = CATEGORIES + "a,q,x,0.5,X\na,q,NA,0.5,\na,r,y,1,NA\nb,r,z,1,\na,s,x,1,NA\na,s,NA,0,NA\n"
    upload = read(data)
    assert [e.categories for e in upload.events.objects()] == [("x", "NA"), ("y", "z"), ("x", "NA")]
    assert outcomes(upload) == {"q": "x", "s": "NA"}
    event = read(data, categories="z,y,x,NA").events.objects()[0]
    assert (event.categories, event.ordered) == (("z", "y", "x", "NA"), True)


def test_a_long_layout_may_mark_the_category_that_occurred():
    assert outcomes(read(CATEGORIES + "a,q,x,0.4,0\na,q,y,0.6,1\n")) == {"q": "y"}
    assert outcomes(read(CATEGORIES + "a,q,0,0.4,1\na,q,1,0.6,1\n")) == {"q": "1"}


def test_a_column_of_topics_called_category_is_passed_over():
    upload = read(CATEGORIES + "a,q,sport,0.4,0\nb,q,sport,0.6,0\na,r,politics,0.9,1\n")
    assert (values(upload), outcomes(upload)) == ([0.4, 0.6, 0.9], {"q": False, "r": True})


def test_ids_tags_and_attributes():
    data = "Day,Team,league,Weight,probability\n1,A,x,2,0.5\n1,A,,,0.5\n2,A,y,,0.5\n"
    first, second = read(
        data, as_entrant="a", event="day,team", tags="league", cluster="day"
    ).events.objects()
    tags = {"day": "1", "team": "A", "league": "x"}
    assert first == Event("1|A", "binary", weight=2, tags=tags, cluster="1")
    assert (second.id, second.weight) == ("2|A", None)


def test_rows_are_numbered_before_they_are_chosen():
    data = "set,n,probability\nx,1,0.1\n\ny,1.0,0.2\nz,1,0.3\nz,2,0.4\n"
    upload = read(data, as_entrant="a", event="@row", where=["set:y", "set:z", "n:1"])
    assert forecasts(upload) == [("a", "2", 0.2), ("a", "3", 0.3)]
    assert str(upload.batch.location(1, "forecast")) == 'line 5, column "probability"'


KNOWN = [
    Event("b", "binary", tags={"place": "06", "week": "1"}),
    Event("n", "numeric", levels=(0.5,), tags={"place": "06", "week": "1"}),
    Event("c", "categorical", categories=("1", "2"), tags={"place": "6", "week": "1"}),
]


def test_an_outcome_is_read_by_its_events_kind():
    upload = read("event,outcome\nb,1\nn,1\nc,1\nzz,7\n", KNOWN, reason="why")
    assert list(map(type, outcomes(upload).values())) == [bool, float, str]
    assert upload.resolutions.reasons == ["why"]
    assert upload.events.objects() == [replace(event, tags={}) for event in KNOWN]
    assert 'does not have: "zz"' in upload.notes[0]


def test_outcomes_may_come_before_forecasts():
    assert outcomes(read("event,outcome\nq,yes\nr,0,\n")) == {"q": True, "r": False}
    assert "kind=" in refusal("event,outcome\nq,3\n")
    assert outcomes(read("event,outcome\nq,3\n", kind="numeric")) == {"q": 3}


def test_a_row_resolves_every_event_whose_tags_agree():
    data = "place,date,value\n06,1,0\n06,2,5\n"
    upload = read(data, KNOWN, match="place,week:date", outcome="value")
    assert outcomes(upload) == {"b": False, "n": 0}
    assert "first at line 3" in upload.notes[0]
    assert '1 unresolved event: "c"' in upload.notes[1]
    assert 'tags are "place", "week"' in refusal(data, KNOWN, match="date", outcome="value")
    assert "no row agrees" in refusal(data, KNOWN, match="week:place", outcome="value")


def test_annulling_and_disputed_outcomes():
    data = BINARY + "a,q,0.5,0.50\na,r,0.5,VOID\na,s,0.5,1\nb,s,0.5,yes\nc,s,0.5,0\n"
    assert refusal(data, annul=["0.5,void"]).startswith(
        'line 6, column "outcome": "0" conflicts with "1" in line 4'
    )
    upload = read(data, annul=["0,5", "void"], on_error="skip")
    assert (outcomes(upload), len(upload.batch)) == ({"q": "annul", "r": "annul"}, 5)


ONE_HOT = {"as_entrant": "a", "category_columns": "x:p,y:r", "outcome_columns": "x:o,y:u"}


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("entrant,event,p\na,q,1\n", {}, 'the columns found are "entrant", "event", "p"'),
        ("model,event,p,outcome\na,q,1,1\nb,q,1,1\n", {}, '"probability" or "value"'),
        (BINARY + "a,q,1,1\n", {"outcome": "y"}, 'outcome: there is no column "y"; the columns'),
        ("event,probability\nq,1\n", {}, "as_entrant="),
        ("entrant,probability\na,1\n", {}, "event=@row"),
        (BINARY + "a,q,1,1\nb,q,1,1\n", {"as_entrant": "a"}, 'line 3, column "entrant": names "b"'),
        ("event,a,b\nq,1,1\n", {"as_entrant": "a", "entrant_columns": "a,b"}, 'names "b"'),
        (BINARY + ",q,1,1\n", {}, 'line 2, column "entrant": is blank'),
        (BINARY + f"a,{'q' * 201},1,1\n", {}, "200 characters"),
        (BINARY + "a,q,1,0.5\n", {}, "annul="),
        (BINARY + "a,q,1,1\n", {"where": ["entrant:b"]}, 'has no "b"; it holds "a"'),
        (BINARY + "a,q,1,1\n", {"kind": "categorical"}, "hold binary forecasts"),
        ("entrant,x,y,value\na,1|2,3,1\na,1,2|3,1\n", {"event": "x,y"}, 'joins to "1|2|3"'),
        ("entrant,event,value,weight\na,q,1,0\n", {}, 'column "weight": must be above 0'),
        ("entrant,event,value,weight\na,q,1,1\nb,q,1,2\n", {}, "differs from line 2"),
        ("entrant,event,value,outcome\na,q,1,inf\n", {}, "±1e100"),
        (QUANTILES + "a,q,5,1\n", {}, "is not a level between 0 and 1"),
        (QUANTILES + "a,q,NA,1\n", {}, "is blank, though the row has a value"),
        ("entrant,event,lo\na,q,1\n", {"level_columns": "lo"}, "write 0.1:lo"),
        (CATEGORIES + "a,q,x,0.5,z\na,q,y,0.5,z\n", {}, '"z" is not a category of "q"'),
        ("event,p,r,o,u\nq,1,0,1,1\n", ONE_HOT, "only one category"),
        ("event,p,r,o,u\nq,1,0,2,0\n", ONE_HOT, 'column "o": must be 1'),
    ],
    ids=lambda value: "",
)
def test_a_refusal_names_the_place_and_the_cause(data, options, message):
    assert message in refusal(data, **options)
