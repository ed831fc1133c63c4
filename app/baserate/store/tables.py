"""The schema. Alembic owns the database, and a test fails if its migrations differ from this.

Times are microseconds since 1970, which read the same on both databases. Entrants and events have
small keys that count up within their tournament.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(referred_table_name)s",
    }
)

# SQLite numbers rows by itself only in a column of exactly the type INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")
Json = JSON(none_as_null=True)
_OF_SERIES = text("series IS NOT NULL")


def _tournament(*, primary_key: bool) -> Column[int]:
    owner = ForeignKey("tournaments.key", ondelete="CASCADE")
    return Column("tournament", Integer, owner, primary_key=primary_key, nullable=False)


def _event_key() -> ForeignKeyConstraint:
    parent = ["events.tournament", "events.key"]
    return ForeignKeyConstraint(["tournament", "event"], parent, ondelete="CASCADE")


def _of_event() -> list[Any]:
    return [
        Column("key", Serial, primary_key=True),
        Column("tournament", Integer, nullable=False),
        Column("event", Integer, nullable=False),
        _event_key(),
        Column("received_at", BigInteger, nullable=False),
        Column("author", Text, nullable=False),
        Column("reason", Text),
    ]


tournaments = Table(
    "tournaments",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("title", Text),
    Column("public", Boolean, nullable=False),
    Column("rule", Text),
    Column("ranking", Text),
    Column("timing", Text, nullable=False),
    Column("reference", Text),
    Column("created_at", BigInteger, nullable=False),
    Column("first_rule", Text),
    Column("revision", BigInteger, nullable=False),
    Column("nonce", Text, nullable=False),
    Column("roster", BigInteger, nullable=False),
    Column("next_entrant", Integer, nullable=False),
    Column("next_event", Integer, nullable=False),
    Column("scaled", Boolean),
    sqlite_autoincrement=True,
)

# The nonces of recent revisions, which tell a worker whether it can update its snapshot.
revisions = Table(
    "revisions",
    metadata,
    _tournament(primary_key=True),
    Column("revision", BigInteger, primary_key=True),
    Column("nonce", Text, nullable=False),
)

entrants = Table(
    "entrants",
    metadata,
    _tournament(primary_key=True),
    Column("key", Integer, primary_key=True),
    Column("id", Text, nullable=False),
    Column("name", Text),
    Column("created_at", BigInteger, nullable=False),
    UniqueConstraint("tournament", "id"),
)

tokens = Table(
    "tokens",
    metadata,
    Column("key", Serial, primary_key=True),
    _tournament(primary_key=False),
    Column("id", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("entrant", Text),
    Column("created_at", BigInteger, nullable=False),
    ForeignKeyConstraint(
        ["tournament", "entrant"], ["entrants.tournament", "entrants.id"], ondelete="CASCADE"
    ),
    Index(None, "tournament", "entrant"),
    sqlite_autoincrement=True,
)

# A row is one event. One of the kind `block` stands for a block's events instead: it holds their
# lock and their latest revision, and their bundles and resolutions are filed under its key.
events = Table(
    "events",
    metadata,
    _tournament(primary_key=True),
    Column("key", Integer, primary_key=True),
    Column("id", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("title", Text),
    Column("categories", Json),
    Column("ordered", Boolean, nullable=False),
    Column("levels", Json),
    Column("opens_at", BigInteger),
    Column("closes_at", BigInteger),
    Column("weight", Double),
    Column("scale", Double),
    Column("tags", Json),
    Column("reference_class", Text),
    Column("cluster", Text),
    Column("base_rate", Json),
    Column("created_at", BigInteger, nullable=False),
    Column("status", Text, nullable=False),
    Column("outcome", Double),
    Column("resolved_at", BigInteger),
    # The last revision that touched the event, or 0 while it has never had a resolution.
    Column("revision", BigInteger, nullable=False),
    Column("series", Integer),
    Column("time", BigInteger),
    Column("origin", BigInteger),
    Column("horizon", Integer),
    UniqueConstraint("tournament", "id"),
    Index(None, "tournament", "revision"),
    Index(
        None, "tournament", "series", "time", sqlite_where=_OF_SERIES, postgresql_where=_OF_SERIES
    ),
)

# The events with the keys from `event` to `last_event`, as `store/blocks.py` lays them out. The
# four times bound those of its series' events, and `first_origin` is null if it has other events.
blocks = Table(
    "blocks",
    metadata,
    Column("tournament", Integer, primary_key=True),
    Column("event", Integer, primary_key=True),
    _event_key(),
    Column("last_event", Integer, nullable=False),
    Column("first_time", BigInteger),
    Column("last_time", BigInteger),
    Column("first_origin", BigInteger),
    Column("last_origin", BigInteger),
    Column("ids", Text, nullable=False),
    Column("definitions", Text, nullable=False),
    Column("columns", LargeBinary, nullable=False),
)

series = Table(
    "series",
    metadata,
    _tournament(primary_key=True),
    Column("key", Integer, primary_key=True),
    Column("id", Text, nullable=False),
    Column("step", Text, nullable=False),
    Column("horizon", Integer),
    Column("season", Integer),
    Column("levels", Json),
    Column("title", Text),
    Column("tags", Json),
    Column("start", BigInteger),
    Column("timezone", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
    UniqueConstraint("tournament", "id"),
    Index(None, "tournament", "revision"),
)

# A row holds observations of one write, from `first_time` to `last_time`. `store/observations.py`
# gives the layout of `entries`.
observations = Table(
    "observations",
    metadata,
    Column("key", Serial, primary_key=True),
    _tournament(primary_key=False),
    Column("revision", BigInteger, nullable=False),
    Column("received_at", BigInteger, nullable=False),
    Column("author", Text, nullable=False),
    Column("reason", Text),
    Column("first_time", BigInteger, nullable=False),
    Column("last_time", BigInteger, nullable=False),
    Column("entries", LargeBinary, nullable=False),
    Index(None, "tournament", "revision"),
)

# A bundle is the forecasts that one write made on one event, or on one block. `entrant` is their
# author's key, or −1 if there are several. `store/records.py` lays out `records` and `numbers`.
bundles = Table(
    "bundles",
    metadata,
    *_of_event(),
    Column("entrant", Integer, nullable=False),
    Column("records", LargeBinary, nullable=False),
    Column("numbers", LargeBinary, nullable=False),
    # In a block, each forecast's event: its key less the block's, as a little-endian uint16.
    Column("offsets", LargeBinary),
    Index(None, "tournament", "event", "entrant"),
)

# Derived: all of an event's bundles as of a revision. `received_at` has a time for each forecast.
packs = Table(
    "packs",
    metadata,
    Column("tournament", Integer, primary_key=True),
    Column("event", Integer, primary_key=True),
    _event_key(),
    Column("revision", BigInteger, nullable=False),
    Column("received_at", LargeBinary, nullable=False),
    Column("records", LargeBinary, nullable=False),
    Column("numbers", LargeBinary, nullable=False),
)

resolutions = Table(
    "resolutions",
    metadata,
    *_of_event(),
    Column("action", Text, nullable=False),
    Column("outcome", Double),
    Column("resolved_at", BigInteger, nullable=False),
    # In a block, a row holds one write's resolutions, as `store/resolutions.py` lays them out.
    Column("entries", LargeBinary),
    Index(None, "tournament", "event"),
)

standings = Table(
    "standings",
    metadata,
    _tournament(primary_key=True),
    Column("id", Text, primary_key=True),
    Column("created_at", BigInteger, nullable=False),
    Column("document", Text, nullable=False),
)

# The first reply to each Idempotency-Key. `key` is a digest of the token and that key.
replies = Table(
    "replies",
    metadata,
    Column("key", Text, primary_key=True),
    Column("tournament", Integer, nullable=False, index=True),
    Column("fingerprint", Text, nullable=False),
    Column("reply", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False, index=True),
)
