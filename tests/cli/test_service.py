"""`import`, `leaderboard`, `export` and `restore`, against a real service."""

import json
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from pytest import approx

from tests.cli.commands import WEATHER, against, baserate, by_entrant, new_id
from tests.servers import ADMIN_TOKEN


def test_import_creates_the_tournament_and_repeats_harmlessly(admin, weather):
    receipt = admin("import", id := new_id(), weather).json
    assert [receipt[n] for n in ("entrants", "events", "forecasts", "resolutions")] == [2, 2, 4, 2]
    again = admin("import", id, weather, "--format", "table")
    assert again.out == "New: 0 entrants, 0 events, 0 forecasts, 0 resolutions. Unchanged: 6.\n"
    assert admin("leaderboard", id).rows["ann"]["score"] == approx(0.1)


@pytest.mark.parametrize("format", ["json", "csv"])
@pytest.mark.parametrize("by", [{}, {"by": "city"}])
def test_both_boards_are_the_apis(demo_server, admin, weather, format, by):
    admin("import", id := new_id(), weather, "--tags", "city")
    query = {"format": format, "rule": "log", "limit": 1, **by}
    flags = [f"--{name}={value}" for name, value in query.items()]
    with demo_server.client() as api:
        path = f"/v1/tournaments/{id}/leaderboard{'s' if by else ''}"
        expected = api.get(path, params=query).text
    assert admin("leaderboard", id, *flags).out.strip() == expected.strip()
    expected = expected.replace(id, "weather").replace('"revision":1', '"revision":0')
    assert baserate("score", weather, *flags).out.strip() == expected.strip()


def test_by_follows_the_pages(admin, saved):
    rows = "".join(f"ann,{day},0.5,{day % 2}\n" for day in range(101))
    admin("import", id := new_id(), saved("entrant,event,probability,outcome\n" + rows))
    assert len(admin("leaderboard", id, "--by", "event").json["items"]) == 101


def test_a_refused_file_or_a_dry_run_leaves_no_tournament(demo_server, admin, weather, saved):
    bad = saved(WEATHER.replace("0.4", "4"), "bad.csv")
    assert "line 3" in admin("import", id := new_id(), bad).error
    assert admin("import", id, weather, "--dry-run").json["forecasts"] == 4
    with demo_server.client() as api:
        assert api.get(f"/v1/tournaments/{id}").status_code == 404


def test_only_the_admin_creates(demo_server, admin, weather):
    with demo_server.tournament() as own:
        token = own.post("/tokens", json={"role": "organiser"}).json()["token"]
    organiser = against(demo_server, token)
    assert "only the admin's" in organiser("import", new_id(), weather).error
    assert organiser("import", own.id, weather).json["forecasts"] == 4
    assert "letters" in admin("import", "no spaces?", weather).error


def test_the_environment_gives_the_address_and_the_token(demo_server, weather, monkeypatch):
    monkeypatch.setenv("BASERATE_URL", demo_server.url + "/")
    monkeypatch.delenv("BASERATE_TOKEN", raising=False)
    assert "BASERATE_TOKEN" in baserate("import", id := new_id(), weather).error
    assert "é" not in baserate("import", id, weather, "--token", "é").error
    monkeypatch.setenv("BASERATE_TOKEN", ADMIN_TOKEN)
    assert baserate("import", id, weather).json["forecasts"] == 4


def test_export_and_restore(admin, weather, tmp_path):
    admin("import", id := new_id(), weather)
    assert admin("export", id, file := tmp_path / "weather.zip").status == 0
    assert admin("export", new_id(), file).error
    assert admin("restore", copy := new_id(), file).json["id"] == copy
    assert admin("leaderboard", copy).rows == admin("leaderboard", id).rows
    assert admin("restore", copy, file).error and admin("restore", new_id(), weather).error
    assert {path.name for path in tmp_path.iterdir()} == {"weather.csv", "weather.zip"}


def test_an_unreachable_service_is_one_line():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert "cannot reach" in baserate("leaderboard", "a", "--url", f"http://{address}").error
        assert "--url: must be" in baserate("leaderboard", "a", "--url", address).error


@contextmanager
def answering(*replies):
    """Serve these statuses and bodies in turn, as something other than baserate might."""
    waiting = list(replies)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if reply := waiting.pop(0):
                self.send_response_only(reply[0])
                self.send_header("Retry-After", "0")
                self.end_headers()
                self.wfile.write(reply[1])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("replies", "words"),
    [
        ([(200, b"<html>")], "does not answer as baserate"),
        ([(502, b"<html>")] * 4, "502 Bad Gateway"),
        ([None] * 4, "lost the connection"),
        ([(503, b""), (429, b""), (404, b'{"detail": "a\\u001bb", "errors": []}')], "a\\x1bb"),
    ],
)
def test_a_strange_answer_is_one_line(replies, words):
    with answering(*replies) as url:
        assert words in baserate("leaderboard", "a", "--url", url).error


@pytest.mark.parametrize("format", ["table", "csv", "json"])
def test_a_name_sends_no_escape_sequence_to_the_terminal(demo_server, format):
    name = "a\x1b[2Jb\x9b2Jc\x7f\rd"
    with demo_server.tournament() as admin:
        admin.post("/entrants", json={"id": "ann", "name": name}).raise_for_status()
        admin.post("/imports", content="entrant,event,probability,outcome\nann,e,0.5,1\n")
        said = against(demo_server)("leaderboard", admin.id, "--format", format).out
    assert "ann" in said
    assert "".join(said.replace("\r\n", "\n").split("\n")).isprintable()
    if format == "json":
        assert by_entrant(json.loads(said))["ann"]["name"] == name
