"""`diagnose`: why the forecasts in a file score what they do, with no server and nothing stored."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from baserate.cli.flags import with_models
from baserate.cli.inputs import File, read_file
from baserate.cli.messages import progress, with_flags
from baserate.cli.output import Output, write_data, write_line, write_table
from baserate.cli.seasons import season_of
from baserate.evaluation.boards.groups import tag_values
from baserate.evaluation.reports.diagnostics.report import diagnostics
from baserate.evaluation.scores.table import score_table
from baserate.evaluation.selection.season import Season
from baserate.files.columns import Header, wanted_names
from baserate.files.formats.detection import read_table
from baserate.files.table import plain
from baserate.model.fields import Id, Strict
from baserate.model.import_options import ROW_NUMBER, ImportOptions
from baserate.model.parameters import Bins, Scope

Report = dict[str, Any]

# The entrant of a file that names none.
EVERYONE = "all"
# In order of importance, since a narrow terminal loses the last ones.
COLUMNS = (
    *("diagnosis", "n", "mean", "mean_forecast", "base_rate", "bias"),
    *("mcb", "mcb_noise", "dsc", "dsc_noise", "unc", "auc"),
)


class Grouping(Strict):
    by: Id | None = Field(
        None, description="A report for each value of this column. Outcomes may differ by value."
    )
    bins: Bins = Field(10, description="How many equal bins the tables have.")


@with_models
def diagnose(
    file: File, output: Output, grouping: Grouping, scope: Scope, options: ImportOptions
) -> None:
    """Say whether each entrant in a file lacks information, or only mislabels it.

    Example: baserate diagnose answers.csv --by model --probability confidence --outcome correct
    """
    data, by = read_file(file), grouping.by
    header = Header(read_table(data, options, wanted_names(options)).names)
    season = season_of(file, data, _completed(options, header, by), scope)
    with progress("Diagnosing"):
        reports = list(_reports(season, scope, by, grouping.bins))
    rows = [_flat(report) for report in reports]
    if output.chosen == "table":
        _write_reports(reports, rows, by)
    elif len(reports) == 1 and not by:
        write_data(reports[0], rows, output)
    else:
        write_data({"items": reports, "next": None}, rows, output)


def _completed(options: ImportOptions, header: Header, by: str | None) -> ImportOptions:
    """Fill in what a diagnosis can do without: a column of entrants, and one of events."""
    changes = {}
    if not (options.entrant or options.entrant_columns or options.as_entrant):
        changes = {} if "entrant" in header else {"as_entrant": EVERYONE}
    event = options.event or ("event" if "event" in header else ROW_NUMBER)
    if by:
        header.find(by, "by")
        changes["tags"] = _with_column(options.tags, by)
        # Two models may get the same question right and wrong, so it is an event for each.
        event = event if event == ROW_NUMBER else _with_column(event, by)
    return options.model_copy(update=changes | {"event": event})


def _with_column(listed: str | None, column: str) -> str:
    others = [name for name in (listed or "").split(",") if name and plain(name) != plain(column)]
    return ",".join([*others, column])


def _reports(season: Season, scope: Scope, by: str | None, bins: int) -> Iterator[Report]:
    others = [each for each in scope.tag if each.partition(":")[0] != by]
    for group in tag_values(season, scope, by) if by else [""]:
        narrowed = scope.model_copy(update={"tag": (*others, f"{by}:{group}")}) if by else scope
        table = score_table(season, narrowed)
        for entrant in table.names[: len(table.keys)]:
            found = diagnostics(table.record(entrant), bins=bins)
            names = {"group": group, "entrant": entrant} if by else {"entrant": entrant}
            yield names | vars(found) | {"notes": found.notes + table.notes}


def _flat(report: Report) -> dict[str, Any]:
    """Return a report's single values, as one row of a table."""
    values = report | vars(report["corp"]) | vars(report["murphy"])
    nested = ("corp", "murphy", "category")
    return {k: v for k, v in values.items() if k not in nested and not isinstance(v, list)}


def _write_reports(reports: list[Report], rows: list[dict[str, Any]], by: str | None) -> None:
    if not reports:
        write_line("No forecast has an outcome to be scored against.")
        return
    names = ["group"] if by else []
    if not by or any(row["entrant"] not in (EVERYONE, row["group"]) for row in rows):
        names.append("entrant")
    rules = ", ".join(dict.fromkeys(row["rule"] for row in rows if row["rule"]))
    write_line(f"Decomposed under {rules or 'no rule'}: mcb - dsc + unc; lower is better")
    write_line()
    write_table(rows, [*names, *COLUMNS])
    write_line()
    for report in reports:
        who = ", ".join(report[name] for name in names)
        write_line(with_flags(" ".join([f"{who}:", report["advice"], *report["notes"]])))
