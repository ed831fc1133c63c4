"""The data that a caller hands over: a frame, a path, or an open file."""

from io import IOBase
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Protocol

from baserate.errors import Invalid
from baserate.files.limits import check_limit
from baserate.model.import_options import ImportOptions

if TYPE_CHECKING:
    from baserate.files.table import Table


class Frame(Protocol):
    """A pandas, polars or Arrow frame."""

    @property
    def columns(self) -> Any: ...


Source = Frame | str | PathLike[str] | IO[Any]


def read_source(source: Source, options: ImportOptions | None = None) -> "bytes | Table":
    """Return a file's bytes, or a frame's columns."""
    if isinstance(source, str | PathLike):
        try:
            check_limit("file_bytes", Path(source).stat().st_size)
            return Path(source).read_bytes()
        except OSError as error:
            raise Invalid(f"{str(source)[:200]}: {error.strerror}") from None
    if isinstance(source, IOBase):
        try:
            content: bytes | str = source.read()
            # A file that is open as text has been decoded, and `encoding` will decode it again.
            encoding = (options and options.encoding) or "utf-8"
            return content.encode(encoding) if isinstance(content, str) else content
        except (UnicodeError, LookupError) as error:
            raise Invalid(f"the open file cannot be read: {error}; give its path instead") from None
    # A call that sends a file starts sooner without polars.
    from baserate.files.formats.frames import frame_table

    return frame_table(source)


def source_name(source: Source) -> str:
    """Name a tournament after its file."""
    path = getattr(source, "name", "file") if isinstance(source, IOBase) else source
    stem = Path(path).stem.strip("<>") if isinstance(path, str | PathLike) else "frame"
    return stem.encode(errors="replace").decode()
