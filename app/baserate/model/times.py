"""Times inside the service are whole microseconds since 1970, UTC."""

from datetime import UTC, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
SECOND = timedelta(seconds=1) // MICROSECOND
DAY = timedelta(days=1) // MICROSECOND
EARLIEST = (datetime.min.replace(tzinfo=UTC) - EPOCH) // MICROSECOND
LATEST = (datetime.max.replace(tzinfo=UTC) - EPOCH) // MICROSECOND

# In arrays: earlier, and later, than any real time.
UNTIMED = -(2**62)
NEVER = 2**62


def present() -> int:
    """Read this machine's clock. Writes go by the database's."""
    return to_micros(datetime.now(UTC))


def to_micros(time: datetime) -> int:
    return (time - EPOCH) // MICROSECOND


def to_datetime(micros: int) -> datetime:
    return EPOCH + int(micros) * MICROSECOND


def optional_datetime(micros: int | None) -> datetime | None:
    return None if micros is None or micros in (UNTIMED, NEVER) else to_datetime(micros)


def to_text(micros: int) -> str:
    return to_datetime(micros).isoformat().replace("+00:00", "Z")
