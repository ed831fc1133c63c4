"""A tournament's own record, and its entrants."""

from dataclasses import dataclass
from typing import Literal

from baserate.model.parameters import RankingName, Timing

Role = Literal["admin", "organiser", "entrant", "reader"]


@dataclass(frozen=True, slots=True)
class Tournament:
    """A tournament. The fields from `rule` to `scaled` are its board's defaults.

    `first_rule` is the rule that suits its first forecast. `nonce` identifies the revision
    uniquely, since numbers repeat after a backup is restored. `roster` is the last revision that
    changed the entrants.
    """

    id: str
    title: str | None = None
    public: bool = False
    rule: str | None = None
    ranking: RankingName | None = None
    timing: Timing = "last"
    reference: str | None = None
    scaled: bool | None = None

    key: int = 0
    created_at: int = 0
    first_rule: str | None = None
    revision: int = 0
    nonce: str = ""
    roster: int = 0


@dataclass(frozen=True, slots=True)
class Entrant:
    key: int
    id: str
    name: str | None = None
    created_at: int = 0


@dataclass(frozen=True, slots=True)
class Token:
    """`id` names a token in lists and in the record of who did what. It is not the secret."""

    tournament: int
    id: str
    role: Role
    entrant: str | None
    created_at: int
    key: int = 0
