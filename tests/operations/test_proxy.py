"""A real Caddy runs deploy/Caddyfile: its reply when no replica answers, and the sign-in cookie."""

import inspect
import json
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from baserate import Client
from baserate.api.problems import problem_reply
from baserate.errors import Unavailable
from baserate.web.sessions import COOKIE
from tests.cli.commands import baserate
from tests.servers import ADMIN_TOKEN, ROOT, free_port, listening, wait_until

# The browser resolves this name to 127.0.0.1, to which it would send a Secure cookie without TLS.
HOST = "baserate.test"
TITLE = "A private season"
DETAIL = (
    "The service is unavailable: no replica answered. Try again shortly."
    " A write is stored whole or not at all."
)


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def self_signed(folder):
    """Make a certificate, and return the directive that serves it."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = ["req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    names = ["-subj", f"/CN={HOST}", "-addext", f"subjectAltName=DNS:{HOST}"]
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([program("openssl"), *request, *names, *files], check=True, capture_output=True)
    return f'tls "{certificate}" "{key}"'


def caddyfile(address, replica_port, tls):
    """Return the real file, on loopback. Without automatic HTTPS, Caddy has no use for a CA."""
    text = (ROOT / "deploy/Caddyfile").read_text()
    for real, local in {
        "\tadmin off\n": "\tadmin off\n\tauto_https off\n",
        "\n:8000 {\n": f"\n{address} {{\n\tbind 127.0.0.1\n\t{tls}\n",
        "replica-1:8000": f"127.0.0.1:{replica_port}",
        "replica-2:8000": f"127.0.0.1:{replica_port}",
    }.items():
        assert text.count(real) == 1, f"the Caddyfile must have {real!r} once"
        text = text.replace(real, local)
    return text


@contextmanager
def caddy(replica_port, https=False):
    """Run Caddy with both replicas at one port, and yield its own port."""
    command, port = [program("caddy"), "run", "--config", "Caddyfile"], free_port()
    with tempfile.TemporaryDirectory(prefix="baserate-caddy-") as name:
        folder = Path(name)
        address = f"https://{HOST}:{port}" if https else f":{port}"
        tls = self_signed(folder) if https else ""
        (folder / "Caddyfile").write_text(caddyfile(address, replica_port, tls))
        environment = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], name)
        with subprocess.Popen(command, cwd=folder, env=environment) as process:
            try:
                wait_until(lambda: process.poll() is not None or listening(port), "Caddy's start")
                assert process.poll() is None, "Caddy exited"
                yield port
            finally:
                process.kill()


@contextmanager
def dying_replica():
    """Yield the port of a replica that is ready, but hangs up on a write."""

    class Replica(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(200)
            self.end_headers()

        def do_POST(self):
            self.close_connection = True

    with HTTPServer(("127.0.0.1", 0), Replica) as replica:
        threading.Thread(target=replica.serve_forever, args=[0.01]).start()
        try:
            yield replica.server_port
        finally:
            replica.shutdown()


def ask(method, port, path):
    return httpx.request(method, f"http://127.0.0.1:{port}{path}", timeout=60, trust_env=False)


def assert_unavailable(reply):
    """The reply is the one that the service itself would give."""
    own = problem_reply(Unavailable(DETAIL))
    assert reply.status_code == own.status_code == 503
    assert reply.headers["Retry-After"] == own.headers["Retry-After"] == "2"
    assert reply.headers["Content-Type"] == own.media_type == "application/problem+json"
    assert reply.json() == json.loads(own.body)


def test_with_no_healthy_replica_callers_hear_that_the_service_is_unavailable(monkeypatch):
    # Caddy looks for a replica for 5 s, so the command tries once, and alongside the request.
    monkeypatch.setitem(inspect.unwrap(Client.__init__).__kwdefaults__, "retries", 0)
    with socket.socket() as stopped, ThreadPoolExecutor() as pool:
        # A port that is bound but not listening refuses connections.
        stopped.bind(("127.0.0.1", 0))
        with caddy(stopped.getsockname()[1]) as port:
            reply = pool.submit(ask, "GET", port, "/v1/tournaments")
            said = baserate("leaderboard", "season", "--url", f"http://127.0.0.1:{port}")
            assert_unavailable(reply.result())
    assert DETAIL in said.error
    assert "--url" not in said.error


def test_a_replica_that_hangs_up_gives_503_and_not_502():
    with dying_replica() as replica_port, caddy(replica_port) as port:
        assert_unavailable(ask("POST", port, "/v1/tournaments"))


@pytest.fixture(scope="module")
def plain_port(demo_server):
    with caddy(demo_server.port) as port:
        yield port


def test_a_refusal_by_the_service_passes_unchanged(plain_port, client):
    proxied, direct = ask("GET", plain_port, "/v1/nothing"), client.get("/v1/nothing")
    assert proxied.status_code == direct.status_code == 404
    assert proxied.json() == direct.json()
    assert "Retry-After" not in proxied.headers


@pytest.fixture(scope="module")
def private_path(demo_server):
    with demo_server.tournament(title=TITLE) as admin:
        return f"/tournaments/{admin.id}"


@pytest.fixture(scope="module")
def over_http(plain_port, private_path):
    return f"http://{HOST}:{plain_port}{private_path}"


@pytest.fixture(scope="module")
def over_https(demo_server, private_path):
    with caddy(demo_server.port, https=True) as port:
        yield f"https://{HOST}:{port}{private_path}"


@pytest.fixture
def tab(browser):
    with browser.new_context(ignore_https_errors=True) as context:
        yield context.new_page()


def assert_asked_to_sign_in(tab, url):
    reply = tab.goto(url)
    assert (reply.url, reply.status) == (url, 401)
    assert "cookie" not in reply.request.all_headers()
    expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()
    assert TITLE not in tab.content()


def assert_opens(tab, url):
    reply = tab.goto(url)
    assert reply.status == 200
    assert reply.request.all_headers()["cookie"] == f"{COOKIE}={ADMIN_TOKEN}"
    expect(tab.get_by_role("banner")).to_contain_text(TITLE)


def sign_in(tab, url):
    """Sign in at a private tournament's address, and return the cookie."""
    assert_asked_to_sign_in(tab, url)
    tab.get_by_label("Token").fill(ADMIN_TOKEN)
    tab.get_by_role("button", name="Sign in").click()
    expect(tab.get_by_role("banner")).to_contain_text(TITLE)
    (cookie,) = tab.context.cookies()
    assert cookie["name"] == COOKIE
    return cookie


def test_over_https_the_cookie_is_secure_and_lasts_14_days(tab, over_https):
    with tab.expect_response(lambda reply: reply.request.method == "POST") as posted:
        cookie = sign_in(tab, over_https)
    assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Lax")
    # A cookie without the attribute may be reported as Lax too.
    assert "samesite=lax" in posted.value.header_value("set-cookie").lower()
    assert cookie["expires"] == pytest.approx(time.time() + 14 * 24 * 3600, abs=60)


def test_the_cookie_opens_a_private_tournament_but_is_not_sent_over_http(
    tab, over_https, over_http
):
    sign_in(tab, over_https)
    assert_asked_to_sign_in(tab, over_http)
    assert_opens(tab, over_https)


def test_once_the_cookie_expires_the_visitor_is_asked_to_sign_in_again(tab, over_https):
    cookie = sign_in(tab, over_https)
    # The clock that cookies go by cannot be moved on, so the end is brought forward.
    tab.context.add_cookies([cookie | {"expires": time.time() + 1}])
    wait_until(lambda: not tab.context.cookies(), "the cookie's expiry", seconds=10)
    assert_asked_to_sign_in(tab, over_https)


def test_signing_out_removes_the_cookie(tab, over_https):
    sign_in(tab, over_https)
    tab.get_by_role("button", name="Sign out").click()
    expect(tab.get_by_role("link", name="Sign in", exact=True)).to_be_visible()
    assert tab.context.cookies() == []
    assert_asked_to_sign_in(tab, over_https)


def test_over_http_the_cookie_is_not_secure(tab, over_http):
    cookie = sign_in(tab, over_http)
    assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (False, True, "Lax")
    assert_opens(tab, over_http)
