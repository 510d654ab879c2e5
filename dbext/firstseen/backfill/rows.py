"""Reads a table's rows as documents, in key order, a batch of bounded size at a time."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import orjson

from firstseen.backfill.key import Key
from firstseen.backfill.marks import RESTORED, SKIPPED
from firstseen.documents import UNREADABLE, Document
from firstseen.sql.tables import Table, quote
from firstseen.store.database import Row
from firstseen.verdict import Verdict

#: The field in which a document carries its row's key as text.
KEY_FIELD = "firstseen_key"

BATCH_ROWS = 2000
BATCH_BYTES = 16 << 20
_PAGE_ROWS = 250

# The Postgres types that the driver loads as they are. Others travel as JSON, or for exactness
# as text, since it has no loader for some and fails on values of others, such as 'infinity'.
_LOADED = {"text", "character varying", "bytea", "boolean", "smallint", "integer", "bigint"}
_LOADED |= {"real", "double precision", "real[]", "double precision[]", "json", "jsonb"}


class Selection(NamedTuple):
    """The rows to judge, and where the reading stopped."""

    keys: list[Row]
    states: list[str | None]
    documents: list[Document]
    skipped: int
    last_key: Row

    def repeats(self, verdicts: list[Verdict]) -> list[tuple[Row, Verdict]]:
        """The key and verdict of each row to hide. A restored row is never one."""
        rows = zip(self.keys, verdicts, self.states, strict=True)
        return [(key, v) for key, v, state in rows if not v.novel and state != RESTORED]

    def counts(self, verdicts: list[Verdict]) -> Counter[str]:
        repeats = len(self.repeats(verdicts))
        return Counter(
            rows=len(verdicts) + self.skipped,
            skipped=self.skipped,
            unjudged=sum(not verdict.judged for verdict in verdicts),
            repeats=repeats,
            restored=sum(not verdict.novel for verdict in verdicts) - repeats,
        )


class Rows:
    def __init__(
        self,
        table: Table,
        key: Key,
        fields: dict[str, str],
        nested: Sequence[str],
        vector: str | None,
        state: tuple[str, list[str]],
    ) -> None:
        """`fields` has the column of each field. Those that are `nested` hold JSON."""
        self._db, self._params = table.db, state[1]
        self._fields, self._nested, self._vector = list(fields), nested, vector
        self._width = len(key.columns)
        keys = key.in_table()
        values = [f"t.{quote(column)}" for column in fields.values()]
        order = ", ".join(keys)
        if table.db.dialect == "postgres":
            keys = [f"{column}::text" for column in keys]  # which the server can read back
            values = list(map(_loadable, values, (table.columns[c] for c in fields.values())))
        select = f"SELECT {', '.join([*values, *keys, state[0]])} FROM {table.sql} t"
        after = f"WHERE ({order}) > ({', '.join('?' * self._width)})"
        self._first, self._next = (f"{select} {w} ORDER BY {order} LIMIT ?" for w in ("", after))

    def after(self, key: Sequence[object] | None) -> Iterator[Selection]:
        """The same rows always make the same batches, which a resumed run relies on."""
        while rows := self._read(key):
            key = rows[-1][-1 - self._width : -1]
            shown = [row for row in rows if row[-1] != SKIPPED]
            keys = [row[-1 - self._width : -1] for row in shown]
            documents = self._documents(shown, keys)
            yield Selection(
                keys, [row[-1] for row in shown], documents, len(rows) - len(shown), key
            )

    def _read(self, key: Sequence[object] | None) -> list[Row]:
        rows: list[Row] = []
        size, limit = 0, 8
        while len(rows) < BATCH_ROWS and size < BATCH_BYTES:
            query = self._next if key else self._first
            page = self._db.execute(query, [*self._params, *(key or ()), limit])
            rows += page
            if len(page) < limit:
                break
            key = page[-1][-1 - self._width : -1]
            size += _size(page)
            fit = (BATCH_BYTES - size) * len(rows) // (size + 1) + 1
            limit = min(_PAGE_ROWS, BATCH_ROWS - len(rows), fit)
        return rows

    def _documents(self, rows: list[Row], keys: list[Row]) -> list[Document]:
        documents = list(map(dict, map(partial(zip, self._fields), rows)))
        for document, key in zip(documents, keys, strict=True):
            document[KEY_FIELD] = _text(key[0]) if len(key) == 1 else _joined(key)
        if self._nested or self._vector:
            return list(map(self._unpacked, documents))
        return list(documents)

    def _unpacked(self, document: dict[str, Any]) -> Document:
        for name in self._nested:
            if document[name] and isinstance(document[name], str | bytes):
                try:
                    document[name] = orjson.loads(document[name])
                except orjson.JSONDecodeError:
                    return UNREADABLE
        if isinstance(blob := document.get(self._vector or ""), bytes) and len(blob) % 4 == 0:
            document[self._vector or ""] = memoryview(blob).cast("f").tolist() or None
        return document


def _loadable(value: str, kind: str) -> str:
    if kind in _LOADED:
        return value
    return f"{value}::text" if kind == "numeric" else f"to_json({value})"


def _size(rows: list[Row]) -> int:
    return sum(
        len(value if type(value) is str or type(value) is bytes else repr(value))
        for value in chain.from_iterable(rows)
    )


def _text(value: object) -> str:
    return value.hex() if isinstance(value, bytes) else str(value)


def _joined(key: Row) -> str:
    return json.dumps(list(map(_text, key)), ensure_ascii=False, separators=(",", ":"))
