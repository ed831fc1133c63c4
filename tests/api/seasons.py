"""A small tournament that has one of everything, and the ways to read all of it back."""

from datetime import UTC, datetime, timedelta

from tests.servers import bearer

START = datetime(2020, 1, 1, tzinfo=UTC)
DISTRIBUTIONS = [
    {"family": "normal", "mean": 3, "sd": 2},
    {"family": "student_t", "df": 4, "location": 3, "scale": 2},
    {"family": "negative_binomial", "mean": 3, "size": 2},
]
HISTORY = """entrant,event,probability,made_at,opens_at,closes_at,outcome,resolved_at
ann,old,0.6,2020-01-01T00:00Z,2020-01-01T00:00Z,2020-01-11T00:00Z,1,2020-01-09T00:00Z
ann,old,0.9,2020-01-05T02:00+02:00,2020-01-01T00:00Z,2020-01-11T00:00Z,1,2020-01-09T00:00Z
01,old,0.1,2020-01-03T00:00Z,2020-01-01T00:00Z,2020-01-11T00:00Z,1,2020-01-09T00:00Z
01,old,0.7,2020-01-03T00:00Z,2020-01-01T00:00Z,2020-01-11T00:00Z,1,2020-01-09T00:00Z
"""


def day(number):
    return (START + timedelta(days=number)).isoformat().replace("+00:00", "Z")


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def play_season(admin):
    """Fill a time-averaged tournament. Return the times at which its resolutions were stored."""
    settings = str(admin.base_url).rstrip("/")
    ok(admin.patch(settings, json={"timing": "last"}))  # While it takes events that have no close.
    for gone in ("entrants", "events"):
        ok(admin.post(gone, json={"id": "gone"} | ({"kind": "binary"} if gone == "events" else {})))
        ok(admin.delete(f"{gone}/gone"))
    token = ok(admin.post("entrants", json={"id": "ann", "name": "Infinity"}))["token"]
    for entrant in ("01", " Zu\u0308rich/7b", "idle"):
        ok(admin.post("entrants", json={"id": entrant}))
    events = [
        {"id": "rain", "kind": "binary", "title": "Rain?\nOr not", "tags": {"city": "Oslo"}},
        {"id": "snow", "kind": "binary", "weight": 2, "base_rate": {"probability": 0.1}},
        {"id": "hail", "kind": "binary", "cluster": "sky", "reference_class": "rare"},
        {"id": "fog", "kind": "binary"},
        {"id": "match", "kind": "categorical", "categories": ["home", "draw", "away"]},
        {"id": "size", "kind": "categorical", "categories": ["s", "m", "l"], "ordered": True},
        {"id": "cases", "kind": "numeric", "levels": [0.25, 0.75], "scale": 10},
        {"id": "heat", "kind": "numeric"},
        {"id": "later", "kind": "binary", "opens_at": "2999-01-01T00:00:00Z"},
    ]
    ok(admin.post("events", json=events))
    ok(admin.patch(settings, json={"timing": "time_averaged"}))
    ok(admin.post("forecasts", json={"event": "rain", "probability": 0.8}, headers=bearer(token)))
    forms = [
        ("rain", {"probability": 0.3}),
        ("snow", {"probability": 0}),
        ("hail", {"probability": 0.2}),
        ("hail", {"withdraw": True}),
        ("fog", {"probability": 0.4}),
        ("match", {"probabilities": {"home": 0.7, "away": 0.3}}),
        ("size", {"answer": "l", "confidence": 0.8}),
        ("cases", {"interval": {"lower": 1, "upper": 5, "level": 0.5}}),
        ("cases", {"quantiles": {"0.75": 6, "0.25": 2, "0.5": 3}}),
        *(("heat", {"distribution": each}) for each in DISTRIBUTIONS),
        ("heat", {"point": 4}),
        ("heat", {"samples": [9, 3]}),
    ]
    for event, form in forms:
        ok(admin.post("forecasts", json={"event": event, "entrant": "01", **form}))
    ok(admin.post("imports?repeats=last", content=HISTORY))
    untimed = "entrant,event,probability\nnew,rain,{}\n"
    ok(admin.post("imports", content=untimed.format(0.2)))
    ok(admin.post("imports?reason=a typo", content=untimed.format(0.5)))
    ok(admin.post("imports", content="entrant,event,level,value\nnew,cases,0.25,3\n"))
    outcomes = {"rain": False, "snow": True, "hail": True, "fog": True, "match": "away"}
    outcomes |= {"size": "l", "cases": 4, "heat": 4}
    resolutions = [
        [{"event": event, "outcome": outcome} for event, outcome in outcomes.items()],
        {"event": "rain", "outcome": True, "reason": "the gauge was blocked"},
        {"event": "hail", "annul": True, "reason": "ambiguous"},
        {"event": "fog", "reopen": True, "reason": "too soon"},
    ]
    times = [ok(admin.post("resolutions", json=each))["received_at"] for each in resolutions]
    ok(admin.patch("events/fog", json={"closes_at": "2999-01-01T00:00:00Z"}))
    ok(admin.post("standings", json={"id": "final/log", "rule": "log", "timing": "last"}))
    return times


def everything(admin, times=()):
    """Read all that a tournament shows, less its own id."""
    paths = ["entrants", "events", "forecasts", "resolutions", "standings", "scores", "history"]
    paths += [f"standings/{each['id']}" for each in ok(admin.get("standings"))["items"]]
    paths += [f"leaderboard?rule={rule}" for rule in ("brier", "log", "rps", "wis", "crps")]
    paths += ["leaderboard", *(f"leaderboard?as_of={time}&include=crowd" for time in times)]
    found = {path: ok(admin.get(path)) for path in paths}
    found["settings"] = ok(admin.get(str(admin.base_url).rstrip("/"))) | {"id": None}
    return {path: reply | {"tournament": None} for path, reply in found.items()}
