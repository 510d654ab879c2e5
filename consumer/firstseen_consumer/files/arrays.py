"""A JSON array: one record an element, found without parsing or holding the whole."""

import re

from firstseen.errors import UsageError
from firstseen_consumer.decode import decode_json
from firstseen_consumer.files.form import Cut, Form
from firstseen_consumer.files.source import Source

# Each passes over simple strings and stops at the next byte that matters at its depth. A string
# that is long, or may hold an escaped quote, is left to `find`, which is many times faster.
_SIMPLE_STRING = rb'"[^"]{0,4096}+(?<!\\)"'
_TO_COMMA = re.compile(rb'(?>[^"\[\]{},]++|%s)*+' % _SIMPLE_STRING)
_TO_BRACKET = re.compile(rb'(?>[^"\[\]{}]++|%s)*+' % _SIMPLE_STRING)
_OPENING = re.compile(rb"[\[{]+")
_CLOSING = re.compile(rb"[\]}]+")


class _Scanner:
    """Finds the comma or bracket after one element, which may come in several pieces."""

    def __init__(self) -> None:
        self.depth = 0
        self.in_string = False
        self.escaped = False

    def end(self, data: bytes, at: int) -> int | None:
        if self.escaped and data:
            at, self.escaped = at + 1, False
        while at < len(data):
            if self.in_string:
                at = self._leave_string(data, at)
                continue
            skipped = (_TO_BRACKET if self.depth else _TO_COMMA).match(data, at)
            assert skipped
            at = skipped.end()
            if at == len(data):
                break
            if data[at] == ord('"'):
                self.in_string = True
                at += 1
            elif run := _OPENING.match(data, at):
                self.depth += run.end() - at
                at = run.end()
            elif self.depth and (run := _CLOSING.match(data, at)):
                closed = min(self.depth, run.end() - at)
                self.depth -= closed
                at += closed
            else:
                return at
        return None

    def _leave_string(self, data: bytes, at: int) -> int:
        quote = data.find(b'"', at)
        text = data[at:] if quote < 0 else data[at:quote]
        escaping = (len(text) - len(text.rstrip(b"\\"))) % 2 == 1
        if quote < 0:
            self.escaped = escaping
            return len(data)
        self.in_string = escaping
        return quote + 1


class Array(Form):
    """A record carries the white space before it, so the output keeps the input's indentation."""

    description = "a JSON array"
    opening, separator, closing = b"[", b",", b"]\n"

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._opened = self._closed = False
        self._scanner = _Scanner()

    def cut(self, data: bytes, final: bool) -> Cut:
        records, at = [], 0
        if not self._opened:
            at, self._opened = data.index(b"[") + 1, True
        while not self._closed and (end := _Scanner().end(data, at)) is not None:
            record = data[at:end]
            if data[end] != ord(","):
                self._closed = True
                self.closing = record[len(record.rstrip()) :] + b"]\n"
                record = record.rstrip()
            if record and not record.isspace():
                records.append(record)
            at = end + 1
        rest = data[at:]
        positions = list(range(self.position, self.position + len(records)))
        self.position += len(records)
        if self._closed and rest.strip():
            raise UsageError(
                f"{self.source.name} goes on after its array ends, at element {self.position - 1}. "
                "Give one array a file, or name its form: --format jsonl or --format text."
            )
        if final and not self._closed:
            raise UsageError(
                f"{self.source.name} ends inside element {self.position} of its array: "
                "it is cut short, or a quote or a bracket is missing. Repair it and run again."
            )
        return Cut(records, decode_json(records), positions, b"" if self._closed else rest)

    def skip(self, data: bytes, first: bool) -> int | None:
        if first:
            self._scanner = _Scanner()
            self.position += 1
        return self._scanner.end(data, 0)
