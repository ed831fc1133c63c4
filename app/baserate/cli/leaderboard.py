"""`leaderboard`: a service's board."""

from baserate.cli.boards import Selection, write_boards
from baserate.cli.client import Connection, Tournament, connect, path_of
from baserate.cli.flags import as_query, with_models
from baserate.cli.output import Output, write
from baserate.model.output import as_json
from baserate.model.parameters import BoardParameters


@with_models
def leaderboard(
    tournament: Tournament,
    connection: Connection,
    output: Output,
    selection: Selection,
    parameters: BoardParameters,
) -> None:
    """Show a tournament's entrants by score, lowest first.

    Example: baserate leaderboard flu --tag location:US --by horizon
    """
    by, query = selection.by, as_query(parameters, selection)
    path = path_of(tournament, "/leaderboards" if by else "/leaderboard")
    if output.chosen != "table":
        query["infinity"] = output.infinity
    with connect(connection) as client:
        if output.chosen == "csv":
            return write(client.request("GET", path, {**query, "format": "csv"}).content)
        boards = client.pages(path, query) if by else [client.get(path, query)]
    if output.chosen == "table":
        write_boards(boards, by)
    else:
        write(as_json({"items": boards, "next": None} if by else boards[0]) + b"\n")
