"""The log: one JSON object a line, on standard error.

Of a request it holds the route's pattern, never the path, query, headers or body, so that a token
stays out of it wherever a caller puts one.
"""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

log = logging.getLogger("baserate")
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.now(UTC).isoformat().replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            "request_id": request_id.get(),
            "exception": record.exc_info and self.formatException(record.exc_info),
        }
        said = {name: value for name, value in line.items() if value}
        return json.dumps(said | getattr(record, "fields", {}), separators=(",", ":"))


def configuration(level: str) -> dict[str, Any]:
    """Return what `logging.config.dictConfig` takes. Libraries say only what went wrong."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": JsonLines}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": "ERROR" if level == "error" else "WARNING"},
        "loggers": {log.name: {"level": level.upper()}},
    }
