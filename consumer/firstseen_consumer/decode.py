"""Bytes to documents, a batch at a time. What cannot be read becomes `Unjudged`, never an error."""

import codecs
import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import orjson

from firstseen._objects import survey
from firstseen.documents import UNREADABLE, Unjudged

MAX_RECORD_BYTES = 16 << 20
MAX_DEPTH = 200

TOO_LARGE = Unjudged("too-large")
TOO_DEEP = Unjudged("too-deep")

Document = dict[str, Any] | str | Unjudged
Decoder = Callable[[list[bytes]], list[Document]]

_DIGITS_TO_ZERO = bytes.maketrans(b"123456789E", b"000000000e")


def _text(value: bytes) -> str | Unjudged:
    if len(value) > MAX_RECORD_BYTES:
        return TOO_LARGE
    try:
        return value.removeprefix(codecs.BOM_UTF8).decode()
    except UnicodeDecodeError:
        return UNREADABLE


def decode_text(values: list[bytes]) -> list[Document]:
    return list(map(_text, values))


def _may_be_rounded(value: bytes) -> bool:
    """A float keeps 15 digits, and any exponent of two."""
    shape = value.translate(_DIGITS_TO_ZERO, b".")
    return b"0" * 16 in shape or b"0e-000" in shape


def _number(text: str) -> float | Decimal:
    rounded = float(text)
    if repr(rounded) == text:
        return rounded
    exact = Decimal(text)
    return rounded if Decimal(repr(rounded)) == exact else exact


_parse_exactly = json.JSONDecoder(parse_float=_number).decode


def _json(value: bytes) -> Document:
    """The slow way, which keeps every digit: rounding would make different numbers equal."""
    text = _text(value)
    if not isinstance(text, str):
        return text
    try:
        document = _parse_exactly(text)
    except RecursionError:
        return TOO_DEEP
    except (ValueError, ArithmeticError):
        return UNREADABLE
    if not isinstance(document, dict | str):
        return UNREADABLE
    return TOO_DEEP if survey([document], MAX_DEPTH)[0] else document


def decode_json(values: list[bytes]) -> list[Document]:
    # The usual batch, all of it well-formed objects, runs no Python code per record.
    if max(map(len, values), default=0) > MAX_RECORD_BYTES:
        return list(map(_json, values))
    documents: list[Any] = []
    parsed = map(orjson.loads, values)
    while len(documents) < len(values):
        try:
            documents.extend(parsed)
        except orjson.JSONDecodeError:
            documents.append(None)
    too_deep, floats = survey(documents, MAX_DEPTH)
    if too_deep:
        return list(map(_json, values))
    if floats or set(map(type, documents)) != {dict}:
        for at, value in enumerate(values):
            if type(documents[at]) is not dict or (floats and _may_be_rounded(value)):
                documents[at] = _json(value)
    return documents


def decoder(format: str) -> Decoder:
    return {"json": decode_json, "text": decode_text}[format]
