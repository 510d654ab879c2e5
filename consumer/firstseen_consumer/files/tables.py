"""CSV and TSV: one record a row, which quotes may spread over several lines."""

import contextlib
import csv
import re
from collections.abc import Iterator
from typing import Any

import orjson

from firstseen.documents import UNREADABLE
from firstseen.errors import UsageError
from firstseen_consumer.decode import MAX_RECORD_BYTES, TOO_LARGE, Document
from firstseen_consumer.files import header
from firstseen_consumer.files.form import Cut, Form
from firstseen_consumer.files.source import Source

_UNQUOTED_ROW_END = re.compile(rb'(?>[^"\r\n]++|"[^"]*+")*+(\r\n?|\n)?')

Row = tuple[int, int, list[str] | None]  # its first line, the line after it, its cells if readable


class Table(Form):
    description = "a table"

    def __init__(self, source: Source, head: bytes, columns: header.Columns, tabs: bool) -> None:
        super().__init__(source)
        csv.field_size_limit(2 * MAX_RECORD_BYTES)
        # The first one ends a row. Later ones may be inside quotes, and of another kind.
        ending = re.search(rb"\r\n?|\n", head)
        self.newline = ending[0] if ending else b"\n"
        self._columns = columns
        self._delimiter = "\t" if tabs else ","
        self._names: list[str] = []
        self._header = header.Header([], "", 0)
        self._telltale = ""  # a required field as the header spells it
        self._damaged = False  # the last row was unreadable, so a short one may be a piece of it
        self._quoted = False

    def cut(self, data: bytes, final: bool) -> Cut:
        lines = data.splitlines(True)
        unended = b""
        if lines and not lines[-1].endswith(self.newline[-1:]):
            if final:
                lines[-1] += b"" if lines[-1].endswith((b"\r", b"\n")) else self.newline
            else:
                unended = lines.pop()
        texts = self._decoded(lines)
        if not self._names:
            end = self._read_header(lines, texts, final or len(data) > MAX_RECORD_BYTES)
            if not end:
                return Cut([], [], [], data)
            lines, texts = lines[end:], texts[end:]
            self.position += end

        records, documents, positions, end = [], [], [], 0
        for start, end, cells in self._rows(texts, final):
            if cells and self._telltale in cells:
                self._refuse_another_header(cells, self.position + start)
            if cells is None or any(cells):
                record = b"".join(lines[start:end])
                records.append(record)
                large = len(record) > MAX_RECORD_BYTES
                documents.append(TOO_LARGE if large else self._document(cells))
                positions.append(self.position + start)
        self.position += end
        return Cut(records, documents, positions, b"".join([*lines[end:], unended]))

    def skip(self, data: bytes, first: bool) -> int | None:
        at = 0
        if self._quoted:
            at = data.find(b'"') + 1
        end = None
        if at or not self._quoted:
            scanned = _UNQUOTED_ROW_END.match(data, at)
            assert scanned
            end = scanned.end() if scanned[1] else None
            self._quoted = end is None and scanned.end() < len(data)
        self.position += data[:end].count(self.newline[-1:])
        return end

    def _decoded(self, lines: list[bytes]) -> list[str]:
        texts: list[str] = []
        try:
            texts.extend(map(bytes.decode, lines))
        except UnicodeDecodeError:
            raise UsageError(
                f"{self.source.name}, line {self.position + len(texts)}, is not UTF-8. "
                "Name the file's encoding, as in --encoding cp1252, or save it as UTF-8."
            ) from None
        return texts

    def _read_header(self, lines: list[bytes], texts: list[str], final: bool) -> int:
        """The number of lines it ends, or 0 while it may still arrive."""
        name, searched = self.source.name, texts[: header.SEARCHED_LINES]
        found = header.find(searched, self._columns, self._delimiter)
        if not found:
            if final or len(searched) == header.SEARCHED_LINES:
                raise header.not_found(name, searched or [""], self._columns, self._delimiter)
            return 0
        self._names = header.field_names(name, found, self._columns)
        self._header, self._delimiter = found, found.delimiter
        first = self._columns.required[0].casefold()
        self._telltale = next(cell for cell in found.cells if cell.casefold() == first)
        self.opening = b"".join(lines[: found.end])
        self.description = f"a table with the header {found.delimiter.join(found.cells).lower()!r}"
        return found.end

    def _refuse_another_header(self, cells: list[str], line: int) -> None:
        if header.rearranges(cells, self._header, self._columns):
            raise UsageError(
                f"{self.source.name}, line {line}, is a second header with its columns in other "
                "places. Filter each table by itself."
            )

    def _rows(self, texts: list[str], final: bool) -> Iterator[Row]:
        starved: list[bool] = []

        def feed() -> Iterator[str]:
            yield from texts
            starved.append(True)

        reader = header.rows(feed(), self._delimiter, strict=True)
        while (start := reader.line_num) < len(texts):
            try:
                cells = next(reader)
            except csv.Error:
                if starved and not final:
                    return
                yield from self._misquoted(texts, start, reader.line_num)
            else:
                yield start, reader.line_num, list(map(str.strip, cells))

    def _misquoted(self, texts: list[str], start: int, end: int) -> Iterator[Row]:
        """Many TSV files have no quoting at all: there a quote is text, and every line a row."""
        plain = [list(map(str.strip, text.split("\t"))) for text in texts[start:end]]
        if self._delimiter == "\t" and all(len(cells) == len(self._names) for cells in plain):
            for at, cells in enumerate(plain, start):
                yield at, at + 1, cells
        else:
            yield start, end, None

    def _document(self, cells: list[str] | None) -> Document:
        width = len(self._names)
        if cells and width == 1:
            cells = [self._delimiter.join(cells)]
        if cells is None or any(cells[width:]) or (self._damaged and len(cells) < width):
            self._damaged = True
            return UNREADABLE
        self._damaged = False
        cells += [""] * (width - len(cells))
        document: dict[str, Any] = dict(zip(self._names, cells, strict=False))
        if (vector := self._columns.vector) in document:
            assert vector
            with contextlib.suppress(orjson.JSONDecodeError):  # the library names what is wrong
                document[vector] = orjson.loads(document[vector] or "null")
        return document
