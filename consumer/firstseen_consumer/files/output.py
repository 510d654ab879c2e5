"""Writes the novel records in the form they were read."""

from collections.abc import Iterable, Iterator
from itertools import compress

from firstseen.errors import UsageError
from firstseen_consumer.files.form import Form, Piece
from firstseen_consumer.files.sink import Sink


class Output:
    def __init__(self, sink: Sink) -> None:
        self.sink = sink
        self._form: Form | None = None  # the first file's, which the whole output takes
        self._separator = b""

    @staticmethod
    def checked(pieces: Iterable[Piece]) -> Iterator[Piece]:
        """Stops at a file whose form is not the first one's."""
        first = None
        for piece in pieces:
            form = piece.form
            first = first or form
            if form.description != first.description:
                raise UsageError(
                    f"{form.source.name} is {form.description}, but {first.source.name} is "
                    f"{first.description}. They cannot share one output: filter each by itself."
                )
            yield piece

    def write(self, piece: Piece, novel: Iterable[bool]) -> None:
        if not self._form:
            self._open(piece.form)
        if piece.overflow:
            self._send(piece.overflow)
        if records := piece.form.separator.join(compress(piece.records, novel)):
            self._send(self._separator)
            self._send(records)
            self._separator = piece.form.separator

    def close(self) -> None:
        if self._form:
            self._send(self._form.closing)

    def _open(self, form: Form) -> None:
        self._form = form
        opening = self._encoded(form.mark + form.opening)
        start, end = self.sink.earlier(len(opening))
        if not end:
            self.sink.write(opening)
            return
        # A killed run may have left half a record, which must not swallow the next.
        if not end.endswith((self._encoded(b"\n"), self._encoded(b"\r"))):
            self._send(b"\n")
        if form.closing or start != opening:
            self._send(form.opening)

    def _encoded(self, data: bytes) -> bytes:
        assert self._form
        encoding = self._form.source.encoding
        return data if encoding == "utf-8" else data.decode().encode(encoding)

    def _send(self, data: bytes) -> None:
        self.sink.write(self._encoded(data))
