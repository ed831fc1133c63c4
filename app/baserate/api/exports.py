"""Routes for exporting a tournament and restoring it."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from baserate.api.calls import Call, TournamentId
from baserate.api.replies import reply
from baserate.api.routing import router_for
from baserate.api.schema import FILE_SCHEMA, takes_file
from baserate.model.fields import Slug, Strict
from baserate.model.replies import TournamentReply
from baserate.service import exports

router = router_for("Files", "/v1/tournaments")

# Generated clients know this as a file, and do not all know application/zip.
FILE_TYPE = "application/octet-stream"


class RestoreQuery(Strict):
    id: Slug | None = Field(
        None, description="The new tournament's id. Default: the one it had.", examples=["copy"]
    )


@router.get(
    "/{tournament}/export",
    response_class=Response,
    responses={200: {"content": {FILE_TYPE: {"schema": FILE_SCHEMA}}}},
)
def export_tournament(call: Call, tournament: TournamentId) -> Response:
    """The whole tournament, less its tokens, as a zip of JSON and Parquet. For organisers."""
    data = exports.export(call.service, call.caller, tournament)
    headers = {
        "Content-Disposition": f'attachment; filename="{tournament}.zip"',
        "Cache-Control": "no-store",
    }
    return Response(data, headers=headers, media_type=FILE_TYPE)


@router.post(
    "/restore", status_code=201, response_model=TournamentReply, openapi_extra=takes_file()
)
def restore_tournament(call: Call, query: Annotated[RestoreQuery, Query()]) -> Response:
    """The body is an export, which becomes a new tournament, all or nothing. Only the admin may."""
    return reply(exports.restore(call.service, call.caller, call.data, query.id), 201)
