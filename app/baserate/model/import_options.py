"""How to read a file. The API's query parameters and the command line's flags are these fields."""

import re
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import Field

from baserate.model.fields import Id, Strict, Text
from baserate.scoring.forecasts import Kind

ROW_NUMBER = "@row"
# The ways to write a binary event's outcome, in lower case.
TRUTH = {
    **dict.fromkeys(["1", "true", "t", "yes", "y", "ja", "oui", "sí", "wahr", "vrai"], True),
    **dict.fromkeys(["0", "false", "f", "no", "n", "nein", "non", "falsch", "faux"], False),
}


def split_names(text: str) -> list[str]:
    r"""Split a list at its commas. Within a name, a comma is written `\,`.

    >>> split_names(r"Ann,Smith\, J")
    ['Ann', 'Smith, J']
    """
    return [name.replace("\\,", ",") for name in re.split(r"(?<!\\),", text)]


def join_names(names: Iterable[object]) -> str:
    return ",".join(str(name).replace(",", "\\,") for name in names)


def _column(holds: str) -> Any:
    return Field(None, description=f"The column of {holds}.")


class ImportOptions(Strict):
    """A parameter that names a column defaults to the column of its own name, in any case."""

    entrant: Text | None = _column("entrants' ids")
    event: Text | None = Field(
        None,
        description="The column of events' ids, or several (a,b), which also become tags. "
        "@row numbers the rows.",
    )
    outcome: Text | None = _column("outcomes; a blank leaves the event open")
    made_at: Text | None = _column("times at which forecasts were made")
    resolved_at: Text | None = _column("times at which outcomes became known")
    opens_at: Text | None = _column("events' opening times")
    closes_at: Text | None = _column("events' closing times")
    weight: Text | None = _column("events' weights")
    scale: Text | None = _column("numeric events' scales")
    title: Text | None = _column("events' titles")
    reference_class: Text | None = _column("events' reference classes, or several (a,b)")
    cluster: Text | None = _column("events' clusters, or several (a,b)")
    tags: Text | None = Field(None, description="More columns (a,b) that become events' tags.")

    series: Text | None = Field(
        None, description="The column of series' ids, or several (a,b), which also become tags."
    )
    time: Text | None = _column("the times that a series' forecasts and values are about")
    origin: Text | None = _column("the last times that the forecaster had seen")
    horizon: Text | None = Field(
        None, description="How many steps after its origin a time is: a number, or a column."
    )
    season: Text | None = Field(None, description="The steps in a season: a number, or a column.")
    step: Text | None = Field(
        None, description="The series' step (P1D), or a column. By default, as their times show."
    )

    probability: Text | None = _column("probabilities")
    category: Text | None = _column("categories, with a row for each category of a forecast")
    level: Text | None = _column("quantile levels, with a row for each level of a forecast")
    sample: Text | None = _column("sample ids, with a row for each sample of a forecast")
    value: Text | None = _column("quantiles, samples or points")

    entrant_columns: Text | None = Field(
        None, description="A column for each entrant (A,B): probabilities, or numeric points."
    )
    category_columns: Text | None = Field(
        None, description="A column of probabilities for each category (home:p1,draw:p2)."
    )
    level_columns: Text | None = Field(
        None, description="A column for each quantile level (0.1:lo,0.9:hi)."
    )
    sample_columns: Text | None = Field(None, description="A column for each sample (m1,m2).")
    outcome_columns: Text | None = Field(
        None, description="A column for each category, 1 where it occurred (home:o1,draw:o2)."
    )

    kind: Kind | None = Field(
        None, description="The kind of new events, where the layout does not tell."
    )
    categories: Text | None = Field(
        None, description="New events' categories in order (low,mid,high), making them ordered."
    )
    where: tuple[Text, ...] = Field(
        (), description="Keep only rows with this column:value. A column's values are alternatives."
    )
    as_entrant: Id | None = Field(None, description="The entrant who made every forecast.")
    match: Text | None = Field(
        None,
        description="In a file of outcomes alone, the columns (a,tag:column) by which a row "
        "resolves every event whose tags agree.",
    )
    annul: tuple[Text, ...] = Field((), description="An outcome that annuls its event.")
    na: tuple[Text, ...] = Field((), description="Another way to write a blank.")
    percent: bool = Field(False, description="Probabilities run from 0 to 100.")
    timezone: Text | None = Field(
        None, description="The zone of times without an offset: by default UTC, or a series' own."
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        None, description="How to read a date such as 03/04/2025."
    )
    decimal: Literal["point", "comma"] | None = Field(
        None, description="The decimal mark, where a number such as 1,234 leaves it in doubt."
    )
    delimiter: Literal["comma", "semicolon", "tab", "bar"] | None = Field(
        None, description="What separates a text file's columns. Default: as in its header."
    )
    encoding: Text | None = Field(
        None, description="A text file's encoding (cp1250). Default: UTF-8, UTF-16 or cp1252."
    )
    sheet: Text | None = Field(
        None, description="The name of a workbook's sheet. Default: the one with the columns."
    )
    reason: Text | None = Field(
        None,
        description="Why an outcome or a forecast without times is being changed, or a forecast "
        "added to a live event that has closed.",
    )
    repeats: Literal["refuse", "last"] = Field(
        "refuse",
        description="Whether an entrant's differing forecasts at one time refuse the file, or the "
        "later row stands.",
    )
    on_error: Literal["refuse", "skip"] = Field(
        "refuse", description="Whether a bad row refuses the file, or is left out and listed."
    )
    dry_run: bool = Field(False, description="Check the file and count, but store nothing.")
