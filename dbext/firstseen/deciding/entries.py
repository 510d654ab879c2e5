"""A decision as columns of the log. Whole columns are built at once: a row at a time is slow."""

import struct
from collections.abc import Sequence
from typing import Any

from firstseen._core import ffi, lib
from firstseen._objects import cut
from firstseen.deciding.decide import Decision
from firstseen.documents import labels
from firstseen.store.database import Database
from firstseen.verdict import Verdict

_KINDS = ("novel", "dropped", "tombstone", "forget")
_JUDGED = bytes([lib.FS_NOVEL, lib.FS_DROPPED])
_NOTE = ("rule", "parent", "parent_id", "similarity", "distance")
_SIZE = ffi.sizeof("fs_entry")
_OFFSETS = {name: field.offset for name, field in ffi.typeof("fs_entry").fields}
_STRETCH = struct.Struct("3q")


class Entries:
    def __init__(
        self, db: Database, decision: Decision, verdicts: Sequence[Verdict], scoped: bool
    ) -> None:
        self._null, self._batch = db.null, decision.batch
        batch, output = decision.batch, decision.output(lib.FS_ENTRIES)
        self._words = memoryview(output).cast("q")
        self._kinds = output[_OFFSETS["kind"] :: _SIZE]
        forgets = bool(self._kinds.strip(_JUDGED))
        one_each = len(self._kinds) == len(batch.ids) and not forgets
        self._places = None if one_each else self._field("document")
        self.heads = decision.output(lib.FS_HEADS)
        #: The heads again, by the number that names their block. Each scope's are in order.
        self.blocks = _blocks(self.heads, decision.output(lib.FS_STRETCHES))
        #: For each entry forgotten, the place of the record that asked for it.
        self.forgotten: dict[int, int] = {}
        self.vectors: list[tuple[int, bytes]] = []

        sources = batch.origins.sources
        if (names := list(batch.source_ids)) != labels(names):
            sources = labels(list(sources))
        prints = batch.prints
        digests = ffi.buffer(prints.prints, prints.count * ffi.sizeof("fs_print"))
        sketches = ffi.buffer(prints.sketches, prints.sketches_size)
        self.columns: dict[str, Any] = {
            **{name: self._field(name) for name in ("number", "time", "simhash")},
            "kind": ["novel"] * len(self._kinds),
            "id": self._per_entry(batch.labels),
            "source": self._per_entry(sources),
            "source_id": self._per_entry(batch.source_numbers),
            "position": self._per_entry(batch.positions),
            "digest": cut(digests, output, _SIZE, _OFFSETS["digest"], db.blob),
            "sketch": cut(sketches, output, _SIZE, _OFFSETS["sketch"], db.blob),
        }
        if any(output[_OFFSETS["lasting"] :: _SIZE]):
            self.columns["lasting"] = self._field("lasting")
        self._note(decision.noted, verdicts)
        if batch.vectors:
            self._store_vectors(batch.vectors)
        # A tombstone has a key and no scope, so the database must be able to find the scope.
        if scoped and batch.origins.keys:
            self.columns["key_hash"] = list(map(key_hash, self._per_entry(batch.origins.keys)))
        if forgets:
            self._mark_forgetting()

    def _field(self, name: str) -> list[int]:
        return self._words[_OFFSETS[name] // 8 :: _SIZE // 8].tolist()

    def _per_entry(self, of_documents: Sequence[Any]) -> Sequence[Any]:
        if self._places is None:
            return of_documents
        return list(map(of_documents.__getitem__, self._places))

    def _column(self, name: str) -> list[Any]:
        if name not in self.columns:
            self.columns[name] = [self._null] * len(self._kinds)
        column: list[Any] = self.columns[name]
        return column

    def _note(self, noted: dict[int, int], verdicts: Sequence[Verdict]) -> None:
        if not noted:
            return
        rules, parents, parent_ids, similarities, distances = map(self._column, _NOTE)
        # A document's own entry is the last that it causes; one that is replayed causes none.
        rows = None if self._places is None else {at: row for row, at in enumerate(self._places)}
        for at, parent_number in noted.items():
            if (row := at if rows is None else rows.get(at)) is None:
                continue
            _, novel, rule, parent, similarity, distance, nearest, _ = verdicts[at]
            rules[row], parent_ids[row] = rule, parent or nearest
            similarities[row], distances[row] = similarity, distance
            if not novel:
                self.columns["kind"][row], parents[row] = "dropped", parent_number

    def _store_vectors(self, vectors: Sequence[bytes | None]) -> None:
        for row, vector in enumerate(self._per_entry(vectors)):
            if vector and self._kinds[row] == lib.FS_NOVEL:
                self._column("vector")[row] = vector
                self.vectors.append((self.columns["number"][row], vector))

    def _mark_forgetting(self) -> None:
        """Tombstones and forget entries have no fingerprint, and the latter name their target."""
        blank = [
            c for n, c in self.columns.items() if n in ("simhash", "digest", "sketch", "key_hash")
        ]
        for row, (kind, at) in enumerate(zip(self._kinds, self._places or (), strict=True)):
            if kind == lib.FS_FORGET:
                self._column("parent")[row] = target = self.columns["simhash"][row]
                if at in self._batch.reasons:
                    self.forgotten[target] = at
            if kind > lib.FS_DROPPED:
                self.columns["kind"][row] = _KINDS[kind]
                for column in blank:
                    column[row] = self._null


def _blocks(heads: bytes, stretches: bytes) -> dict[int, bytes]:
    lasts: dict[int, int] = {}
    parts: dict[int, list[bytes]] = {}
    for last, start, end in _STRETCH.iter_unpack(stretches):
        block = last >> lib.FS_BLOCK_BITS
        lasts[block] = last
        parts.setdefault(block, []).append(heads[start:end])
    return {last: b"".join(parts[block]) for block, last in lasts.items()}


def key_hash(key: bytes | None) -> int | None:
    return None if key is None else int(lib.fs_handle(key, len(key)))
