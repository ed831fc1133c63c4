"""Results as HTTP replies: JSON, CSV, pages and ETags."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, Protocol, TypeVar

from fastapi import Request, Response
from pydantic import Field

from baserate.api.pools import READS
from baserate.api.streams import Stream, csv_chunks
from baserate.model.fields import Strict
from baserate.model.output import Infinity, ResultTable, as_csv, as_json
from baserate.model.replies import Page, Paging
from baserate.service.runtime.access import Access
from baserate.service.runtime.snapshots import View, held_view, view

JSON, CSV = "application/json", "text/csv; charset=utf-8"
CSV_PAGE = 10_000


class ReplyFormat(Strict):
    infinity: Infinity = Field("text", description='Write an infinite score as "Infinity" or null.')
    format: Literal["json", "csv"] = Field("json", description="CSV gives the reply's table.")


class Listing(ReplyFormat, Paging):
    """A list comes a page at a time as JSON, and whole as CSV unless `limit` is given."""


L = TypeVar("L", bound=Listing)


class Tabular(Protocol):
    def table(self) -> ResultTable: ...


def reply(result: Tabular, query: ReplyFormat) -> Response:
    """Reply with a result as JSON, or with its table as CSV."""
    return formatted(result, result.table, query)


def formatted(result: object, table: Callable[[], ResultTable], query: ReplyFormat) -> Response:
    if query.format == "json":
        return Response(as_json(result, query.infinity), media_type=JSON)
    return Response(as_csv(table(), query.infinity), media_type=CSV)


def page_reply(page: Page[Any], item: type, query: ReplyFormat) -> Response:
    headers = {"X-Next-Cursor": page["next"]} if page["next"] else {}
    response = formatted(page, lambda: ResultTable.of(page["items"], item), query)
    response.headers.update(headers)
    return response


def listing(fetch: Callable[[L], Page[Any]], query: L, item: type) -> Response:
    """Reply as `paged` does, with pages that are fetched one by one."""

    def pages(asked: L) -> Iterator[Page[Any]]:
        yield (page := fetch(asked))
        while page["next"]:
            yield (page := fetch(asked.model_copy(update={"cursor": page["next"]})))

    return paged(pages, query, item)


def paged(pages: Callable[[L], Iterator[Page[Any]]], query: L, item: type) -> Response:
    """Reply with a page of a list, or with all its pages as CSV."""
    if query.format == "json" or query.page_size is not None:
        return page_reply(next(pages(query)), item, query)
    every = pages(query.model_copy(update={"page_size": CSV_PAGE}))
    return csv_stream((ResultTable.of(page["items"], item) for page in every), query)


def csv_stream(tables: Iterable[ResultTable], query: ReplyFormat) -> Response:
    return Stream(csv_chunks(tables, query.infinity), CSV)


async def cached(request: Request, access: Access, respond: Callable[[View], Response]) -> Response:
    """Reply as `respond` does, once for each revision and URL, with an ETag of the bytes.

    `respond` runs on a thread of READS. A reply that is in the cache needs none.
    """
    service = request.app.state.service
    key = ("reply", request.scope["path"], request.scope["query_string"])

    def render(current: View) -> tuple[bytes, str | None, str]:
        response = respond(current)
        body = bytes(response.body)
        return body, response.media_type, f'"{hashlib.sha256(body).hexdigest()[:32]}"'

    def compute() -> tuple[bytes, str | None, str]:
        current = view(service, access)
        return current.cached(key, lambda: render(current), lambda kept: len(kept[0]) + 1000)

    held = held_view(service, access)
    body, media_type, tag = (held and held.held(key)) or await READS.run(compute)
    headers = {"ETag": tag, "Cache-Control": "private, no-cache"}
    known = request.headers.get("if-none-match", "")
    if tag in known or known.strip() == "*":
        return Response(status_code=304, headers=headers)
    return Response(body, headers=headers, media_type=media_type)


FILE_SCHEMA = {"type": "string", "format": "binary"}
# Generated clients know this as a file, and do not all know application/zip.
FILE_TYPE = "application/octet-stream"
UNCHANGED: dict[int | str, dict[str, Any]] = {304: {"description": "If-None-Match still holds."}}
