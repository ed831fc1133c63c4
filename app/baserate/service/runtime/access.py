"""Who may do what. Each interface checks this before it calls a use case."""

import hashlib
import hmac
import time
from dataclasses import dataclass, field

from baserate.errors import Forbidden, NotFound, Unauthenticated
from baserate.model.tournament import Role, Token, Tournament
from baserate.service.runtime.context import Service
from baserate.store import tokens

_RIGHTS: dict[Role, int] = {"reader": 0, "entrant": 1, "organiser": 2, "admin": 3}
FRESH_SECONDS = 0.1
_UNKNOWN = "This token is unknown or has been revoked."


@dataclass(frozen=True)
class Caller:
    """Whoever is asking. `fingerprint` hashes the request that `idempotency_key` came with."""

    token: str | None = field(default=None, repr=False)
    idempotency_key: str | None = None
    fingerprint: "hashlib._Hash" = field(default_factory=hashlib.sha256)


@dataclass(frozen=True)
class Access:
    """A caller's rights in one tournament. `author` is the name stored with the caller's writes."""

    caller: Caller
    tournament: Tournament
    role: Role
    author: str
    entrant: str | None = None
    checked_at: float = field(default_factory=time.monotonic)

    @property
    def organises(self) -> bool:
        return self.role in ("admin", "organiser")


def digest(secret: str) -> str:
    """Hash a token for storage. Tokens are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def is_admin(service: Service, caller: Caller) -> bool:
    given = (caller.token or "").encode(errors="replace")
    return hmac.compare_digest(given, service.admin_token.encode())


def identify(service: Service, caller: Caller) -> Token | None:
    """Return the caller's token, or None for the admin or no token. Reject an unknown one."""
    if caller.token is None or is_admin(service, caller):
        return None
    with service.database.glance() as connection:
        token = tokens.find(connection, digest(caller.token))
    if token is None:
        raise Unauthenticated(_UNKNOWN)
    return token


def require_admin(service: Service, caller: Caller) -> None:
    if is_admin(service, caller):
        return
    if identify(service, caller) is None:
        raise Unauthenticated("This needs the admin token, as 'Authorization: Bearer TOKEN'.")
    raise Forbidden("Only the admin token may do this.")


def enter(service: Service, caller: Caller, tournament_id: str, needs: Role = "reader") -> Access:
    """Check the caller's right, and read the tournament's current revision."""
    with service.database.glance() as connection:
        held = "" if caller.token is None else digest(caller.token)
        token, tournament = tokens.find_with_tournament(connection, held, tournament_id)
    admin = is_admin(service, caller)
    if caller.token is None and not (tournament and tournament.public and needs == "reader"):
        raise Unauthenticated("This needs a token, as 'Authorization: Bearer TOKEN'.")
    if caller.token is not None and token is None and not admin:
        raise Unauthenticated(_UNKNOWN)

    if tournament and admin:
        access = Access(caller, tournament, "admin", "admin")
    elif tournament and token and token.tournament == tournament.key:
        access = Access(caller, tournament, token.role, f"{token.role}:{token.id}", token.entrant)
    elif tournament and tournament.public:
        access = Access(caller, tournament, "reader", "public")
    else:
        raise no_tournament(tournament_id)
    if _RIGHTS[access.role] < _RIGHTS[needs]:
        raise Forbidden(f"This needs the role {needs}, and this token has the role {access.role}.")
    return access


def recheck(service: Service, access: Access) -> None:
    """Refuse a token that was revoked while its request was arriving, or waiting for a thread."""
    if time.monotonic() - access.checked_at > FRESH_SECONDS:
        identify(service, access.caller)


def no_tournament(tournament_id: str) -> NotFound:
    return NotFound(f"There is no tournament {tournament_id!r}.")
