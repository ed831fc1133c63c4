"""`diagnose`: why the forecasts in a file score what they do, with no server and nothing stored."""

from pydantic import Field

import baserate
from baserate.cli.arguments import File, PastFile, or_stdin
from baserate.cli.flags import keywords, with_models
from baserate.cli.messages import progress, say_notes
from baserate.cli.output import Output
from baserate.model.fields import Id
from baserate.model.import_options import ImportOptions
from baserate.model.parameters import DiagnosticsOptions, Scope


class DiagnoseFlags(DiagnosticsOptions):
    by: Id | None = Field(
        None, description="A report for each value of this column. Outcomes may differ by value."
    )


@with_models
def diagnose(
    file: File,
    output: Output,
    own: DiagnoseFlags,
    scope: Scope,
    options: ImportOptions,
    observations: PastFile = None,
) -> None:
    """Say whether each entrant in a file lacks information, or only mislabels it.

    Example: baserate diagnose answers.csv --by model --probability confidence --outcome correct
    """
    with progress(f"Diagnosing {file.name}"):
        found = baserate.diagnose(
            or_stdin(file),
            observations=observations and or_stdin(observations),
            **keywords(own, scope, options),
        )
    if found.receipt:
        say_notes(found.receipt["notes"], found.receipt["skipped"])
    reports = [names | vars(report) for names, report in found.labelled()]
    reply = reports[0] if len(reports) == 1 and not own.by else {"items": reports, "next": None}
    output.write(reply, found.table, found.lines)
