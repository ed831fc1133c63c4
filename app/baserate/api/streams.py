"""Replies that are sent a chunk at a time, so that their size does not set the memory."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial

import anyio
from fastapi.responses import StreamingResponse
from pydantic_core import from_json, to_json
from starlette.types import Receive, Scope, Send

from baserate.api.pools import CHUNKS, READS, STREAMS
from baserate.model.output import Infinity, ResultTable, as_csv
from baserate.service.runtime.scratch import scratch_file
from baserate.stopping import Abandoned

# A caller that takes nothing for this long has its reply cut off, and its slot freed.
STALL_SECONDS = 120
PIECE_BYTES = 1 << 16

Chunks = Generator[bytes, None, None]


class Stream(StreamingResponse):
    """The first chunk is made before the status is sent, so a refusal there is a proper reply."""

    def __init__(
        self, chunks: Chunks, media_type: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__((), headers=headers, media_type=media_type)
        self._chunks = chunks

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        following = partial(next, self._chunks, None)
        async with STREAMS.slot():
            with closing(self._chunks):
                chunk = await READS.run(following)
                await send(
                    {"type": "http.response.start", "status": 200, "headers": self.raw_headers}
                )
                while chunk is not None and scope["method"] != "HEAD":
                    await _send_in_pieces(chunk, send)
                    chunk = await CHUNKS.run(following)
        await send({"type": "http.response.body"})


async def _send_in_pieces(chunk: bytes, send: Send) -> None:
    for at in range(0, len(chunk), PIECE_BYTES):
        piece = chunk[at : at + PIECE_BYTES]
        with anyio.move_on_after(STALL_SECONDS) as waited:
            await send({"type": "http.response.body", "body": piece, "more_body": True})
        if waited.cancelled_caught:
            raise Abandoned


def csv_chunks(tables: Iterable[ResultTable], infinity: Infinity) -> Chunks:
    """Write tables with the same columns as one CSV file."""
    for at, table in enumerate(tables):
        yield as_csv(table, infinity, header=not at).encode()


def with_same_columns(tables: Iterable[ResultTable]) -> Iterator[ResultTable]:
    """Give each table of plain values the columns of all. They wait on disk for the last one."""
    columns: dict[str, None] = {}
    with scratch_file() as file:
        for table in tables:
            columns |= dict.fromkeys(table.columns)
            file.write(to_json(table.rows, inf_nan_mode="constants") + b"\n")
        file.seek(0)
        while lines := file.readlines(1 << 20):
            yield ResultTable(list(columns), [row for line in lines for row in from_json(line)])
