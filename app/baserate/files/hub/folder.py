"""What a hub holds: its models' files, and the task ids that they share."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from baserate.errors import BaserateError, Invalid, Location, TableLocation
from baserate.files.hub.config import Config, read_config
from baserate.files.hub.tables import FILE, LINE, columns_of, tables_in, unit_of

MODEL, TYPE, ITEM, VALUE = "model_id", "output_type", "output_type_id", "value"
NOT_TASK_IDS = {MODEL, "model", TYPE, ITEM, VALUE, FILE, LINE}
ROUND_IDS = ("reference_date", "origin_date", "forecast_date", "nowcast_date", "round_id")


@dataclass(frozen=True)
class Folder:
    """`files[i]` is the path of FILE i below `root`, and `models` holds each model's FILEs.

    Every file must have those of the `task_ids` that are `required`.
    """

    root: Path
    config: Config
    files: list[str]
    models: dict[str, list[int]]
    other_files: list[str]
    task_ids: list[str]
    required: set[str]
    round_id: str

    def location(self, row: dict[str, int]) -> Location:
        return TableLocation(unit_of(self.files[row[FILE]]), row[LINE])


def find_files(root: Path) -> Folder:
    if not root.is_dir():
        raise Invalid(f"there is no folder {root}")
    config = read_config(root)
    output = config.model_output
    if not (root / output).is_dir():
        raise Invalid(f"{root} is not a hub: it has no folder {output}")
    tables, others = tables_in(root / output)
    others += [name for name in tables if "/" not in name]
    tables = [name for name in tables if "/" in name]
    if not tables:
        raise Invalid(f"{root / output} has no CSV or Parquet files in a folder for each model")
    models: dict[str, list[int]] = {}
    for number, name in enumerate(tables):
        models.setdefault(name.partition("/")[0].removeprefix(f"{MODEL}="), []).append(number)
    files = [f"{output}/{name}" for name in tables]
    unread = [f"{output}/{n}" for n in others if not Path(n).name.lower().startswith("readme")]

    usual = _usual_columns(root, [files[own[0]] for own in models.values()]) - NOT_TASK_IDS
    round_id = next((id for id in (*config.round_ids, *ROUND_IDS) if id in usual), "round_id")
    # Events' ids follow this order, so it depends on nothing that changes from week to week.
    task_ids = sorted(
        {*usual, *config.values, round_id}, key=lambda id: (id != round_id, id != "target", id)
    )
    return Folder(root, config, files, models, unread, task_ids, usual - config.later, round_id)


def _usual_columns(root: Path, files: list[str]) -> set[str]:
    """Return the columns that most of these files have."""
    headers = []
    for name in files:
        with suppress(BaserateError):  # It is reported when the forecasts are read.
            headers.append(columns_of((root / name).read_bytes(), name))
    seen = Counter(column for header in headers for column in header)
    return {column for column, count in seen.items() if 2 * count > len(headers)}
