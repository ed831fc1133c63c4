from . import rules
from .client.service import Client
from .client.tournament import TournamentClient
from .errors import (
    BaserateError,
    Conflict,
    Forbidden,
    Invalid,
    NotFound,
    Problem,
    RateLimited,
    TooLarge,
    Unauthenticated,
    Unavailable,
)
from .library.functions import compare, diagnose, monitor, recalibrate, score
from .library.results import (
    ComparisonReport,
    DecisionReport,
    Diagnoses,
    DiagnosticsReport,
    Leaderboard,
    Leaderboards,
    MonitorReport,
    RecalibrationReport,
    Records,
)

__all__ = [
    "BaserateError",
    "Client",
    "ComparisonReport",
    "Conflict",
    "DecisionReport",
    "Diagnoses",
    "DiagnosticsReport",
    "Forbidden",
    "Invalid",
    "Leaderboard",
    "Leaderboards",
    "MonitorReport",
    "NotFound",
    "Problem",
    "RateLimited",
    "RecalibrationReport",
    "Records",
    "TooLarge",
    "TournamentClient",
    "Unauthenticated",
    "Unavailable",
    "compare",
    "diagnose",
    "monitor",
    "recalibrate",
    "rules",
    "score",
]
