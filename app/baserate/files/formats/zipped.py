"""Unpacks a zip archive, such as a workbook or an export, within the size limit."""

import io
import zipfile
import zlib

from baserate.files.limits import check_limit
from baserate.files.table import unreadable
from baserate.wording import quoted

_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, OverflowError


def unzip(data: bytes) -> dict[str, bytes]:
    members: dict[str, bytes] = {}
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as packed:
            check_limit("unpacked_bytes", sum(member.file_size for member in packed.infolist()))
            for member in packed.infolist():
                name = member.filename
                if name in members:
                    raise unreadable(f"the member {quoted(name)} is there twice")
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise unreadable(f"the member {quoted(name)} must be stored or deflated")
                with packed.open(member) as part:
                    # With a size given, no more is unpacked than was declared.
                    members[name] = part.read(member.file_size + 1)
    except _DAMAGE:
        raise unreadable("the file is no zip archive, or is damaged or cut short") from None
    return members
