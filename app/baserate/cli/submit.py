"""`submit`: live forecasts, which the service's clock stamps."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from baserate.cli.arguments import ItemsFile, TournamentArgument, number, or_stdin, refuse_flags
from baserate.cli.flags import BadFlag, keywords, with_models
from baserate.cli.messages import flag
from baserate.cli.output import Output
from baserate.cli.service import connect, write_receipt
from baserate.client.address import Address
from baserate.model.fields import Strict
from baserate.model.import_options import ImportOptions

TABLE_FLAGS = (
    *("entrant", "event", "probability", "category", "level", "sample", "value", "as_entrant"),
    *("entrant_columns", "category_columns", "level_columns", "sample_columns", "where", "na"),
    *("percent", "decimal", "delimiter", "encoding", "sheet", "on_error"),
)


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
    tournament: TournamentArgument,
    one: OneForecast,
    address: Address,
    output: Output,
    options: Annotated[ImportOptions, TABLE_FLAGS],
    file: ItemsFile = None,
) -> None:
    """Forecast open events: one by flags, or many from a file, all or nothing.

    Example: baserate submit weather --event rain-monday --probability 0.7
    """
    if file is None:
        refuse_flags(options.model_fields_set, OneForecast.model_fields, "needs a table")
        given = _item(one) | {"on_error": options.on_error}
    else:
        refuse_flags(one.model_fields_set, TABLE_FLAGS, "does not go with a file")
        given = keywords(options)
    with connect(address) as client:
        receipt = client.tournament(tournament).submit(file and or_stdin(file), **given)
    write_receipt(receipt, output, "forecasts")


def _item(one: OneForecast) -> dict[str, Any]:
    if one.event is None:
        raise BadFlag("name a file, or give --event and a forecast such as --probability 0.7")
    given = keywords(one).items()
    return {name: READERS[name](text, name) if name in READERS else text for name, text in given}


def _pairs(text: str, parameter: str) -> dict[str, float]:
    pairs: dict[str, float] = {}
    for pair in text.split(","):
        key, colon, value = pair.strip().rpartition(":")
        if not colon or key in pairs:
            raise BadFlag(f"{flag(parameter)}: must be name:number,name:number with each name once")
        pairs[key] = number(value, parameter)
    return pairs


def _distribution(text: str, parameter: str) -> dict[str, Any]:
    family, _, parameters = text.partition(",")
    return {"family": family, **_pairs(parameters, parameter)}


# How to read each flag that is more than text.
READERS: dict[str, Callable[[str, str], object]] = {
    **dict.fromkeys(("probability", "confidence", "point"), number),
    **dict.fromkeys(("probabilities", "quantiles", "interval"), _pairs),
    "samples": lambda text, parameter: [number(each, parameter) for each in text.split(",")],
    "distribution": _distribution,
}
