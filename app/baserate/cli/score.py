"""`score`: a file's leaderboard, with no server and nothing stored."""

from pathlib import Path

from baserate.cli.boards import Selection, write_boards
from baserate.cli.flags import with_models
from baserate.cli.inputs import File, read_file
from baserate.cli.messages import progress
from baserate.cli.output import Output, write_data
from baserate.cli.seasons import season_of
from baserate.errors import Invalid
from baserate.evaluation.boards.groups import group_board, tag_values
from baserate.evaluation.boards.leaderboard import board
from baserate.evaluation.selection.season import Season
from baserate.model.import_options import ImportOptions
from baserate.model.parameters import BoardParameters
from baserate.model.results.board import Board


@with_models
def score(
    file: File,
    output: Output,
    selection: Selection,
    parameters: BoardParameters,
    options: ImportOptions,
) -> None:
    """Rank the entrants in a file of forecasts and outcomes. Nothing is stored.

    Example: baserate score forecasts.csv --entrant model --probability p --rule log
    """
    by = selection.by
    season = _season(file, options, parameters, by)
    boards: list[Board]
    with progress("Scoring"):
        if by:
            groups = tag_values(season, parameters, by)
            boards = [group_board(season, parameters, by, group) for group in groups]
        else:
            boards = [board(season, parameters)]
    boards = [each.page(selection.offset, selection.limit) for each in boards]
    if output.chosen == "table":
        write_boards([vars(each) for each in boards], by)
    elif by:
        rows = [{"group": vars(each)["group"], **row} for each in boards for row in each.rows]
        write_data({"items": boards, "next": None}, rows, output)
    else:
        write_data(boards[0], boards[0].rows, output)


def _season(
    file: Path, options: ImportOptions, parameters: BoardParameters, by: str | None
) -> Season:
    """Make a tag of the column that `by` names, unless `tags` has that tag already."""
    data, tags = read_file(file), options.tags.split(",") if options.tags else []
    if by is None or any(by in (tag, tag.partition(":")[0]) for tag in tags):
        return season_of(file, data, options, parameters)
    tagged = options.model_copy(update={"tags": ",".join([*tags, by])})
    try:
        return season_of(file, data, tagged, parameters)
    except Invalid as refusal:
        if not tags and [each.location for each in refusal.problems] == ["tags"]:
            raise Invalid.at("by", refusal.problems[0].message) from None
        raise
