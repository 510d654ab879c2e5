"""Debezium change events to the rows they leave behind."""

import base64
import hashlib
from array import array
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from firstseen.documents import TOMBSTONE, TRUNCATE, Unjudged
from firstseen.errors import UsageError
from firstseen_consumer.decode import Document, decode_json

PLACEHOLDER = "__debezium_unavailable_value"

UNAVAILABLE = Unjudged("unavailable-value")
NOT_A_CHANGE = Unjudged("not-a-change")


def rows(
    events: list[Document], paths: Sequence[str], placeholder: str = PLACEHOLDER
) -> list[Document]:
    """Each event's `after`. `paths` are the fields that will be read from it."""
    unavailable = _Placeholder(placeholder)
    columns = {name for path in paths for name in (path, path.partition(".")[0])}
    documents = list(map(_row, events))
    for at, row in enumerate(documents):
        if isinstance(row, dict) and any(unavailable.matches(row.get(name)) for name in columns):
            documents[at] = UNAVAILABLE._replace(document=row)  # It names the scope to forget in.
    return documents


def _row(event: Any) -> Document:
    match event:
        case Unjudged():
            return event
        case {"op": "d", "source": _} | {"schema": _, "payload": None}:
            return TOMBSTONE
        case {"op": "t", "source": _}:
            return TRUNCATE
        case {"op": "c" | "u" | "r", "after": dict(after)}:
            return after
        case {"op": "c" | "u" | "r", "after": str(after)}:  # MongoDB's is JSON in a string.
            return decode_json([after.encode(errors="surrogatepass")])[0]
        case {"op": "c" | "u" | "r", "source": _}:
            return UNAVAILABLE
        case {"schema": _, "payload": payload}:
            return _row(payload)
    return NOT_A_CHANGE


class _Placeholder:
    """What stands for a large value that an update left alone, in each type of column."""

    def __init__(self, setting: str) -> None:
        try:
            raw = bytes.fromhex(setting[4:]) if setting.startswith("hex:") else setting.encode()
        except ValueError:
            raw = b""
        if not raw:
            raise UsageError("the placeholder is text or hex:DIGITS, as set in the connector")
        self._text = raw.decode(errors="replace")
        self._numbers = array("b", raw).tolist()
        self._encodings = (
            base64.b64encode(raw).decode(),
            base64.urlsafe_b64encode(raw).decode(),
            raw.hex(),
            str(UUID(bytes=hashlib.md5(raw, usedforsecurity=False).digest(), version=3)),
        )

    def matches(self, value: Any) -> bool:
        match value:
            case str():
                # An hstore column quotes it inside JSON.
                return self._text in value or value in self._encodings
            case [only]:
                return self.matches(only)
            case list():
                # Protobuf's 64-bit numbers come as text.
                return value in (self._numbers, list(map(str, self._numbers)))
            case dict():
                return self._text in value
        return False
