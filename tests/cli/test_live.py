"""`submit` and `resolve`, by flags, from JSON and from tables."""

import json

import pytest

from tests.cli.commands import against

EVENTS = [
    {"id": "rain", "kind": "binary", "tags": {"city": "Oslo"}},
    {"id": "org/snow?", "kind": "binary"},
    {"id": "dice", "kind": "categorical", "categories": ["1", "2"]},
    {"id": "heat", "kind": "numeric", "levels": [0.1, 0.9]},
]


@pytest.fixture
def live(demo_server):
    """The admin's client for a tournament of open events. `live.ann` is an entrant's command."""
    with demo_server.tournament() as own:
        own.post("/events", json=EVENTS).raise_for_status()
        own.ann = against(demo_server, own.post("/entrants", json={"id": "ann"}).json()["token"])
        yield own


def stored(live, things):
    return live.get(f"/{things}").json()["items"]


@pytest.mark.parametrize(
    ("event", "flags", "form"),
    [
        ("rain", "--probability 70%", {"probability": 0.7}),
        ("dice", "--probabilities 1:0.25,2:0.75", {"probabilities": {"1": 0.25, "2": 0.75}}),
        ("dice", "--answer 2 --confidence 0.9", {"answer": "2", "confidence": 0.9}),
        ("heat", "--quantiles 0.1:-3,0.9:8", {"quantiles": {"0.1": -3, "0.9": 8}}),
        (
            "heat",
            "--interval lower:1,upper:2,level:0.8",
            {"interval": {"lower": 1, "upper": 2, "level": 0.8}},
        ),
        ("heat", "--samples 1,2.5", {"samples": [1, 2.5]}),
        ("heat", "--point -4", {"point": -4}),
        (
            "heat",
            "--distribution normal,mean:0,sd:1",
            {"distribution": {"family": "normal", "mean": 0, "sd": 1}},
        ),
    ],
)
def test_each_form_by_flags(live, event, flags, form):
    assert live.ann("submit", live.id, "--event", event, *flags.split()).json["created"] == 1
    assert stored(live, "forecasts")[0].items() >= {"entrant": "ann", **form}.items()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "name a file"),
        ("--event rain", "exactly one"),
        ("--event rain --probability 1.5", "--probability: "),
        ("--event rain --probability nan", "--probability: "),
        ("--event hail --probability 0.5", "--event: "),
        ("--event rain --probability 0.5 --percent", "needs a table"),
        ("--event heat --quantiles 0.1:1,0.1:2", "each name once"),
        ("--event rain --withdraw", "no forecast to withdraw"),
    ],
)
def test_a_bad_forecast_is_one_line(live, flags, words):
    assert words in live.ann("submit", live.id, *flags.split()).error


def test_json_as_a_list_or_as_lines(live, admin, saved):
    items = [{"event": "rain", "probability": 0.2}, {"event": "heat", "samples": [1, 2]}]
    assert live.ann("submit", live.id, saved(json.dumps(items))).json["created"] == 2
    lines = saved("\n".join(map(json.dumps, items)))
    assert admin("submit", live.id, lines, "--entrant", "ann").json["unchanged"] == 2
    assert live.ann("submit", live.id, saved('[{"event": ')).error
    twice = '{"event": "rain", "probability": 0.2, "probability": 0.3}'
    assert live.ann("submit", live.id, saved(twice)).error
    assert admin("submit", live.id, saved(twice), "--entrant", "ann").error


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", ["```json\n[\n{0},\n{1}\n]\n```", "// Monday\r\n{0}\r\n\r\n{1}"])
def test_json_as_people_save_it(live, tmp_path, form, encoding):
    items = '{"event": "rain", "probability": 0.2}', '{"event": "heat", "samples": [1, 2]}'
    (file := tmp_path / "items.json").write_bytes(form.format(*items).encode(encoding))
    assert live.ann("submit", live.id, file).json["created"] == 2


def test_an_unknown_event_in_a_table_is_named_in_its_column(live, saved):
    for table in (
        "event,probability\nhail,1\n",
        "event,category,probability\ndice,1,1\nhail,2,1\n",
    ):
        assert (
            'column "event": there is no event' in live.ann("submit", live.id, saved(table)).error
        )


def test_an_entrants_table_needs_no_entrant(live, saved):
    table = saved("event;low;high\nheat;1,5;3\n")
    said = live.ann("submit", live.id, table, "--level-columns", "0.1:low,0.9:high")
    assert said.json["created"] == 1
    assert stored(live, "forecasts")[0]["quantiles"] == {"0.1": 1.5, "0.9": 3}


def test_an_organisers_table_is_live_too(live, admin, saved):
    admin("resolve", live.id, "--event", "rain", "--outcome", "no")
    table = saved("entrant,event,probability\nann,org/snow?,0.5\nann,rain,0\nann,hail,0\n")
    assert "line 4" in admin("submit", live.id, table).error
    receipt = admin("submit", live.id, table, "--on-error", "skip").json
    assert receipt["created"] == 1
    assert sorted(each["location"][:6] for each in receipt["skipped"]) == ["line 3", "line 4"]


def test_an_outcome_is_read_by_its_events_kind(live, admin):
    for event in ("org/snow?", "dice", "heat"):
        said = admin("resolve", live.id, "--event", event, "--outcome", 1, "--format", "table")
        assert said.out == "New: 1 resolution. Unchanged: 0.\n"
    assert [repr(each["outcome"]) for each in stored(live, "resolutions")] == ["True", "'1'", "1.0"]


def test_corrections_need_a_reason(live, admin):
    rain = ["resolve", live.id, "--event", "rain"]
    assert "--outcome: " in admin(*rain, "--outcome", "maybe").error
    assert live.ann(*rain, "--outcome", "Yes").error
    admin(*rain, "--outcome", "Yes")
    assert "--reason" in admin(*rain, "--outcome", "no").error
    for change in (["--outcome", "no"], ["--annul"], ["--reopen"]):
        assert admin(*rain, *change, "--reason", "a faulty gauge").json["created"] == 1


def test_outcomes_from_files(live, admin, saved):
    assert admin("resolve", live.id, saved("event,outcome\nheat,3\ndice,2\n")).json["created"] == 2
    by_city = saved("city,rained\nOslo,yes\n")
    assert admin("resolve", live.id, by_city, "--match", "city", "--outcome", "rained").json
    assert "line 2" in admin("resolve", live.id, saved("event,outcome\nheat,4\n")).error
    revised = saved('{"event": "heat", "outcome": 4}')
    assert admin("resolve", live.id, revised, "--reason", "revised").json["created"] == 1
    assert [each["outcome"] for each in stored(live, "events")] == [True, None, "2", 4]
