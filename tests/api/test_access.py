"""Every route against every role. The routes come from the server, so none can be forgotten."""

import re
import time
from contextlib import closing
from http.client import HTTPConnection
from itertools import combinations

import pytest

from baserate.api.bodies import Body
from baserate.api.parameters import dependants
from baserate.api.routers import ROUTERS
from tests.api.backtests import hours
from tests.api.calls import get, play, post, refusal
from tests.servers import ADMIN_TOKEN, bearer

T = "/v1/tournaments/{tournament}"
ROLES = ["anyone", "reader", "entrant", "organiser", "admin"]
# The least role that may call each operation.
NEEDS = {
    "anyone": "list_tournaments list_rules score_forecasts weigh_incentive diagnose_forecasts",
    "reader": """read_tournament list_entrants read_entrant list_events read_event list_resolutions
        list_forecasts read_leaderboard list_leaderboards list_scores read_history read_sensitivity
        list_standings read_standings read_diagnostics read_comparison read_recalibration
        apply_recalibration read_decision_value read_monitor list_series read_series
        list_observations""",
    "entrant": "submit_forecasts import_file",
    "organiser": """change_tournament create_entrant change_entrant delete_entrant create_token
        list_tokens read_token revoke_token create_events change_event delete_event resolve_events
        freeze_standings export_tournament create_series change_series record_observations""",
    "admin": "create_tournament delete_tournament restore_tournament",
}
LEAST = {name: role for role, names in NEEDS.items() for name in names.split()}
ROUTES = [route for router in ROUTERS for route in router.routes if route.path.startswith("/v1")]
REQUIRED = {"entrant": "a", "a": "a", "b": "b", "by": "area", "cost": 1, "loss": 4, "id": "copy"}
SECRET = 0.123456
# Times, and the ids of tournaments and tokens.
VARYING = re.compile(r"\d{4}-[\d-]+T[\d:.]+Z|\b(t-)?[0-9a-f]{12}\b(?<!\.[0-9]{12})")


def call(server, route, tournament, token, **parameters):
    """Call a route with its documented example, on ids that need not exist."""
    path = route.path_format.format(
        tournament=tournament, entrant="x", event="x", token="x", name="x", series="x"
    )
    for field in route.dependant.query_params:
        fields = field.field_info.annotation.model_fields
        parameters = {k: REQUIRED[k] for k, v in fields.items() if v.is_required()} | parameters
    calls = [each.call for each in dependants(route.dependant)]
    examples = [each.example for each in calls if isinstance(each, Body) and each.model]
    body = {"json": examples[0]} if examples else {}
    with server.client(token) as client:
        return client.request(next(iter(route.methods)), path, params=parameters, **body)


def tokens_of(tournament, secret=SECRET):
    play(
        tournament,
        [1, 0, None],
        {"a": [0.8, 0.3, secret], "b": [0.6, 0.4, 0.5]},
        tags={"area": "north"},
    )
    return {
        role: post(tournament, "/tokens", {"role": role, "entrant": entrant})["token"]
        for role, entrant in [("reader", None), ("entrant", "b"), ("organiser", None)]
    }


def test_every_operation_has_a_rule():
    assert {route.name for route in ROUTES} == LEAST.keys()


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.name)
def test_each_role_gets_its_due(server, tournament, route):
    tokens = {"anyone": None, **tokens_of(tournament), "admin": ADMIN_TOKEN}
    with server.tournament() as other:
        stranger = post(other, "/tokens", {"role": "organiser"})["token"]
    if LEAST[route.name] != "anyone":
        refusal(call(server, route, tournament.id, "a-made-up-token"), 401)
    if route.path.startswith(T):
        # A private tournament answers exactly as one that does not exist.
        for token, status in ((None, 401), (stranger, 404)):
            hidden, absent = (call(server, route, name, token) for name in (tournament.id, "none"))
            assert hidden.status_code == status
            assert hidden.text.replace(tournament.id, "none") == absent.text
    for role, token in tokens.items():
        response = call(server, route, tournament.id, token)
        if ROLES.index(role) < ROLES.index(LEAST[route.name]):
            refusal(response, 401 if token is None else 403)
        elif (role, route.name) != ("entrant", "submit_forecasts"):  # The example is another's.
            assert response.status_code not in (401, 403) and response.status_code < 500


def every_read(client, then):
    """Yield the reply of every route that reads, under each set of the parameters that it takes."""
    ids = {"tournament": client.id, "entrant": "a", "event": "e2", "name": "x", "token": "x"}
    ids["series"] = "load"
    for route in ROUTES:
        if "GET" not in route.methods or LEAST[route.name] not in ("anyone", "reader"):
            continue
        models = [each.field_info.annotation for each in route.dependant.query_params]
        fields = {name: field for model in models for name, field in model.model_fields.items()}
        needed = {name: REQUIRED[name] for name, field in fields.items() if field.is_required()}
        more = {"as_of": then, "event": "e2", "entrant": "a", "format": "csv"}
        usable = [pair for pair in more.items() if pair[0] in fields]
        for count in range(len(usable) + 1):
            for chosen in combinations(usable, count):
                url = client.base_url.join(route.path_format.format(**ids))
                reply = client.get(url, params=needed | dict(chosen))
                assert reply.status_code == 200, reply.text
                yield (route.name, chosen), reply.text


def test_no_reply_depends_on_a_forecast_on_an_unresolved_event(server):
    """Two tournaments differ only in a secret forecast, so nothing derived from it may differ."""
    seen, hour = {}, hours()
    for secret in (SECRET, 0.987654):
        with server.tournament(public=True) as admin:
            tokens = tokens_of(admin, secret)
            post(admin, "/series", {"id": "load", "step": "PT1H", "horizon": 2, "start": hour(0)})
            ahead = {"series": "load", "time": hour(2), "entrant": "a", "point": secret}
            post(admin, "/forecasts", ahead)
            then = post(admin, "/resolutions", {"event": "e2", "outcome": 0})["received_at"]
            post(admin, "/resolutions", {"event": "e2", "reopen": True, "reason": "too soon"})
            assert get(admin, "/leaderboard", as_of=then)["events"] == 3
            assert post(admin, "/standings", {"id": "x", "as_of": then})["events"] == 2
            for role, token in {"anyone": None, **tokens}.items():
                with server.client(token, f"/v1/tournaments/{admin.id}") as client:
                    client.id = admin.id
                    seen[role, secret] = [
                        (name, VARYING.sub("", text))
                        for (name, _), text in every_read(client, then)
                        if name != "list_tournaments"
                    ]
            own = get(admin, "/forecasts", tokens["entrant"], event="e2")["items"]
            assert [item["entrant"] for item in own] == ["b"]

    def leaks(role):
        return {
            a[0] for a, b in zip(seen[role, SECRET], seen[role, 0.987654], strict=True) if a != b
        }

    assert leaks("anyone") == leaks("reader") == leaks("entrant") == set()
    # An organiser may see it, which shows that the sweep would notice.
    assert {"list_forecasts", "list_scores", "read_leaderboard", "read_diagnostics"} <= leaks(
        "organiser"
    )


def test_private_tournaments_are_not_listed(server, tournament):
    token = post(tournament, "/tokens", {"role": "reader"})["token"]
    for held, listed in ((None, False), (token, True)):
        with server.client(held) as client:
            found = {each["id"]: each["public"] for each in get(client, "/v1/tournaments")["items"]}
        assert (tournament.id in found) == listed
        assert all(public for name, public in found.items() if name != tournament.id)


def test_an_entrant_submits_only_for_itself(tournament):
    token = tokens_of(tournament)["entrant"]
    item = {"event": "e2", "entrant": "a", "probability": 0.5}
    refusal(tournament.post("/forecasts", json=item, headers=bearer(token)), 403)


def test_a_revoked_token_stops_at_once(tournament):
    issued = post(tournament, "/tokens", {"role": "reader"})
    get(tournament, "/leaderboard", issued["token"])
    assert issued["token"] not in tournament.get("/tokens").text
    assert tournament.delete(f"/tokens/{issued['id']}").status_code == 204
    refusal(tournament.get("/leaderboard", headers=bearer(issued["token"])), 401)


def test_a_stranger_is_refused_before_its_mistakes_are_named(server, tournament):
    with server.client(token=None, path=f"/v1/tournaments/{tournament.id}") as stranger:
        assert stranger.post("/events", json={"typo": 1}).status_code == 401
        assert stranger.get("/leaderboard?rule=typo").status_code == 401


@pytest.mark.parametrize(
    "route",
    [
        r
        for r in ROUTES
        if r.methods & {"POST", "PATCH"} and LEAST[r.name] not in ("anyone", "reader")
    ],
    ids=lambda route: route.name,
)
def test_a_body_is_not_awaited_from_whoever_lacks_the_role(demo_server, route):
    with demo_server.tournament() as admin:
        token = post(admin, "/tokens", {"role": "reader"})["token"]
    path = route.path_format.format(tournament=admin.id, entrant="x", event="x", series="x")
    with sending(demo_server, next(iter(route.methods)), path, token, 500) as link:
        assert link.getresponse().status == 403


def test_a_token_that_is_revoked_while_its_body_arrives_stores_nothing(server, tournament):
    issued = post(tournament, "/tokens", {"role": "organiser"})
    body, path = b'{"id": "late", "kind": "binary"}', f"/v1/tournaments/{tournament.id}/events"
    with sending(server, "POST", path, issued["token"], len(body)) as link:
        time.sleep(0.3)
        tournament.delete(f"/tokens/{issued['id']}").raise_for_status()
        link.send(body)
        assert link.getresponse().status == 401
    assert get(tournament, "/events")["items"] == []


def sending(server, method, path, token, size):
    """Send a request's headers, and none of its body yet."""
    link = HTTPConnection("127.0.0.1", server.port, timeout=20)
    link.request(method, path, headers=bearer(token) | {"Content-Length": str(size)})
    return closing(link)
