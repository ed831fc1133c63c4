"""Temporary files, where large bodies and replies wait."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO

from baserate.errors import Unavailable
from baserate.model.limits import MB


@contextmanager
def on_temporary_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = "The service's temporary disk is full or failing. Nothing was stored."
        raise Unavailable(cause) from error


@contextmanager
def scratch_file() -> Iterator[IO[bytes]]:
    """A file that stays in memory while it is small."""
    with on_temporary_disk(), SpooledTemporaryFile(MB) as file:
        yield file
