"""A decision as rows of the log."""

import struct
from collections.abc import Sequence

from ._core import ffi, lib
from .database import Row
from .decide import Decision
from .documents import labels
from .verdict import Verdict

_ENTRY = struct.Struct("4q4Q32sII")
_KINDS = ("novel", "dropped", "tombstone", "forget")
_ALWAYS = (
    "number",
    "kind",
    "id",
    "source",
    "position",
    "time",
    "head",
    "simhash",
    "digest",
    "sketch",
)
_NOTE = ("rule", "parent", "parent_id", "similarity", "distance")
_NO_NOTE = (None,) * len(_NOTE)

assert _ENTRY.size == ffi.sizeof("fs_entry")


class Entries:
    def __init__(self, decision: Decision, verdicts: Sequence[Verdict], scoped: bool) -> None:
        batch = decision.batch
        entries = list(_ENTRY.iter_unpack(decision.output(lib.FS_ENTRIES)))
        self.heads = heads = decision.output(lib.FS_HEADS)
        end = max((entry[7] for entry in entries), default=0)
        sketches = ffi.buffer(batch.prints.sketches, end) if end else b""
        ids, sources = batch.labels, batch.origins.sources
        if (names := list(batch.source_ids)) != labels(names):
            sources = labels(list(sources))
        notes = {}
        for at, parent in decision.noted.items():
            _, _, rule, parent_id, similarity, distance, nearest, _ = verdicts[at]
            notes[at] = rule, parent or None, parent_id or nearest, similarity, distance

        self.columns: tuple[str, ...] = _ALWAYS + _NOTE
        self.rows: list[Row] = [
            (number, _KINDS[kind], ids[at], sources[at], position, time, heads[head:head_end])
            + (
                (simhash, digest, sketches[sketch:sketch_end], *notes.get(at, _NO_NOTE))
                if kind <= 1
                else (
                    None,
                    None,
                    None,
                    None,
                    simhash if kind == lib.FS_FORGET else None,
                    None,
                    None,
                    None,
                )
            )
            for number, time, position, simhash, head, head_end, sketch, sketch_end, digest, at, kind in entries
        ]
        #: For each entry forgotten, the place of the record that asked for it.
        self.forgotten = (
            {e[3]: e[9] for e in entries if e[10] == lib.FS_FORGET and e[9] in batch.reasons}
            if batch.reasons
            else {}
        )
        self.vectors: list[tuple[int, bytes]] = []
        if batch.vectors:
            vectors = [batch.vectors[e[9]] if e[10] == lib.FS_NOVEL else None for e in entries]
            self.vectors = [(e[0], v) for e, v in zip(entries, vectors, strict=True) if v]
            self._add("vector", vectors)
        # A tombstone has a key and no scope, so the database must be able to find the scope.
        if scoped and (keys := batch.origins.keys):
            self._add("key_hash", [key_hash(keys[e[9]]) if e[10] <= 1 else None for e in entries])

    def _add(self, column: str, values: Sequence[object]) -> None:
        self.columns += (column,)
        self.rows = [(*row, value) for row, value in zip(self.rows, values, strict=True)]


def key_hash(key: bytes | None) -> int | None:
    return None if key is None else int(lib.fs_handle(key, len(key)))
