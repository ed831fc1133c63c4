"""Add packs: a resolved event's bundles in one derived row.

From this schema on, a bundle of quantiles may also hold its levels just once.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "packs",
        sa.Column("tournament", sa.Integer(), nullable=False),
        sa.Column("event", sa.Integer(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("received_at", sa.LargeBinary(), nullable=False),
        sa.Column("records", sa.LargeBinary(), nullable=False),
        sa.Column("numbers", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("tournament", "event", name=op.f("pk_packs")),
        sa.ForeignKeyConstraint(
            ["tournament", "event"],
            ["events.tournament", "events.key"],
            name=op.f("fk_packs_events"),
            ondelete="CASCADE",
        ),
    )
