"""Every route against every role. The routes come from the server, so none can be forgotten."""

import pytest

from baserate.api.routers import ROUTERS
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
        apply_recalibration read_decision_value""",
    "entrant": "submit_forecasts import_file",
    "organiser": """change_tournament create_entrant change_entrant delete_entrant create_token
        list_tokens read_token revoke_token create_events change_event delete_event resolve_events
        freeze_standings export_tournament""",
    "admin": "create_tournament delete_tournament restore_tournament",
}
LEAST = {name: role for role, names in NEEDS.items() for name in names.split()}
ROUTES = [route for router in ROUTERS for route in router.routes if route.path.startswith("/v1")]
REQUIRED = {"entrant": "a", "a": "a", "b": "b", "by": "area", "cost": 1, "loss": 4, "id": "copy"}
SECRET = 0.123456


def call(server, route, tournament, token, **parameters):
    """Call a route with its documented example, on ids that need not exist."""
    path = route.path_format.format(
        tournament=tournament, entrant="x", event="x", token="x", name="x"
    )
    for field in route.dependant.query_params:
        fields = field.field_info.annotation.model_fields
        parameters = {k: REQUIRED[k] for k, v in fields.items() if v.is_required()} | parameters
    content = (route.openapi_extra or {}).get("requestBody", {}).get("content", {})
    body = {"json": content["application/json"]["example"]} if "application/json" in content else {}
    with server.client(token) as client:
        return client.request(next(iter(route.methods)), path, params=parameters, **body)


def tokens_of(tournament):
    play(
        tournament,
        [1, 0, None],
        {"a": [0.8, 0.3, SECRET], "b": [0.6, 0.4, 0.5]},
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


def test_no_reply_shows_a_forecast_on_an_unresolved_event(server):
    with server.tournament(public=True) as tournament:
        tokens = tokens_of(tournament)
        then = post(tournament, "/resolutions", {"event": "e2", "outcome": 0})["received_at"]
        assert str(SECRET) in tournament.get("/scores").text
        post(tournament, "/resolutions", {"event": "e2", "reopen": True, "reason": "too soon"})
        assert get(tournament, "/leaderboard", as_of=then)["events"] == 3
        assert post(tournament, "/standings", {"id": "x", "as_of": then})["events"] == 2
        for token in (None, tokens["reader"], tokens["entrant"]):
            for route in (route for route in ROUTES if "GET" in route.methods):
                for more in ({}, {"as_of": then}, {"event": "e2"}, {"entrant": "a"}):
                    assert str(SECRET) not in call(server, route, tournament.id, token, **more).text
            with server.client(token, f"/v1/tournaments/{tournament.id}") as outsider:
                assert get(outsider, "/leaderboard", as_of=then)["events"] == 2
        own = get(tournament, "/forecasts", tokens["entrant"], event="e2")["items"]
        assert [item["entrant"] for item in own] == ["b"]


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
