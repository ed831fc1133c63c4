"""Shorthand for tests of the API."""

from tests.servers import bearer


def post(client, path, body, status=201, token=None):
    response = client.post(path, json=body, headers=bearer(token) if token else None)
    assert response.status_code == status, response.text
    return response.json()


def get(client, path, token=None, **parameters):
    response = client.get(path, params=parameters, headers=bearer(token) if token else None)
    assert response.status_code == 200, response.text
    return response.json()


def pages(client, path, token=None, **parameters):
    """The items of every page of a list."""
    page = get(client, path, token, **parameters)
    found = page["items"]
    while page["next"]:
        page = get(client, path, token, **parameters, cursor=page["next"])
        found += page["items"]
    return found


def rows(client, **parameters):
    """The board's rows by entrant, in its order."""
    return {row["entrant"]: row for row in get(client, "/leaderboard", **parameters)["rows"]}


def play(client, outcomes, forecasts, kind="binary", events=None, **fields):
    """Run events e0, e1, … to their outcomes. A forecast is a probability, a form, or None.

    `fields` go into every event, and `events` holds more fields for each.
    """
    names = [f"e{at}" for at in range(len(outcomes))]
    own = events or [{}] * len(names)
    declared = zip(names, own, strict=True)
    post(
        client, "/events", [{"id": name, "kind": kind, **fields, **more} for name, more in declared]
    )
    for entrant, forms in forecasts.items():
        post(client, "/entrants", {"id": entrant})
        items = [
            {"event": name, "entrant": entrant}
            | (form if isinstance(form, dict) else {"probability": form})
            for name, form in zip(names, forms, strict=True)
            if form is not None
        ]
        post(client, "/forecasts", items)
    known = [(name, y) for name, y in zip(names, outcomes, strict=True) if y is not None]
    post(client, "/resolutions", [{"event": name, "outcome": y} for name, y in known])


def refusal(response, status):
    """Check the error format, and return the first problem's location and message."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    body = response.json()
    assert body.keys() == {"type", "title", "status", "detail", "errors", "code", "count"}
    assert body["status"] == status
    first = body["errors"][0] if body["errors"] else {"location": None, "message": body["detail"]}
    return first["location"], first["message"]
