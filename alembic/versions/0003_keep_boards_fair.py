"""Give stored tournaments the settings that new ones now get. No table changes.

Hubs were ranked `pairwise` as numeric boards, and now are by their own setting. Tournaments that
began with a point get a rule under which the benchmark gives a point too.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

OUTPUT_TYPES = ("quantile", "sample", "pmf", "median", "mean")
# Where a bundle's first record holds its form, and the code of a point.
FORM_AT, POINT = 12, 8

tournaments = sa.table("tournaments", *map(sa.column, ("key", "ranking", "first_rule")))
events = sa.table(
    "events", *map(sa.column, ("tournament", "key", "id")), sa.column("tags", sa.JSON)
)
bundles = sa.table(
    "bundles", *map(sa.column, ("tournament", "event", "key", "received_at", "records"))
)


def upgrade() -> None:
    connection = op.get_bind()
    output_type = events.c.tags["output_type"].as_string()
    of_hub = sa.or_(
        *((output_type == name) & events.c.id.like(f"%|{name}") for name in OUTPUT_TYPES)
    )
    is_hub = tournaments.c.key.in_(sa.select(events.c.tournament).where(of_hub))
    unranked = tournaments.c.ranking.is_(None)
    connection.execute(sa.update(tournaments).where(is_hub, unranked).values(ranking="pairwise"))

    its_event = (events.c.tournament == bundles.c.tournament) & (events.c.key == bundles.c.event)
    first_forecast = (
        sa.select(bundles.c.records, sa.case((of_hub, output_type)))
        .join_from(bundles, events, its_event)
        .order_by(bundles.c.received_at, bundles.c.key)
        .limit(1)
    )
    by_crps = sa.select(tournaments.c.key).where(tournaments.c.first_rule == "crps")
    for key in connection.scalars(by_crps).all():
        first = connection.execute(first_forecast.where(bundles.c.tournament == key)).first()
        if first and first[0][FORM_AT] == POINT:
            rule = "squared_error" if first[1] == "mean" else "absolute_error"
            this = tournaments.c.key == key
            connection.execute(sa.update(tournaments).where(this).values(first_rule=rule))
