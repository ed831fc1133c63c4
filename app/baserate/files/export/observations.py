"""The observations of an export, as one Parquet table with a row for each."""

import numpy as np
import polars as pl

from baserate.files.export.tables import SIGNED, TIME, Member, signed_columns
from baserate.model.export import OBSERVATIONS, ExportedObservations
from baserate.model.fields import id_problem
from baserate.model.grid import LARGEST_TIME, Grid
from baserate.model.history import Signed
from baserate.model.series import Catalogue, Observations
from baserate.model.times import LATEST
from baserate.scoring.keys import ranked
from baserate.scoring.validity import LARGEST

OBSERVATION_TABLE = Member(
    OBSERVATIONS,
    pl.Schema(
        {"series": pl.String(), "time": TIME, "number": pl.Int64(), "value": pl.Float64(), **SIGNED}
    ),
    "rows",
)


def observations_table(held: Observations, signed: Signed, catalogue: Catalogue) -> pl.DataFrame:
    keys, which = ranked(held.series)
    series = [catalogue[key] for key in keys.tolist()]
    numbered = pl.Series([each.grid.step.unit == "number" for each in series]).gather(which)
    time = pl.Series(catalogue.on_grids(Grid.times, held.series, held.position))
    ids = pl.Series([each.id for each in series]).gather(which)
    columns = [
        ids,
        time.set(numbered, None).cast(TIME),
        time.set(~numbered, None),
        pl.Series(held.value),
        *signed_columns(signed),
    ]
    return pl.DataFrame(dict(zip(OBSERVATION_TABLE.schema, columns, strict=True)))


def read_observations(data: bytes) -> ExportedObservations:
    """Read the table. Whether each time fits its series is for the caller to check."""
    member = OBSERVATION_TABLE
    table = member.read(data, ("series", "value"))
    numbered, value = table["number"].is_not_null().to_numpy(), table["value"].to_numpy()
    member.refuse(
        numbered == table["time"].is_not_null().to_numpy(), "time", "give either a time or a number"
    )
    member.refuse(~(np.abs(value) <= LARGEST), "value", "must be within ±1e100")
    time = np.where(numbered, table["number"].fill_null(0).to_numpy(), member.times(table["time"]))
    far = np.where(numbered, (time > LARGEST_TIME) | (time < -LARGEST_TIME), time > LATEST)
    member.refuse(far, "time", "is out of range")
    return ExportedObservations(
        *member.factors(table["series"], id_problem), time, numbered, value, member.signed(table)
    )
