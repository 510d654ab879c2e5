"""JSON Lines and text lines: one record a line."""

from io import BytesIO
from itertools import compress

from firstseen_consumer.decode import decode_json, decode_text
from firstseen_consumer.files.form import Cut, Form
from firstseen_consumer.files.source import Source


def _line_ending(head: bytes) -> bytes:
    """A lone CR ends lines only in a file that has no LF."""
    at = head.find(b"\n")
    if at < 0:
        return b"\r" if b"\r" in head else b"\n"
    return b"\r\n" if head[:at].endswith(b"\r") else b"\n"


class Lines(Form):
    def __init__(self, source: Source, head: bytes, json: bool) -> None:
        super().__init__(source)
        self.description = "JSON Lines" if json else "text lines"
        self.newline = _line_ending(head)
        self._json = json

    def cut(self, data: bytes, final: bool) -> Cut:
        lines = data.splitlines(True) if self.newline == b"\r" else BytesIO(data).readlines()
        rest = b""
        if lines and not lines[-1].endswith(self.newline[-1:]):
            if final:
                lines[-1] += self.newline
            else:
                rest = lines.pop()
        positions = list(range(self.position, self.position + len(lines)))
        self.position += len(lines)
        if not self._json:
            return Cut(lines, decode_text(lines), positions, rest)
        if any(map(bytes.isspace, lines)):
            filled = [not line.isspace() for line in lines]
            lines, positions = list(compress(lines, filled)), list(compress(positions, filled))
        return Cut(lines, decode_json(lines), positions, rest)

    def skip(self, data: bytes, first: bool) -> int | None:
        self.position += first
        return data.find(self.newline[-1:]) + 1 or None
