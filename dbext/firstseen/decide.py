"""Running the decision (csrc/decide/decide.c) on a batch, and answering what it asks for."""

import struct
from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat
from typing import Any

from ._core import ffi, lib
from .batch import Batch
from .database import Row
from .errors import UsageError
from .index import Index, succeed
from .recipe import Preset
from .settings import Chooser
from .store import SEQUENCE_BITS, Store
from .verdict import Hit, Verdict, stored_verdict

_NOTE = struct.Struct("Q8xddIiBBB5x")
_RECORD = "head, digest, sketch, id, kind, rule, parent_id, similarity, distance"
_NOVEL_ONLY = {
    lib.FS_RULE_CROWDED: "crowded",
    lib.FS_RULE_CHANGED: "changed",
    lib.FS_RULE_DECLINED: "declined",
}
_PLAIN = [repeat(default) for default in Verdict("")[1:]]
_verdict = partial(tuple.__new__, Verdict)

assert _NOTE.size == ffi.sizeof("fs_note")


class Undelivered(Exception):
    """A document matches an entry that a live worker has yet to deliver."""


def plain_verdicts(batch: Batch) -> list[Verdict]:
    """Every document as novel, and why those that are not judged are not."""
    verdicts: list[Verdict] = list(map(_verdict, zip(batch.ids, *_PLAIN, strict=False)))
    for at, reason in batch.reasons.items():
        verdicts[at] = Verdict(batch.ids[at], rule=reason, judged=False)
    return verdicts


class Decision:
    """The verdicts on a batch, and the entries that record them."""

    def __init__(
        self,
        index: Index,
        batch: Batch,
        preset: Preset,
        policy: Any,
        last_numbers: list[int],
        token: int,
    ) -> None:
        self.batch, self._preset = batch, preset
        judge = lib.fs_judge_new(
            index.core, batch.core, policy, last_numbers, len(last_numbers), token
        )
        if not judge:
            raise MemoryError
        self._judge = ffi.gc(judge, lib.fs_judge_free)
        self._lent: list[Any] = [index.core]  # what the judge points into
        self._records: dict[int, Row] = {}
        #: The number of each dropped document's parent, and 0 for another with a rule.
        self.noted: dict[int, int] = {}
        if index.neighbours is not None and batch.vectors:
            scopes = [
                last_numbers[at] >> SEQUENCE_BITS for at in batch.places or [0] * len(batch.ids)
            ]
            near = index.neighbours.near(scopes, batch.vectors)
            found = [
                (at, other, distance) for at, hits in enumerate(near) for other, distance in hits
            ]
            lib.fs_judge_neighbours(judge, self._lend("fs_neighbour[]", found), len(found))

    def make(
        self,
        store: Store,
        undelivered: Callable[[], Sequence[tuple[int, int, int, bool]]],
        choose: Chooser | None,
    ) -> list[Verdict]:
        asked = False
        while status := lib.fs_decide(self._judge):
            if status == lib.FS_WANTS_RECORDS:
                self._supply(store)
                if not asked and (ranges := undelivered()):
                    lib.fs_judge_undelivered(
                        self._judge, self._lend("fs_undelivered[]", ranges), len(ranges)
                    )
                asked = True
            elif status == lib.FS_WANTS_CHOICE and choose:
                self._ask(choose, store.db.connection)
                if not store.db.in_transaction:
                    raise UsageError(
                        "the chooser ended its transaction, or let a statement fail in it"
                    )
            elif status == lib.FS_WAITS:
                raise Undelivered
            else:
                succeed(status)

        verdicts = plain_verdicts(self.batch)
        for note in _NOTE.iter_unpack(self.output(lib.FS_NOTES)):
            other, at, drops = note[0], note[3], note[7]
            verdicts[at] = self._verdict(*note)
            self.noted[at] = other if drops else 0
        return verdicts

    def output(self, which: int) -> bytes:
        text = lib.fs_judge_output(self._judge, which)
        return bytes(ffi.unpack(text.bytes, text.size)) if text.size else b""

    def _lend(self, kind: str, values: Sequence[Any]) -> Any:
        self._lent.append(ffi.new(kind, values))
        return self._lent[-1]

    def _supply(self, store: Store) -> None:
        wanted = memoryview(self.output(lib.FS_WANTED)).cast("q").tolist()
        stored = {}
        for row in store.entries(_RECORD, wanted):
            self._records[row[0]] = row
            stored[row[0]] = row[1] + (row[2] or bytes(32)) + (row[3] or b"")
        records = list(map(stored.get, wanted, repeat(b"")))
        self._lent.append(b"".join(records))
        succeed(lib.fs_judge_supply(self._judge, self._lent[-1], list(map(len, records))))

    def _ask(self, choose: Chooser, transaction: Any) -> None:
        notes = list(_NOTE.iter_unpack(self.output(lib.FS_HITS)))
        hits = [
            Hit(v.parent or "", v.rule or "", v.similarity or 0.0, v.distance)
            for v in (self._verdict(*note) for note in notes)
        ]
        chosen = choose(transaction, self.batch.documents[notes[0][3]], list(hits))
        if chosen is not None and chosen not in hits:
            raise UsageError(
                f"the chooser must return one of its hits or None, not a {type(chosen).__name__}"
            )
        lib.fs_judge_choose(self._judge, -1 if chosen is None else hits.index(chosen))

    def _verdict(
        self,
        other: int,
        similarity: float,
        distance: float,
        at: int,
        other_at: int,
        code: int,
        saved_by: int,
        drops: int,
    ) -> Verdict:
        id = self.batch.ids[at]
        if code == lib.FS_RULE_REPLAY:
            return stored_verdict(
                id, self._records[other][5] == "dropped", *self._records[other][6:]
            )
        if code in _NOVEL_ONLY:
            rule = _NOVEL_ONLY[code]
        elif code == lib.FS_RULE_SAVED:
            rule = ffi.string(lib.fs_saving_rule(saved_by)).decode()
        else:
            rule = (self._preset.digest_rule, self._preset.resemblance_rule, "vector")[code]
        if not other:
            return Verdict(id, rule=rule)
        other_id = self.batch.labels[other_at] if other_at >= 0 else self._records[other][4]
        shown = (
            None if self._preset.digest_rule == "url" and rule != "vector" else round(distance, 6)
        )
        return stored_verdict(id, bool(drops), rule, other_id, round(similarity, 4), shown)
