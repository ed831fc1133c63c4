"""Tokens, of which only a digest is kept."""

from collections.abc import Sequence

from sqlalchemy import bindparam, delete, select

from baserate.model.tournament import Token, Tournament
from baserate.store import bulk
from baserate.store.database import Connection
from baserate.store.tables import tokens, tournaments
from baserate.store.tournaments import COLUMNS

_NAMES = ("tournament", "id", "role", "entrant", "created_at")
_COLUMNS = [*(tokens.c[name] for name in _NAMES), tokens.c.key]
_HELD = tokens.c.digest == bindparam("digest")
_BY_DIGEST = select(*_COLUMNS).where(_HELD)
_WITH_TOURNAMENT = (
    select(*COLUMNS, *_COLUMNS)
    .select_from(tournaments.outerjoin(tokens, _HELD))
    .where(tournaments.c.id == bindparam("id"))
)


def find(connection: Connection, digest: str) -> Token | None:
    row = connection.execute(_BY_DIGEST, {"digest": digest}).first()
    return None if row is None else Token(*row)


def find_with_tournament(
    connection: Connection, digest: str, tournament: str
) -> tuple[Token | None, Tournament | None]:
    """Find a token and a tournament in one statement, since every request needs both."""
    rows = connection.execute(_WITH_TOURNAMENT, {"digest": digest, "id": tournament}).all()
    if not rows:
        return find(connection, digest), None
    own, token = rows[0][: len(COLUMNS)], rows[0][len(COLUMNS) :]
    return None if token[0] is None else Token(*token), Tournament(*own)


def add(connection: Connection, digested: Sequence[tuple[str, Token]]) -> None:
    rows = [(digest, *(getattr(token, name) for name in _NAMES)) for digest, token in digested]
    bulk.insert(connection, tokens, ("digest", *_NAMES), rows)


def get(connection: Connection, tournament: int, token: str) -> Token | None:
    query = select(*_COLUMNS).where(tokens.c.tournament == tournament, tokens.c.id == token)
    row = connection.execute(query).first()
    return None if row is None else Token(*row)


def page(connection: Connection, tournament: int, after: int, limit: int) -> list[Token]:
    query = select(*_COLUMNS).where(tokens.c.tournament == tournament, tokens.c.key > after)
    return [Token(*row) for row in connection.execute(query.order_by(tokens.c.key).limit(limit))]


def remove(connection: Connection, key: int) -> None:
    connection.execute(delete(tokens).where(tokens.c.key == key))
