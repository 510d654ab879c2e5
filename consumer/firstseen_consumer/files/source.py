"""A file or a pipe as chunks of UTF-8: read as it arrives, unzipped and transcoded."""

import codecs
import select
import sys
import time
import zlib
from collections.abc import Iterator
from io import FileIO
from itertools import chain

import click

from firstseen.errors import UsageError

# No batch is larger than a chunk, and every batch pays for two commits and a sync of the output.
CHUNK_BYTES = 4 << 20
# How long a pipe may take to fill a chunk before what has arrived is answered.
_LINGER_SECONDS = 0.02

_GZIP = b"\x1f\x8b"
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive or a spreadsheet",
    b"\xd0\xcf\x11\xe0": "an Excel 97 spreadsheet",
    b"PAR1\x15": "a Parquet file",
    b"Obj\x01": "an Avro container",
    b"SQLite format 3\0": "a SQLite database (see `firstseen backfill`)",
    b"%PDF-": "a PDF",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh91AY": "compressed with bzip2",
}


def _peek(chunks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    head = b""
    while len(head) < size and (chunk := next(chunks, b"")):
        head += chunk
    return head, chain([head] if head else [], chunks)


class Source:
    def __init__(self, path: str, encoding: str) -> None:
        self.path = path
        self.name = "stdin" if path == "-" else click.format_filename(path)
        self.encoding = encoding
        self.consumed = 0  # bytes as stored, for the progress bar

    def chunks(self) -> Iterator[bytes]:
        """Never an empty chunk."""
        head, chunks = _peek(self._arrivals(), len(_GZIP))
        if head.startswith(_GZIP):
            head, chunks = _peek(self._unzipped(chunks), 2)
        for magic, kind in _OTHER_FORMATS.items():
            if head.startswith(magic):
                raise UsageError(
                    f"{self.name} is {kind}. Unpack or export it to a form that --format lists: "
                    "JSON Lines, a JSON array, CSV, TSV or text, gzipped or not."
                )
        if self.encoding in ("utf-16", "utf-32"):
            # With the byte order named, the mark stays in the text and is written back as it came.
            big = head.startswith((codecs.BOM_UTF16_BE, b"\0"))
            self.encoding += "-be" if big else "-le"
        if self.encoding != "utf-8":
            return self._transcoded(chunks)
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and b"\0" in head[:64]:
            raise UsageError(f"{self.name} is UTF-16, not UTF-8. Pass --encoding utf-16.")
        if head[:256].count(0) > len(head[:256]) // 3:
            raise UsageError(
                f"{self.name} is not UTF-8 text: it is full of NUL bytes. "
                "If it is text, name its encoding, as in --encoding utf-16."
            )
        return chunks

    def _arrivals(self) -> Iterator[bytes]:
        stdin = self.path == "-"
        with FileIO(sys.stdin.fileno() if stdin else self.path, closefd=not stdin) as file:
            ready = select.poll()
            ready.register(file, select.POLLIN)
            ended = False
            while not ended:
                ready.poll()
                parts, room = [], CHUNK_BYTES
                deadline = time.monotonic() + _LINGER_SECONDS
                while not ended:
                    parts.append(file.read(room))
                    room -= len(parts[-1])
                    ended = not parts[-1]
                    wait = deadline - time.monotonic()
                    if not room or wait <= 0 or not ready.poll(wait * 1000):
                        break
                self.consumed += CHUNK_BYTES - room
                if room < CHUNK_BYTES:
                    yield b"".join(parts)

    def _unzipped(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        # The gzip module blocks until its buffer is full, which would stall a slow pipe.
        member = zlib.decompressobj(wbits=31)
        try:
            for chunk in chunks:
                text = b""
                while chunk:
                    if member.eof:
                        if not (chunk := chunk.lstrip(b"\0")):  # gzip allows padding
                            break
                        member = zlib.decompressobj(wbits=31)
                    text += member.decompress(chunk, CHUNK_BYTES - len(text))
                    chunk = member.unused_data if member.eof else member.unconsumed_tail
                    if len(text) == CHUNK_BYTES:
                        yield text
                        text = b""
                if text:
                    yield text
        except zlib.error as error:
            raise UsageError(f"{self.name} is a damaged gzip file: {error}") from None
        if not member.eof:
            raise UsageError(f"{self.name} is a gzip file that ends too soon. Fetch it again.")

    def _transcoded(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        try:
            for text in codecs.iterdecode(chunks, self.encoding):
                yield text.encode()
        except UnicodeError as error:
            raise UsageError(
                f"{self.name} is not {self.encoding}: {error}. Check --encoding."
            ) from None
