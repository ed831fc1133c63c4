"""Frozen boards, each kept as a JSON document."""

from sqlalchemy import insert, select

from baserate.store.database import Connection
from baserate.store.tables import standings


def add(connection: Connection, tournament: int, name: str, document: str, now: int) -> None:
    row = {"tournament": tournament, "id": name, "document": document, "created_at": now}
    connection.execute(insert(standings), row)


def get(connection: Connection, tournament: int, name: str) -> str | None:
    this = (standings.c.tournament == tournament) & (standings.c.id == name)
    document: str | None = connection.scalar(select(standings.c.document).where(this))
    return document


def listed(connection: Connection, tournament: int) -> list[tuple[str, int]]:
    """Return each one's id and time, oldest first."""
    query = select(standings.c.id, standings.c.created_at)
    rows = connection.execute(query.where(standings.c.tournament == tournament))
    return sorted(((row.id, row.created_at) for row in rows), key=lambda row: row[::-1])
