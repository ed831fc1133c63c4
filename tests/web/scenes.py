"""Tournaments to look at, made through the API."""

import csv
import io
import random
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from tests.api.calls import post

HOSTILE = "<img src=x onerror=alert(1)>\"'</title></svg>{{7*7}}/../?&#"
START = datetime(2026, 3, 1, tzinfo=UTC)
OWN_PAGE = {"Sec-Fetch-Site": "same-origin"}


def address(tournament, page="", /, **parameters):
    path = f"/tournaments/{tournament}/{page}".rstrip("/")
    return f"{path}?{urlencode(parameters, doseq=True)}" if parameters else path


def upload(admin, rows, **options):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    response = admin.post("/imports", content=text.getvalue(), params=options)
    assert response.status_code == 201, response.text


@contextmanager
def visitor(server, token=None):
    """A client that is to the pages what a browser is: it has a cookie, and no bearer token."""
    with server.client(token=None) as client:
        client.headers.update(OWN_PAGE)
        if token:
            assert client.post("/sign-in", data={"token": token}).status_code == 303
        yield client


def day(number):
    return (START + timedelta(days=number)).isoformat()


def fill_hostile(admin, odd=HOSTILE):
    """Forty events of each kind, with revisions, a correction and events that are still open.

    `odd` is the id of an entrant, and is part of every other kind of name.
    """
    chance = random.Random(1)
    rain, match, heat = [], [], []
    for at in range(40):
        p, level = chance.random(), chance.gauss(20, 6)
        wet, winner = chance.random() < p, chance.choices(["home", odd, "away"], [p, 0.3, 1 - p])[0]
        high = round(level + chance.gauss(0, 2), 1)
        for entrant, noise in (("ada", 0.05), ("bo", 0.3), (odd, 0.15)):
            row = {"entrant": entrant, "closes_at": day(at + 4), "place": [odd, "coast"][at % 2]}
            for revision in range(3):
                said = min(max(p + chance.gauss(0, noise), 0.02), 0.98)
                made = {"title": f"Rain on day {at}, says {odd}?", "made_at": day(at + revision)}
                event = {"event": f"{odd}/rain-{at}", "outcome": int(wet)}
                rain.append(row | made | event | {"probability": said})
            for category, share in (
                ("home", 0.75 * said),
                (odd, 0.25),
                ("away", 0.75 * (1 - said)),
            ):
                event = {"event": f"match-{at}", "outcome": winner}
                match.append(row | event | {"category": category, "probability": share})
            centre = level + chance.gauss(0, 10 * noise)
            for quantile, z in ((0.05, -1.6), (0.25, -0.7), (0.5, 0), (0.75, 0.7), (0.95, 1.6)):
                event = {"event": f"heat-{at}", "outcome": high}
                heat.append(row | event | {"level": quantile, "value": centre + 2 * z})
    for rows in (rain, match, heat):
        upload(admin, rows, tags="place")
    admin.patch("/entrants/bo", json={"name": odd + "bo"}).raise_for_status()
    post(admin, "/resolutions", {"event": "heat-0", "outcome": 21.5, "reason": f"Said {odd}"})
    post(admin, "/resolutions", {"event": "match-1", "annul": True, "reason": "Called off"})
    post(
        admin,
        "/events",
        [
            {"id": "open-rain", "kind": "binary", "title": f"Will it rain on {odd}?"},
            {"id": "open-match", "kind": "categorical", "categories": ["home", odd]},
            {"id": "open-heat", "kind": "numeric", "levels": [0.05, 0.95]},
        ],
    )
    normal = {"family": "normal", "mean": 20, "sd": 3}
    post(
        admin,
        "/forecasts",
        [
            {"event": "open-rain", "entrant": "ada", "probability": 0.37},
            {"event": "open-rain", "entrant": "bo", "probability": 0.83},
            {"event": "open-match", "entrant": "ada", "answer": odd, "confidence": 0.6},
            {"event": "open-heat", "entrant": "ada", "distribution": normal},
            {"event": "open-heat", "entrant": "bo", "samples": [25, 17, 19, 22]},
            {
                "event": "open-heat",
                "entrant": odd,
                "interval": {"lower": 9, "upper": 30, "level": 0.9},
            },
        ],
    )


def fill_crowded(admin, entrants, events):
    chance = random.Random(2)
    truths = [(p := chance.random(), int(chance.random() < p)) for _ in range(events)]
    rows = [
        {
            "entrant": f"team-{team:05}",
            "event": f"event-{at}",
            "probability": round(min(max(p + chance.gauss(0, 0.02 + team % 50 / 100), 0), 1), 3),
            "outcome": outcome,
            "closes_at": day(at),
        }
        for team in range(entrants)
        for at, (p, outcome) in enumerate(truths)
    ]
    upload(admin, rows)
