"""A decision as columns of the log. Whole columns are built at once: a row at a time is slow."""

from collections.abc import Sequence
from typing import Any

from firstseen._core import ffi, lib
from firstseen.deciding.decide import Decision
from firstseen.documents import labels
from firstseen.store.database import Database
from firstseen.verdict import Verdict

_KINDS = ("novel", "dropped", "tombstone", "forget")
_NOTE = ("rule", "parent", "parent_id", "similarity", "distance")
_WORDS = ffi.sizeof("fs_entry") // 8
_WORD_OF = {name: field.offset // 8 for name, field in ffi.typeof("fs_entry").fields}


class Entries:
    def __init__(
        self, db: Database, decision: Decision, verdicts: Sequence[Verdict], scoped: bool
    ) -> None:
        self._null, self._batch = db.null, decision.batch
        batch, output = decision.batch, decision.output(lib.FS_ENTRIES)
        self._words = memoryview(output).cast("q")
        self._places, self._kinds = self._field("document"), self._field("kind")
        self.heads = decision.output(lib.FS_HEADS)
        #: For each entry forgotten, the place of the record that asked for it.
        self.forgotten: dict[int, int] = {}
        self.vectors: list[tuple[int, bytes]] = []

        sources = batch.origins.sources
        if (names := list(batch.source_ids)) != labels(names):
            sources = labels(list(sources))
        size = max(self._field("sketch_end"), default=0)
        digests = range(_WORD_OF["digest"] * 8, len(output), _WORDS * 8)
        self.columns: dict[str, list[Any]] = {
            **{name: self._field(name) for name in ("number", "time", "position", "simhash")},
            "kind": list(map(_KINDS.__getitem__, self._kinds)),
            "id": self._per_entry(batch.labels),
            "source": self._per_entry(sources),
            "head": self._slices(db.blob(self.heads), "head"),
            "sketch": self._slices(db.blob(ffi.buffer(batch.prints.sketches, size)), "sketch"),
            "digest": _cut(
                db.blob(output), digests, range(digests.start + 32, 1 << 62, digests.step)
            ),
        }
        self._note(decision.noted, verdicts)
        if batch.vectors:
            self._store_vectors(batch.vectors)
        # A tombstone has a key and no scope, so the database must be able to find the scope.
        if scoped and batch.origins.keys:
            self.columns["key_hash"] = list(map(key_hash, self._per_entry(batch.origins.keys)))
        if max(self._kinds, default=0) > lib.FS_DROPPED:
            self._mark_forgetting()

    def _field(self, name: str) -> list[int]:
        return self._words[_WORD_OF[name] :: _WORDS].tolist()

    def _per_entry(self, of_documents: Sequence[Any]) -> list[Any]:
        return list(map(of_documents.__getitem__, self._places))

    def _slices(self, data: bytes | bytearray, name: str) -> list[Any]:
        return _cut(data, self._field(f"{name}_at"), self._field(f"{name}_end"))

    def _column(self, name: str) -> list[Any]:
        if name not in self.columns:
            self.columns[name] = [self._null] * len(self._places)
        return self.columns[name]

    def _note(self, noted: dict[int, int], verdicts: Sequence[Verdict]) -> None:
        if not noted:
            return
        null = self._null
        rules, parents, parent_ids, similarities, distances = map(self._column, _NOTE)
        # A document's own entry is the last that it causes; one that is replayed causes none.
        rows = dict(zip(self._places, range(len(self._places)), strict=True))
        for at in noted.keys() & rows.keys():
            row, (_, _, rule, parent, similarity, distance, nearest, _) = rows[at], verdicts[at]
            rules[row], parents[row], parent_ids[row] = rule, noted[at] or null, parent or nearest
            similarities[row], distances[row] = similarity, distance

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
        for row, kind in enumerate(self._kinds):
            if kind == lib.FS_FORGET:
                self._column("parent")[row] = target = self.columns["simhash"][row]
                if self._places[row] in self._batch.reasons:
                    self.forgotten[target] = self._places[row]
            if kind > lib.FS_DROPPED:
                for column in blank:
                    column[row] = self._null


def _cut(data: bytes | bytearray, starts: Sequence[int], ends: Sequence[int]) -> list[Any]:
    return [data[start:end] for start, end in zip(starts, ends, strict=False)]


def key_hash(key: bytes | None) -> int | None:
    return None if key is None else int(lib.fs_handle(key, len(key)))
