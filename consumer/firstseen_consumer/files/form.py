"""What every format does: cut bytes into records, each with its document and position."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from firstseen_consumer.decode import MAX_RECORD_BYTES, TOO_LARGE, Document
from firstseen_consumer.files.source import Source

# Bounds a piece of very short records.
_BATCH_RECORDS = 8192


class Cut(NamedTuple):
    records: list[bytes]
    documents: list[Document]
    positions: list[int]
    rest: bytes  # the start of a record whose end has not arrived


class Piece(NamedTuple):
    form: "Form"
    records: list[bytes]
    documents: list[Document]
    positions: list[int]
    overflow: bytes = b""  # more of an earlier record that is too large to hold


class Form(ABC):
    """One file's format. The output is `mark`, `opening`, records with `separator`, `closing`."""

    description: str  # files can share an output if they agree on this
    mark = opening = separator = closing = b""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.position = 1  # of the next record

    @abstractmethod
    def cut(self, data: bytes, final: bool) -> Cut:
        """The whole records at the start of `data`. When `final`, no more data follows."""

    @abstractmethod
    def skip(self, data: bytes, first: bool) -> int | None:
        """Where the record that is too large ends in this piece of it, or None if it goes on."""

    def pieces(self, chunks: Iterator[bytes]) -> Iterator[Piece]:
        """At least one piece, so that a file without records still gives its header."""
        rest, overflowing = b"", False
        for chunk in chain(chunks, [b""]):
            data, final = rest + chunk, not chunk
            if overflowing:
                end = self.skip(data, first=False)
                yield Piece(self, [], [], [], data[:end])
                if end is None and not final:
                    continue
                data, overflowing = data[end:], False
            records, documents, positions, rest = self.cut(data, final)
            for start in range(0, len(records) or final, _BATCH_RECORDS):
                part = slice(start, start + _BATCH_RECORDS)
                yield Piece(self, records[part], documents[part], positions[part])
            if len(rest) > MAX_RECORD_BYTES:
                position = self.position
                end = self.skip(rest, first=True)
                yield Piece(self, [rest[:end]], [TOO_LARGE], [position])
                rest, overflowing = (b"", True) if end is None else (rest[end:], False)
