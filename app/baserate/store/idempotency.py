"""The first reply to each idempotency key."""

from sqlalchemy import bindparam, delete, func, insert, select

from baserate.store.database import Connection, is_postgres
from baserate.store.tables import replies

KEPT_MICROS = 7 * 24 * 3600 * 10**6

_FIND = select(replies.c.fingerprint, replies.c.reply).where(replies.c.key == bindparam("key"))
_EXPIRED = select(replies.c.key).where(replies.c.created_at < bindparam("before")).limit(10)
_EXPIRE = delete(replies).where(replies.c.key.in_(_EXPIRED.with_for_update(skip_locked=True)))


def claim(connection: Connection, key: str) -> tuple[str, str] | None:
    """Wait for any write that is using this key, and return its fingerprint and its reply."""
    if is_postgres(connection):
        connection.execute(select(func.pg_advisory_xact_lock(int(key[:15], 16))))
    row = connection.execute(_FIND, {"key": key}).first()
    return None if row is None else (row.fingerprint, row.reply)


def add(
    connection: Connection, key: str, tournament: int, fingerprint: str, reply: str, now: int
) -> None:
    values = {"key": key, "tournament": tournament, "fingerprint": fingerprint, "reply": reply}
    connection.execute(insert(replies), values | {"created_at": now})
    connection.execute(_EXPIRE, {"before": now - KEPT_MICROS})
