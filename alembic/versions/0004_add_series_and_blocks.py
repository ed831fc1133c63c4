"""Add series with their observations, and blocks that store many events in one row."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("tournaments", sa.Column("scaled", sa.Boolean()))
    op.add_column("events", sa.Column("series", sa.Integer()))
    op.add_column("events", sa.Column("time", sa.BigInteger()))
    op.add_column("events", sa.Column("origin", sa.BigInteger()))
    op.add_column("events", sa.Column("horizon", sa.Integer()))
    op.add_column("bundles", sa.Column("offsets", sa.LargeBinary()))
    op.add_column("resolutions", sa.Column("entries", sa.LargeBinary()))
    of_series = sa.text("series IS NOT NULL")
    op.create_index(
        op.f("ix_events_tournament_series_time"),
        "events",
        ["tournament", "series", "time"],
        sqlite_where=of_series,
        postgresql_where=of_series,
    )
    op.create_table(
        "blocks",
        sa.Column("tournament", sa.Integer(), nullable=False),
        sa.Column("event", sa.Integer(), nullable=False),
        sa.Column("last_event", sa.Integer(), nullable=False),
        sa.Column("first_time", sa.BigInteger()),
        sa.Column("last_time", sa.BigInteger()),
        sa.Column("first_origin", sa.BigInteger()),
        sa.Column("last_origin", sa.BigInteger()),
        sa.Column("ids", sa.Text(), nullable=False),
        sa.Column("definitions", sa.Text(), nullable=False),
        sa.Column("columns", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("tournament", "event", name=op.f("pk_blocks")),
        sa.ForeignKeyConstraint(
            ["tournament", "event"],
            ["events.tournament", "events.key"],
            name=op.f("fk_blocks_events"),
            ondelete="CASCADE",
        ),
    )
    op.create_table(
        "series",
        sa.Column("tournament", sa.Integer(), nullable=False),
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("step", sa.Text(), nullable=False),
        sa.Column("horizon", sa.Integer()),
        sa.Column("season", sa.Integer()),
        sa.Column("levels", sa.JSON(none_as_null=True)),
        sa.Column("title", sa.Text()),
        sa.Column("tags", sa.JSON(none_as_null=True)),
        sa.Column("start", sa.BigInteger()),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("tournament", "key", name=op.f("pk_series")),
        sa.UniqueConstraint("tournament", "id", name=op.f("uq_series_tournament_id")),
        _of_tournament("series"),
    )
    op.create_table(
        "observations",
        sa.Column("key", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("tournament", sa.Integer(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("received_at", sa.BigInteger(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("first_time", sa.BigInteger(), nullable=False),
        sa.Column("last_time", sa.BigInteger(), nullable=False),
        sa.Column("entries", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_observations")),
        _of_tournament("observations"),
    )
    for table in ("series", "observations"):
        op.create_index(op.f(f"ix_{table}_tournament_revision"), table, ["tournament", "revision"])


def _of_tournament(table: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_tournaments")
    return sa.ForeignKeyConstraint(["tournament"], ["tournaments.key"], name, ondelete="CASCADE")
