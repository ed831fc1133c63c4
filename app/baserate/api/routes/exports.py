"""Routes for exporting a tournament and restoring it."""

from typing import IO, Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field

from baserate.api.bodies import FileBody
from baserate.api.pools import UPLOADS
from baserate.api.replies import FILE_SCHEMA, FILE_TYPE
from baserate.api.roles import Admin, AsOrganiser, TheService
from baserate.api.streams import Stream
from baserate.model.fields import Slug, Strict
from baserate.model.replies import TournamentReply
from baserate.service import exports

router = APIRouter(prefix="/v1/tournaments", tags=["Files"])


class RestoreQuery(Strict):
    id: Slug | None = Field(
        None, description="The new tournament's id. Default: the one it had.", examples=["copy"]
    )


@router.get(
    "/{tournament}/export",
    response_class=Response,
    responses={200: {"content": {FILE_TYPE: {"schema": FILE_SCHEMA}}}},
)
async def export_tournament(access: AsOrganiser, service: TheService) -> Response:
    """The whole tournament, less its tokens, as a zip of JSON and Parquet. For organisers."""
    headers = {"Content-Disposition": f'attachment; filename="{access.tournament.id}.zip"'}
    return Stream(exports.export(service, access), FILE_TYPE, headers)


@router.post("/restore", status_code=201)
@UPLOADS
def restore_tournament(
    caller: Admin,
    service: TheService,
    file: Annotated[IO[bytes], Depends(FileBody())],
    query: Annotated[RestoreQuery, Query()],
) -> TournamentReply:
    """The body is an export, which becomes a new tournament, all or nothing. Only the admin may."""
    return exports.restore(service, caller, file.read(), query.id)
