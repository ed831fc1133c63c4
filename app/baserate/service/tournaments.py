"""Creating, reading, changing and deleting tournaments."""

from baserate.errors import Conflict
from baserate.model.replies import Page, Paging, TournamentReply, page_of
from baserate.model.requests import NewTournament, TournamentChange
from baserate.model.times import to_datetime
from baserate.model.tournament import Role, Tournament
from baserate.service.runtime import writes
from baserate.service.runtime.access import Access, Caller, identify, is_admin
from baserate.service.runtime.context import Service
from baserate.store import events, tournaments
from baserate.store.database import now

# Idempotency keys of writes that belong to no tournament yet.
NO_TOURNAMENT = 0


def create(service: Service, caller: Caller, body: NewTournament) -> TournamentReply:
    with service.database.write() as connection:

        def work() -> TournamentReply:
            new = Tournament(**body.model_dump(), created_at=now(connection))
            return tournament_reply(tournaments.create(connection, new), "admin")

        return writes.once(connection, caller, NO_TOURNAMENT, work)


def page(service: Service, caller: Caller, paging: Paging) -> Page[TournamentReply]:
    """List the tournaments that the caller may read."""
    token, admin = identify(service, caller), is_admin(service, caller)
    with service.database.connect() as connection:
        found = tournaments.page(
            connection,
            paging.position(0)[0],
            paging.limit + 1,
            everything=admin,
            also=token.tournament if token else None,
        )

    def role(tournament: Tournament) -> Role:
        if token and token.tournament == tournament.key:
            return token.role
        return "admin" if admin else "reader"

    return page_of([(each.key, tournament_reply(each, role(each))) for each in found], paging.limit)


def change(service: Service, access: Access, body: TournamentChange) -> TournamentReply:
    changes = body.model_dump(exclude_unset=True)

    def work(write: writes.Write) -> TournamentReply:
        if changes.get("timing") == "last" and (
            early := events.first_resolved_early(write.connection, write.key)
        ):
            cause = f"{early!r} resolved before its closes_at, which needs time_averaged"
            raise Conflict.at("/timing", cause)
        if changes:
            write.change(**changes)
        return tournament_reply(write.tournament, access.role)

    return writes.write(service, access, work)


def delete(service: Service, access: Access) -> None:
    writes.write(service, access, lambda write: tournaments.remove(write.connection, write.key))


def tournament_reply(tournament: Tournament, role: Role) -> TournamentReply:
    return {
        "id": tournament.id,
        "title": tournament.title,
        "public": tournament.public,
        "rule": tournament.rule,
        "ranking": tournament.ranking,
        "timing": tournament.timing,
        "reference": tournament.reference,
        "revision": tournament.revision,
        "created_at": to_datetime(tournament.created_at),
        "role": role,
        "scaled": tournament.scaled,
    }
