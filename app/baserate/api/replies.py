"""Results as HTTP replies: JSON, CSV, pages and ETags."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, TypeVar, get_type_hints

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from baserate.model.fields import Strict
from baserate.model.output import Infinity, as_csv, as_json
from baserate.model.replies import Page, Paging
from baserate.service.runtime.snapshots import View

JSON, CSV = "application/json", "text/csv; charset=utf-8"
CSV_PAGE = 20_000


class ReplyFormat(Strict):
    infinity: Infinity = Field("text", description='Write an infinite score as "Infinity" or null.')
    format: Literal["json", "csv"] = Field("json", description="CSV gives the reply's table.")


class Listing(ReplyFormat, Paging):
    """A list comes a page at a time as JSON, and whole as CSV unless `limit` is given."""


L = TypeVar("L", bound=Listing)


def reply(result: object, status: int = 200, infinity: Infinity = "text") -> Response:
    return Response(as_json(result, infinity), status, media_type=JSON)


def table(
    result: object, rows: Sequence[object], query: ReplyFormat, columns: Sequence[str] | type = ()
) -> Response:
    """Reply with `result` as JSON, or with its `rows` as CSV.

    `columns` names them, or is the rows' type; by default they are the first row's keys.
    """
    if query.format == "json":
        return reply(result, infinity=query.infinity)
    first: Any = rows[0] if rows else {}
    names = list(get_type_hints(columns) if isinstance(columns, type) else columns or first)
    return Response(as_csv(rows, names, query.infinity), media_type=CSV)


def listing(fetch: Callable[[L], Page[Any]], query: L, item: type) -> Response:
    """Reply with a page of a list, or with all its pages as CSV."""
    if query.format == "json" or query.page_size is not None:
        page = fetch(query)
        response = table(page, page["items"], query, item)
        if page["next"]:
            response.headers["X-Next-Cursor"] = page["next"]
        return response
    query = query.model_copy(update={"page_size": CSV_PAGE})
    first, columns = fetch(query), list(get_type_hints(item))

    def chunks() -> Iterator[str]:
        page = first
        yield as_csv(page["items"], columns, query.infinity)
        while page["next"]:
            page = fetch(query.model_copy(update={"cursor": page["next"]}))
            yield as_csv(page["items"], columns, query.infinity, header=False)

    return StreamingResponse(chunks(), media_type=CSV)


def kept(request: Request, view: View, respond: Callable[[], Response]) -> Response:
    """Reply as `respond` does, once for each revision and URL, with an ETag of the bytes."""

    def render() -> tuple[bytes, str | None, str]:
        response = respond()
        body = bytes(response.body)
        return body, response.media_type, f'"{hashlib.sha256(body).hexdigest()[:32]}"'

    asked = ("reply", request.scope["path"], request.scope["query_string"])
    body, media_type, tag = view.cached(asked, render, lambda kept: len(kept[0]) + 1000)
    headers = {"ETag": tag, "Cache-Control": "private, no-cache"}
    held = request.headers.get("if-none-match", "")
    if tag in held or held.strip() == "*":
        return Response(status_code=304, headers=headers)
    return Response(body, headers=headers, media_type=media_type)
