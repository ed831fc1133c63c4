"""A text file's bytes as UTF-8."""

from baserate.errors import Cause, Invalid
from baserate.wording import quoted

ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def as_utf8(data: bytes, encoding: str | None = None) -> tuple[bytes, str]:
    """Return the text with no byte-order mark, and the encoding that it came in."""
    from charset_normalizer import from_bytes

    # Its statistics are made for prose: on a table they pick code pages at random, even for valid
    # UTF-8. With one byte to sample, it takes the first of the encodings that fits.
    best = from_bytes(
        data,
        cp_isolation=[encoding] if encoding else ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    if best is None:
        tried = quoted(encoding) if encoding else "UTF-8, UTF-16 or Windows-1252"
        raise Invalid.at(
            "encoding", Cause("unreadable_file", f"the file cannot be read as {tried}")
        )
    return best.output().removeprefix("\ufeff".encode()), best.encoding
