"""A write is carried out once, however often its reply is lost on the way."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import baserate
from baserate.client import transport
from tests.servers import ADMIN_TOKEN


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_WAIT", 0)


@contextmanager
def behind_a_proxy(server, tournament, *fates, **settings):
    """Each request reaches the service. Its reply is then lost (None), or replaced by a status."""
    waiting = list(fates)

    class Proxy(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with server.client(token=None) as client:
                reply = client.request(
                    self.command, self.path, content=body, headers=dict(self.headers)
                )
            if status := waiting.pop(0) if waiting else reply.status_code:
                self.send_response_only(status)
                self.end_headers()
                self.wfile.write(reply.content * (status == reply.status_code))

        do_GET = do_POST = do_DELETE = relay

    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            url = f"http://127.0.0.1:{proxy.server_port}"
            yield baserate.Client(url, ADMIN_TOKEN, **settings).tournament(tournament.id)
        finally:
            proxy.shutdown()


def test_a_lost_reply_is_replayed(server, tournament):
    with behind_a_proxy(server, tournament, None, 502, 504) as flaky:
        # Carried out again, it would be `unchanged`.
        assert flaky.add_events({"id": "rain", "kind": "binary"})["created"] == 1
    with behind_a_proxy(server, tournament, None) as flaky:
        flaky.delete_event("rain")
        assert flaky.events() == []
    with behind_a_proxy(server, tournament, None) as flaky:
        flaky.delete()
    assert tournament.get("/events").status_code == 404


@pytest.mark.parametrize("call", [lambda t: t.add_entrant("ann"), lambda t: t.add_token("reader")])
def test_a_lost_secret_is_replaced(server, tournament, call):
    with behind_a_proxy(server, tournament, None) as flaky:
        secret = call(flaky)["token"]
        assert len(flaky.tokens()) == 1
    assert baserate.Client(server.url, secret).tournament(tournament.id).events() == []


def test_retries_come_to_an_end(demo_server):
    with (
        demo_server.tournament() as tournament,
        behind_a_proxy(demo_server, tournament, None, 502, 502, retries=1) as flaky,
    ):
        with pytest.raises(baserate.Unavailable, match="502"):
            flaky.events()
        assert flaky.events() == []
