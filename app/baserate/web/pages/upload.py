"""Uploading a file, with a preview of how its columns will be read."""

from typing import Any, Literal, get_args, get_origin

from fastapi import Depends, Response
from starlette.datastructures import UploadFile

from baserate.api.pools import PAGES, UPLOADS
from baserate.errors import STATUSES, Conflict, Invalid, TooLarge
from baserate.model.import_options import ImportOptions
from baserate.model.limits import LIMITS
from baserate.service import imports
from baserate.web import queries
from baserate.web.forms import file_form
from baserate.web.routing import page_router
from baserate.web.visits import Visit

router = page_router()

OPTIONS = {name: info for name, info in ImportOptions.model_fields.items() if name != "dry_run"}
COMMON = ("entrant", "event", "probability", "outcome")


@router.get("/upload")
@PAGES
def show_upload(visit: Visit, tournament: str) -> Response:
    visit.enter(tournament, "organiser")
    return _page(visit)


@router.post("/upload", dependencies=[Depends(file_form)])
@UPLOADS
def upload_file(visit: Visit, tournament: str) -> Response:
    asking = visit.service, visit.enter(tournament, "organiser")
    storing, file = visit.field("action") == "import", visit.form.get("file")
    columns = None
    try:
        if not isinstance(file, UploadFile) or not file.filename:
            raise Invalid("Choose a file first.")
        given = [(name, visit.field(name)) for name in OPTIONS]
        lines = [(name, line) for name, text in given for line in text.splitlines() if line]
        options = queries.read(ImportOptions, [*lines, ("dry_run", str(not storing))])
        data = file.file.read()
        if not storing:
            columns = imports.preview(*asking, data, options)
        receipt = imports.import_file(*asking, data, options)
    except (Invalid, Conflict, TooLarge) as refusal:
        # A preview that finds a problem has done its job, so its status is 200.
        status = STATUSES[type(refusal)] if storing else 200
        return _page(visit, status, columns=columns, refusal=refusal)
    return _page(visit, columns=columns, receipt=receipt, stored=storing)


def _page(visit: Visit, status: int = 200, **result: object) -> Response:
    controls = {
        name: {"help": info.description, **_control(info.annotation)}
        for name, info in OPTIONS.items()
    }
    return visit.render(
        "upload.html", status, controls=controls, common=COMMON, most=LIMITS.file_bytes, **result
    )


def _control(annotation: Any) -> dict[str, object]:
    """Choose an option's control by its type, so that a new option needs nothing here."""
    literals = [each for each in (annotation, *get_args(annotation)) if get_origin(each) is Literal]
    choices = get_args(literals[0]) if literals else ("true",) if annotation is bool else ()
    return {"choices": choices, "lines": get_origin(annotation) is tuple}
