"""Calls to a running service. Whatever goes wrong on the way is a refusal of one line."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote, urlsplit

import typer
from pydantic import Field, TypeAdapter, field_validator

from baserate.cli.messages import progress
from baserate.errors import BaserateError, Problem
from baserate.model.fields import Slug, Strict

if TYPE_CHECKING:
    import httpx

Query = Mapping[str, Any]

TOURNAMENTS = "/v1/tournaments"
LOOPBACK = ("127.0.0.1", "localhost", "::1")
CHUNK = 1 << 20
CONNECT_SECONDS, REPLY_SECONDS = 10, 1800
# After these nothing was stored, and the service says when to come back.
BUSY, TRIES, LONGEST_WAIT = (429, 503), 4, 10


def _check_tournament(id: str) -> str:
    try:
        return TypeAdapter[str](Slug).validate_python(id)
    except ValueError:
        raise typer.BadParameter(
            "must be letters and digits, with _ . or - after the first"
        ) from None


Tournament = Annotated[
    str,
    typer.Argument(metavar="TOURNAMENT", help="The tournament's id.", callback=_check_tournament),
]


class Connection(Strict):
    url: str = Field(
        "http://127.0.0.1:8000",
        description="The service's address.",
        json_schema_extra={"envvar": "BASERATE_URL"},
    )
    token: str | None = Field(
        None, description="Your token.", json_schema_extra={"envvar": "BASERATE_TOKEN"}, repr=False
    )

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        parts = urlsplit(url := url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be an address such as http://127.0.0.1:8000")
        if parts.username or parts.query or parts.fragment:
            raise ValueError("takes no user, query or fragment; give the token with --token")
        return url.rstrip("/")

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: str) -> str:
        if not ((token := token.strip()).isascii() and token.isprintable()):
            raise ValueError("has a character that no token has")
        return token


class Refused(BaserateError):
    """The service's own refusal, after which it has stored nothing."""

    def __init__(self, status: int, detail: str, problems: list[Problem]) -> None:
        super().__init__(detail, problems)
        self.status = status


def path_of(tournament: str, rest: str = "") -> str:
    return f"{TOURNAMENTS}/{tournament}{rest}"


def segment(id: str) -> str:
    """Write an id as one part of a path. Unescaped, `.` and `..` would be folded away."""
    return quote(id, safe="").replace(".", "%2E")


class Client:
    def __init__(self, connection: Connection, http: "httpx.Client") -> None:
        self.connection = connection
        self.http = http

    def get(self, path: str, query: Query | None = None) -> Any:
        return self._json(self.request("GET", path, query))

    def pages(self, path: str, query: Query) -> list[Any]:
        """Return the items of all a list's pages."""
        page = self.get(path, query)
        items = list(page["items"])
        while page["next"]:
            page = self.get(path, {**query, "cursor": page["next"]})
            items += page["items"]
        return items

    def post(self, path: str, body: bytes, query: Query | None = None) -> Any:
        return self._json(self.request("POST", path, query, body, "application/json"))

    def post_file(self, path: str, body: bytes, query: Query) -> Any:
        return self._json(self.request("POST", path, query, body, "application/octet-stream"))

    def request(
        self,
        method: str,
        path: str,
        query: Query | None = None,
        body: bytes = b"",
        media_type: str | None = None,
    ) -> "httpx.Response":
        headers = (
            {"Content-Type": media_type, "Content-Length": str(len(body))} if media_type else {}
        )
        with progress(f"Waiting for {self.connection.url}", len(body) or None) as advance:

            def chunks() -> Iterator[bytes]:
                for start in range(0, len(body), CHUNK):
                    yield body[start : start + CHUNK]
                    advance(CHUNK)

            for tried in range(1, TRIES + 1):
                content = chunks() if body else None
                reply = self.http.request(
                    method, path, params=query, content=content, headers=headers
                )
                wait = reply.headers.get("Retry-After", "")
                if reply.status_code not in BUSY or not wait.isdecimal() or tried == TRIES:
                    break
                time.sleep(min(int(wait), LONGEST_WAIT))
        self.check(reply)
        return reply

    def check(self, reply: "httpx.Response") -> None:
        if reply.is_success:
            return
        reply.read()
        try:
            said = reply.json()
            detail = str(said["detail"])
            problems = [Problem(each["location"], each["message"]) for each in said["errors"]]
        except (ValueError, LookupError, TypeError):
            moved = f" to {reply.headers['location']}" if reply.has_redirect_location else ""
            status = f"{reply.status_code} {reply.reason_phrase}{moved}"
            raise BaserateError(f"{self.connection.url} answered {status}; check --url") from None
        if reply.status_code == 401 and not self.connection.token:
            detail = "this needs a token: give --token, or set BASERATE_TOKEN"
        if detail == reply.reason_phrase:
            detail = f"{reply.url.path}: {detail}; check --url"
        raise Refused(reply.status_code, detail, problems)

    def _json(self, reply: "httpx.Response") -> Any:
        try:
            return reply.json()
        except ValueError:
            url = self.connection.url
            raise BaserateError(f"{url} does not answer as baserate does; check --url") from None


@contextmanager
def connect(connection: Connection) -> Iterator[Client]:
    # httpx does without its own command line, which takes twice as long to import as the rest.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    import httpx

    url, token = connection.url, connection.token
    parts = urlsplit(url)
    is_direct = parts.scheme == "http" and parts.hostname in LOOPBACK
    try:
        with httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS),
            # Plain HTTP to this machine needs no proxy, nor certificates, which are slow to load.
            verify=not is_direct,
            trust_env=not is_direct,
        ) as http:
            yield Client(connection, http)
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL) as error:
        raise BaserateError(f"cannot reach {url}: {error}. Is baserate serving there?") from None
    except httpx.HTTPError as error:
        raise BaserateError(
            f"lost the connection to {url}: {error or type(error).__name__}. A write is stored "
            "whole or not at all, and may be sent again"
        ) from None
