"""`score` and `leaderboard`: the board of a file, and that of a service's tournament."""

from pydantic import Field

import baserate
from baserate.cli.arguments import File, PastFile, TournamentArgument, or_stdin
from baserate.cli.flags import keywords, with_models
from baserate.cli.messages import progress, say_notes
from baserate.cli.output import Output
from baserate.cli.service import connect
from baserate.client.address import Address
from baserate.library.results import Leaderboard, Leaderboards
from baserate.model.fields import Id
from baserate.model.import_options import ImportOptions
from baserate.model.parameters import BoardParameters, RowRange


class BoardFlags(RowRange):
    by: Id | None = Field(None, description="A board for each value of this tag.")


@with_models
def score(
    file: File,
    output: Output,
    rows: BoardFlags,
    parameters: BoardParameters,
    options: ImportOptions,
    observations: PastFile = None,
) -> None:
    """Rank the entrants in a file of forecasts and outcomes. Nothing is stored.

    Example: baserate score forecasts.csv --entrant model --probability p --rule log
    """
    with progress(f"Scoring {file.name}"):
        found = baserate.score(
            or_stdin(file),
            observations=observations and or_stdin(observations),
            **keywords(rows, parameters, options),
        )
    say_notes(found.receipt["notes"], found.receipt["skipped"])
    _write(found, output)


@with_models
def leaderboard(
    tournament: TournamentArgument,
    address: Address,
    output: Output,
    rows: BoardFlags,
    parameters: BoardParameters,
) -> None:
    """Show a tournament's entrants by score, lowest first.

    Example: baserate leaderboard flu --tag location:US --by horizon
    """
    with connect(address) as client:
        _write(client.tournament(tournament).leaderboard(**keywords(rows, parameters)), output)


def _write(found: Leaderboard | Leaderboards, output: Output) -> None:
    reply = {"items": list(found.values()), "next": None} if isinstance(found, dict) else found
    output.write(reply, found.table, found.lines)
