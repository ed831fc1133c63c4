"""Requests to a service, with their retries, read back as typed results or errors."""

import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from functools import cache
from typing import IO, Any, TypeVar
from urllib.parse import quote, urlsplit

import httpx
from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError, to_json

from baserate.client.address import Address
from baserate.errors import (
    STATUSES,
    BaserateError,
    Cause,
    Invalid,
    Problem,
    Unauthenticated,
    Unavailable,
)
from baserate.library.keywords import python_wording
from baserate.model.replies import Page

T = TypeVar("T")
QueryValues = Mapping[str, Any]
# Given what is being done and its size, if known, this yields a function to call as it advances.
Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]

LOOPBACK = ("127.0.0.1", "localhost", "::1")
CHUNK_BYTES = 1 << 20
CONNECT_SECONDS = 10
# The service, or a proxy before it, cannot take the request just now.
BUSY = (429, 502, 503, 504)
FIRST_WAIT, LONGEST_WAIT = 0.25, 10
ITEMS_IN_A_PAGE = 20_000


def no_progress(doing: str, total: int | None) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda amount: None)


def segment(id: object) -> str:
    """Write an id as one part of a path. Unescaped, `.` and `..` would be folded away."""
    if not (text := str(id)):
        raise Invalid("an id must not be empty")
    return "/" + quote(text, safe="", errors="replace").replace(".", "%2E")


class Transport:
    def __init__(self, address: Address, timeout: float, retries: int, progress: Progress) -> None:
        self.url, self.progress = address.url, progress
        self._has_token, self._retries = bool(address.token), retries
        parts = urlsplit(address.url)
        # Plain HTTP to this machine needs no proxy, nor certificates, which are slow to load.
        is_direct = parts.scheme == "http" and parts.hostname in LOOPBACK
        self.http = httpx.Client(
            headers={"Authorization": f"Bearer {address.token}"} if address.token else {},
            timeout=httpx.Timeout(timeout, connect=CONNECT_SECONDS),
            verify=not is_direct,
            trust_env=not is_direct,
        )

    def get(self, result: type[T], path: str, query: QueryValues | None = None) -> T:
        return self.call(result, "GET", path, None, query)

    def items(self, item: type[T], path: str, query: QueryValues) -> Iterator[T]:
        """Yield the items of all a list's pages."""
        query = dict(query)
        while True:
            page = self.get(Page[item], path, query)  # type: ignore[valid-type]
            yield from page["items"]
            if page["next"] is None:
                return
            query["cursor"] = page["next"]

    def call(
        self,
        result: type[T],
        method: str,
        path: str,
        body: object = None,
        query: QueryValues | None = None,
    ) -> T:
        """`body` is a file's bytes, or anything that JSON can hold."""
        with self._reply(method, path, body, query) as reply:
            try:
                return _adapter(result).validate_json(reply.content)  # type: ignore[arg-type,no-any-return]
            except ValidationError:
                raise _wrong_address(f"{self.url} does not answer as baserate does") from None

    def delete(self, path: str) -> None:
        with self._reply("DELETE", path):
            pass

    def download(self, path: str, file: IO[bytes]) -> None:
        with self._reply("GET", path, stream=True) as reply, self.progress("Downloading", None):
            file.writelines(reply.iter_bytes())

    @contextmanager
    def _reply(
        self,
        method: str,
        path: str,
        body: object = None,
        query: QueryValues | None = None,
        *,
        stream: bool = False,
    ) -> Iterator[httpx.Response]:
        with python_wording():
            try:
                reply, tried = self._send(method, path, body, query, stream)
                with closing(reply):
                    # A tournament takes its idempotency keys with it, so a retry finds nothing.
                    was_deleted = method == "DELETE" and tried and reply.status_code == 404
                    if not (reply.is_success or was_deleted):
                        raise self._error(reply)
                    yield reply
            except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL) as error:
                raise Unavailable(
                    f"cannot reach {self.url}: {error}. Is baserate serving there?"
                ) from None
            except httpx.HTTPError as error:
                raise Unavailable(
                    f"lost the connection to {self.url}: {error or type(error).__name__}. A write "
                    "is stored whole or not at all, and may be sent again"
                ) from None

    def _send(
        self, method: str, path: str, body: object, query: QueryValues | None, stream: bool
    ) -> tuple[httpx.Response, int]:
        """Return the reply, and the number of tries before it.

        Every try of a write has the same idempotency key, so the service carries it out once.
        """
        data, headers = _encoded(body)
        if method != "GET":
            headers["Idempotency-Key"] = uuid.uuid4().hex
        params = {name: value for name, value in (query or {}).items() if value is not None}
        with self.progress(f"Waiting for {self.url}", len(data) or None) as advance:

            def chunks() -> Iterator[bytes]:
                for start in range(0, len(data), CHUNK_BYTES):
                    yield data[start : start + CHUNK_BYTES]
                    advance(CHUNK_BYTES)

            def send() -> httpx.Response:
                content = chunks() if len(data) > CHUNK_BYTES else data
                request = self.http.build_request(
                    method, self.url + path, params=params, content=content, headers=headers
                )
                return self.http.send(request, stream=stream)

            for tried in range(self._retries):
                wait = FIRST_WAIT * 2**tried
                with suppress(
                    httpx.NetworkError, httpx.RemoteProtocolError, httpx.TimeoutException
                ):
                    if (reply := send()).status_code not in BUSY:
                        return reply, tried
                    reply.close()
                    if (asked := reply.headers.get("Retry-After", "")).isdecimal():
                        wait = int(asked)
                time.sleep(min(wait, LONGEST_WAIT))
            return send(), self._retries

    def _error(self, reply: httpx.Response) -> BaserateError:
        reply.read()
        kind = next(
            (k for k, status in STATUSES.items() if status == reply.status_code), BaserateError
        )
        try:
            said = reply.json()
            detail, problems = (
                str(said["detail"]),
                _adapter(list[Problem]).validate_python(said["errors"]),
            )
        except (ValueError, LookupError, TypeError):
            moved = f" to {reply.headers['location']}" if reply.has_redirect_location else ""
            status = f"{self.url} answered {reply.status_code} {reply.reason_phrase}{moved}"
            return Unavailable(status) if reply.status_code in BUSY else _wrong_address(status)
        if kind is Unauthenticated and not self._has_token:
            advice = "give {token}, or set BASERATE_TOKEN"
            return kind.at("", Cause("unauthenticated", "this needs a token", advice))
        if detail == reply.reason_phrase:
            return _wrong_address(f"{reply.url.path}: {detail}")
        return kind(detail, problems, said.get("count", 0))


def _wrong_address(cause: str) -> BaserateError:
    return BaserateError.at("", Cause("failed", cause, "check {url}"))


def _encoded(body: object) -> tuple[bytes, dict[str, str]]:
    if body is None:
        return b"", {}
    try:
        # NumPy's numbers and arrays, and pandas' columns, become lists and numbers.
        data = body if isinstance(body, bytes) else to_json(body, fallback=_as_plain)
    except (PydanticSerializationError, AttributeError) as error:
        raise Invalid(f"this cannot be sent as JSON: {error}") from None
    media_type = "application/octet-stream" if data is body else "application/json"
    return data, {"Content-Type": media_type, "Content-Length": str(len(data))}


@cache
def _adapter(result: Any) -> TypeAdapter[Any]:
    return TypeAdapter(result)


def _as_plain(array: Any) -> Any:
    """Convert NumPy's values. A float32 goes by its shortest digits, so its 0.1 stays 0.1."""
    if getattr(array, "dtype", None) == "float32":
        array = array.astype(str).astype(float)
    return array.tolist()
