"""The route for importing a file."""

from typing import Annotated

from fastapi import Query, Response

from baserate.api.calls import Call, TournamentId
from baserate.api.replies import reply
from baserate.api.routing import router_for
from baserate.api.schema import takes_file
from baserate.model.import_options import ImportOptions
from baserate.model.replies import ImportReceipt
from baserate.service import imports

router = router_for("Files")

EXAMPLE = "entrant,event,probability,outcome\nteam-a,rain-sunday,0.2,0\n"


@router.post(
    "/imports", status_code=201, response_model=ImportReceipt, openapi_extra=takes_file(EXAMPLE)
)
def import_file(
    call: Call, tournament: TournamentId, options: Annotated[ImportOptions, Query()]
) -> Response:
    """The body is a CSV, TSV, Parquet, JSON Lines or xlsx file. It is stored all or nothing.

    With an entrant's token, the file is a live submission of that entrant's forecasts.
    """
    return reply(
        imports.import_file(call.service, call.caller, tournament, call.data, options), 201
    )
