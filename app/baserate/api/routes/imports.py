"""The route for importing a file."""

from typing import IO, Annotated

from fastapi import APIRouter, Depends, Query

from baserate.api.bodies import FileBody
from baserate.api.pools import UPLOADS
from baserate.api.roles import TOURNAMENT, AsEntrant, TheService
from baserate.model.import_options import ImportOptions
from baserate.model.replies import ImportReceipt
from baserate.service import imports

router = APIRouter(prefix=TOURNAMENT, tags=["Files"])

FILE = FileBody(example="entrant,event,probability,outcome\nteam-a,rain-sunday,0.2,0\n")


@router.post("/imports", status_code=201)
@UPLOADS
def import_file(
    access: AsEntrant,
    service: TheService,
    file: Annotated[IO[bytes], Depends(FILE)],
    options: Annotated[ImportOptions, Query()],
) -> ImportReceipt:
    """The body is a CSV, TSV, Parquet, JSON Lines or xlsx file. It is stored all or nothing.

    With an entrant's token, the file is a live submission of that entrant's forecasts.
    """
    return imports.import_file(service, access, file.read(), options)
