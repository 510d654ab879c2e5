"""Chooses each file's form, and reads several files as one stream of pieces."""

import codecs
import logging
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import PurePath

from firstseen.documents import UNREADABLE
from firstseen.errors import UsageError
from firstseen_consumer.decode import MAX_RECORD_BYTES
from firstseen_consumer.files.arrays import Array
from firstseen_consumer.files.form import Form, Piece
from firstseen_consumer.files.header import Columns
from firstseen_consumer.files.lines import Lines
from firstseen_consumer.files.source import Source
from firstseen_consumer.files.tables import Table

log = logging.getLogger(__name__)

_SUFFIXES = {".jsonl": "json", ".ndjson": "json", ".json": "json", ".csv": "csv", ".tsv": "tsv"}

_ARRAY = re.compile(rb'\s*\[(?:[ \t]*[\r\n]|\s*(?:[{"]|null\s*,|\]\s*\Z))')
_MARKUP = re.compile(rb"\s*<(?:\?xml|!doctype|html|rss|feed)\s*?[\s>]", re.IGNORECASE)
_OBJECT = re.compile(rb'\s*\{\s*["}]')
_OBJECT_LINE = re.compile(rb'(?:^|\r)[ \t]*\{[ \t]*["}]', re.MULTILINE)
_STRING_LINE = re.compile(rb'\s*"(?>[^"\\\n]++|\\.)*+"[ \t]*[\r\n]')
# Enough of a slow pipe to tell its form: a first line, or the start of a first element.
_TELLING = re.compile(rb'\s*+(?:\[\s*+[{"]|(?>\[\s*+)?+[^\r\n]++(?:\r?\n|\r[^\n]))')


def _json_form(source: Source, head: bytes, asked: str | None, columns: Columns) -> Form:
    if _ARRAY.match(head) and asked != "jsonl":
        return Array(source)
    if _ARRAY.match(head) and not _OBJECT_LINE.match(head, head.find(b"\n") + 1):
        raise UsageError(f"{source.name} is a JSON array, not JSON Lines. Pass --format json.")
    if re.match(rb"\s*\{[ \t]*[\r\n]", head):
        raise UsageError(
            f"{source.name} spreads an object over several lines. --format jsonl needs one object "
            "a line and --format json an array of them: `jq -c` writes the first."
        )
    # One stray line is no evidence against a format that the user has named.
    stray = asked and head.strip().count(b"\n") == 0
    if stray or _OBJECT_LINE.search(head) or (_STRING_LINE.match(head) and not columns.required):
        return Lines(source, head, json=True)
    raise UsageError(
        f"{source.name} is not JSON: its first lines hold no object. "
        "Name its form with --format csv, --format tsv or --format text."
    )


def _form(source: Source, head: bytes, asked: str | None, columns: Columns) -> Form:
    """The flag decides, else the file's name, else its first bytes."""
    suffix = PurePath(source.name.lower().removesuffix(".gz")).suffix
    format = asked or _SUFFIXES.get(suffix)
    looks_json = _ARRAY.match(head) or _OBJECT.match(head)
    if format is None:
        if _MARKUP.match(head):
            raise UsageError(
                f"{source.name} is XML or HTML, which dropping lines would break. Export its "
                "records as JSON or CSV, or pass --format text if each line is a document."
            )
        if looks_json or (columns.required and _OBJECT_LINE.search(head)):
            format = "json"
        else:
            format = "csv" if columns.required else "text"
    if format in ("json", "jsonl"):
        return _json_form(source, head, asked, columns)
    if format == "text":
        return Lines(source, head, json=False)
    if looks_json:
        raise UsageError(f"{source.name} holds JSON, not a table. Pass --format json.")
    return Table(source, head, columns, tabs=format == "tsv")


def _pieces(source: Source, asked: str | None, columns: Columns) -> Iterator[Piece]:
    chunks = source.chunks()
    head = text = b""
    for chunk in chunks:
        head += chunk
        text = head.removeprefix(codecs.BOM_UTF8)
        if _TELLING.match(text) or len(head) > MAX_RECORD_BYTES:
            break
    else:
        if not text.strip():
            return
    form = _form(source, text, asked, columns)
    form.mark = head[: len(head) - len(text)]
    yield from form.pieces(chain([text], chunks))


def _miscoded(piece: Piece) -> int | None:
    """The position of the first record that is unreadable because it is not UTF-8."""
    if UNREADABLE in piece.documents:
        for record, position in zip(piece.records, piece.positions, strict=True):
            try:
                record.decode()
            except UnicodeDecodeError:
                return position
    return None


def read(sources: list[Source], asked: str | None, columns: Columns) -> Iterator[Piece]:
    for source in sources:
        position = None
        for piece in _pieces(source, asked, columns):
            if not position and (position := _miscoded(piece)):
                log.warning(
                    "%s:%d is not UTF-8 (--encoding names another, such as cp1252). "
                    "It passes unjudged, as will any more like it.",
                    source.name,
                    position,
                )
            yield piece
