"""`submit`: live forecasts, which the service's clock stamps."""

from typing import Annotated, Any

from pydantic import Field

from baserate.cli import items
from baserate.cli.client import Connection, Tournament, connect
from baserate.cli.flags import BadFlag, with_models
from baserate.cli.inputs import read_file
from baserate.cli.items import Items, ItemsFile, number
from baserate.cli.messages import flag
from baserate.cli.output import Output
from baserate.errors import Invalid, Problem
from baserate.model.batch import Part
from baserate.model.events import Event
from baserate.model.fields import Strict
from baserate.model.import_options import ImportOptions
from baserate.model.times import UNTIMED
from baserate.scoring.forms import Form

TABLE_FLAGS = (
    *("entrant", "event", "probability", "category", "level", "sample", "value", "as_entrant"),
    *("entrant_columns", "category_columns", "level_columns", "sample_columns", "where", "na"),
    *("percent", "decimal", "delimiter", "encoding", "sheet", "on_error"),
)
PARTS: dict[str, Part] = {"entrant": "entrant", "event": "event"}
# Stands in for the entrant of a table that names none, until the token supplies it.
TOKEN_HOLDER = "(the token's entrant)"


class OneForecast(Strict):
    event: str | None = Field(None, description="The event; in a table, the column of events.")
    entrant: str | None = Field(
        None, description="The entrant, unless the token tells; in a table, the column of entrants."
    )
    probability: str | None = Field(None, description="As 0.7 or 70%; in a table, the column.")
    probabilities: str | None = Field(None, description="As home:0.5,draw:0.3,away:0.2.")
    answer: str | None = Field(None, description="A category. It goes with --confidence.")
    confidence: str | None = Field(None, description="The answer's probability.")
    quantiles: str | None = Field(None, description="As 0.1:1,0.5:4,0.9:9.")
    interval: str | None = Field(None, description="As lower:39,upper:45,level:0.9.")
    samples: str | None = Field(None, description="As 3,4.5,8.")
    distribution: str | None = Field(None, description="As normal,mean:0,sd:1.")
    point: str | None = Field(None, description="One number.")
    withdraw: bool = Field(False, description="Withdraw the standing forecast.")


@with_models
def submit(
    tournament: Tournament,
    one: OneForecast,
    connection: Connection,
    output: Output,
    options: Annotated[ImportOptions, TABLE_FLAGS],
    file: ItemsFile = None,
) -> None:
    """Forecast open events: one by flags, or many from a file, all or nothing.

    Example: baserate submit weather --event rain-monday --probability 0.7
    """
    if file is None:
        items.refuse_flags(options.model_fields_set, OneForecast.model_fields, "needs a table")
        posted: Items | None = items.from_flags(_item(one))
    else:
        items.refuse_flags(one.model_fields_set, TABLE_FLAGS, "does not go with a file")
        data = read_file(file)
        posted = None
        if options.model_fields_set <= {"entrant", "as_entrant", "on_error"}:
            entrant = options.as_entrant or options.entrant
            posted = items.from_json(data, OneForecast.model_fields, {"entrant": entrant})
    with connect(connection) as client:
        posted = posted or _from_table(data, options, items.known_events(client, tournament))
        items.post_items(client, tournament, "forecasts", posted, options.on_error, output)


def _item(one: OneForecast) -> dict[str, Any]:
    if one.event is None:
        raise BadFlag("name a file, or give --event and a forecast such as --probability 0.7")
    item = one.model_dump(exclude_unset=True)
    for name, text in item.items():
        if name in ("probability", "confidence", "point"):
            item[name] = number(text, name)
        elif name in ("probabilities", "quantiles", "interval"):
            item[name] = _pairs(text, name)
        elif name == "samples":
            item[name] = [number(each, name) for each in text.split(",")]
        elif name == "distribution":
            family, _, parameters = text.partition(",")
            item[name] = {"family": family, **_pairs(parameters, name)}
    return item


def _pairs(text: str, parameter: str) -> dict[str, float]:
    pairs: dict[str, float] = {}
    for pair in text.split(","):
        key, colon, value = pair.strip().rpartition(":")
        if not colon or key in pairs:
            raise BadFlag(f"{flag(parameter)}: must be name:number,name:number with each name once")
        pairs[key] = number(value, parameter)
    return pairs


def _from_table(data: bytes, options: ImportOptions, known: dict[str, Event]) -> Items:
    """Read the table here. As an organiser's import it would count as made in time."""
    from baserate.model.documents import posted_document

    try:
        upload = items.upload_of(data, options, known)
    except Invalid as refusal:
        if options.entrant or [each.location for each in refusal.problems] != ["entrant"]:
            raise
        options = options.model_copy(update={"as_entrant": TOKEN_HOLDER})
        upload = items.upload_of(data, options, known)
    batch = upload.batch
    if upload.resolutions or (batch.made_at != UNTIMED).any():
        raise Invalid("a submission has no outcomes or times; baserate import takes those")
    if not len(batch):
        raise Invalid.of(upload.problems.listed or [Problem("", "the table has no forecasts")])

    def item(row: int) -> dict[str, Any]:
        form, entrant = Form(batch.forecasts.form[row]), batch.entrants[batch.entrant[row]]
        return {
            "event": batch.events[batch.event[row]],
            **({} if entrant == TOKEN_HOLDER else {"entrant": entrant}),
            **posted_document(form, batch.forecasts.numbers(row), batch.labels),
        }

    def location(row: int, field: str) -> str:
        return batch.location(row, PARTS.get(field, "forecast"))

    return items.from_table(upload, [item(row) for row in range(len(batch))], location)
