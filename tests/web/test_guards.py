"""Who sees what on the pages, and which posts are refused."""

import pytest

from tests.api.calls import post
from tests.servers import ADMIN_TOKEN, Server
from tests.web.scenes import address, upload, visitor

PAGES = [
    *("", "field", "head-to-head", "events", "desk", "upload", "leaderboard.csv", "stamp"),
    *("entrant?entrant=ada", "event?event=heat-0"),
]


def token_for(admin, role, entrant=None):
    return post(admin, "/tokens", {"role": role, "entrant": entrant})["token"]


def test_a_private_tournament_looks_like_one_that_does_not_exist(server, hostile, tournament):
    for token, status in ((None, 401), (token_for(tournament, "organiser"), 404)):
        with visitor(server, token) as stranger:
            assert hostile.id not in stranger.get("/").text
            for page in PAGES:
                private = stranger.get(address(hostile.id, page))
                missing = stranger.get(address("no-such-thing", page))
                assert private.status_code == missing.status_code == status
                assert private.text.replace(hostile.id, "no-such-thing") == missing.text


def test_an_unresolved_forecast_is_for_its_author_and_organisers(server, hostile):
    for role, entrant, seen in [
        ("organiser", None, {"37%", "83%"}),
        ("entrant", "ada", {"37%"}),
        ("entrant", "bo", {"83%"}),
        ("reader", None, set()),
    ]:
        with visitor(server, token_for(hostile, role, entrant)) as client:
            text = client.get(address(hostile.id, "event", event="open-rain")).text
        assert {said for said in ("37%", "83%") if f">{said}<" in text} == seen


def test_reopening_an_event_hides_its_forecasts_again(server, tournament):
    upload(tournament, [{"entrant": "ada", "event": "rain", "probability": 0.37, "outcome": 1}])
    then = tournament.get("/resolutions").json()["items"][0]["received_at"]
    pages = [
        address(tournament.id, "event", event="rain"),
        address(tournament.id, "entrant", entrant="ada", as_of=then),
    ]
    with (
        visitor(server, token_for(tournament, "reader")) as reader,
        visitor(server, ADMIN_TOKEN) as admin,
    ):
        assert all("37%" in reader.get(page).text for page in pages)
        post(tournament, "/resolutions", {"event": "rain", "reopen": True, "reason": "Too soon"})
        assert all("37%" in admin.get(page).text for page in pages)
        assert not any("37%" in reader.get(page).text for page in pages)


def test_only_organisers_have_the_desk(server, hostile):
    with visitor(server, token_for(hostile, "entrant", "ada")) as entrant:
        assert "/desk" not in entrant.get(address(hostile.id, "event", event="open-rain")).text
        for page in ("desk", "upload"):
            assert entrant.get(address(hostile.id, page)).status_code == 403
            sent = entrant.post(address(hostile.id, page), data={"event": "open-rain"})
            assert sent.status_code == 403
        assert entrant.post("/", data={"id": "mine"}).status_code == 403


def test_the_cookie_is_for_the_pages_alone(server, hostile):
    with visitor(server) as client:
        assert client.post("/sign-in", data={"token": "a-guess"}).status_code == 401
        assert not client.cookies
        cookie = client.post("/sign-in", data={"token": ADMIN_TOKEN}).headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=lax" in cookie and "Secure" not in cookie
        board = client.get(address(hostile.id))
        assert board.status_code == 200 and ADMIN_TOKEN not in board.text
        assert "no-store" in board.headers["cache-control"]
        assert client.get(f"/v1/tournaments/{hostile.id}/leaderboard").status_code == 401
        proxied = {"Origin": server.url.replace("http:", "https:")}
        secure = client.post("/sign-in", data={"token": ADMIN_TOKEN}, headers=proxied)
        assert "Secure" in secure.headers["set-cookie"]


def test_a_revoked_token_is_forgotten_and_public_pages_still_open(demo_server, fresh):
    issued = post(fresh, "/tokens", {"role": "reader"})
    with visitor(demo_server, issued["token"]) as client:
        fresh.delete(f"/tokens/{issued['id']}").raise_for_status()
        assert client.get(address("demo")).status_code == 200
        assert not client.cookies


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Origin": "OWN"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://elsewhere.invalid"}, 403),
        ({"Origin": "OWN"}, 303),
    ],
)
def test_a_post_must_come_from_the_pages(demo_server, fresh, headers, status):
    post(fresh, "/events", {"id": "rain", "kind": "binary"})
    with visitor(demo_server, ADMIN_TOKEN) as client:
        del client.headers["Sec-Fetch-Site"]
        client.headers.update({k: v.replace("OWN", demo_server.url) for k, v in headers.items()})
        pending = {"event": "rain", "outcome": "yes"}
        assert client.post(address(fresh.id, "desk"), data=pending).status_code == status
        assert client.post("/sign-in", data={"token": ADMIN_TOKEN}).status_code == status
    assert (fresh.get("/events/rain").json()["status"] == "resolved") == (status == 303)


def test_signing_in_leads_nowhere_but_this_site(demo_server):
    away = ["//a.invalid", "https://a.invalid", "/\\a.invalid", "/\t/a.invalid", "javascript:1", ""]
    with visitor(demo_server) as client:
        for onward, reached in [*((each, "/") for each in away), ("/x?a=%2F", "/x?a=%2F")]:
            response = client.post("/sign-in", data={"token": ADMIN_TOKEN, "next": onward})
            assert response.headers["location"] == reached


def test_a_new_service_shows_how_to_start_and_limits_bodies(tmp_path):
    limits = {"max_file_bytes": 5000, "max_anonymous_body_bytes": 1000}
    with Server(f"sqlite:///{tmp_path}/new.db", **limits) as server, visitor(server) as client:
        assert "baserate serve --demo" in client.get("/").text
        server.tournament(id="cup", public=True).close()
        large = {"file": ("large.csv", b"x" * 6000)}
        # The token is checked before the body's size is.
        assert client.post(address("cup", "upload"), files=large).status_code == 401
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        unsized = client.post("/sign-in", content=iter([b"token=", b"x" * 2000]), headers=form)
        assert unsized.status_code == 413

        client.post("/sign-in", data={"token": ADMIN_TOKEN})
        refused = client.post(address("cup", "upload"), files=large)
        assert refused.status_code == 413 and "BASERATE_MAX_FILE_BYTES" in refused.text
        broken = {"Content-Type": "multipart/form-data; boundary=b"}
        assert (
            client.post(address("cup", "upload"), content=b"?", headers=broken).status_code == 422
        )
