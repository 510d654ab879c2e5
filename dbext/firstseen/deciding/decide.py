"""Running the decision (csrc/decide/decide.c) on a batch, and answering what it asks for."""

from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any

from firstseen._core import ffi, lib
from firstseen.batch import Batch
from firstseen.deciding import notes
from firstseen.deciding.index import Index, succeed
from firstseen.errors import UsageError
from firstseen.recipe import Preset
from firstseen.settings import Chooser
from firstseen.store.database import Row
from firstseen.store.log import SEQUENCE_BITS, Store
from firstseen.verdict import Hit, Verdict


class Undelivered(Exception):
    """A document matches an entry that a live worker has yet to deliver."""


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

        verdicts = notes.plain_verdicts(self.batch)
        if noted := self.output(lib.FS_NOTES):
            for at, parent, verdict in notes.read(noted, self.batch, self._preset, self._records):
                verdicts[at], self.noted[at] = verdict, parent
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
        for row in store.entries(notes.RECORD, wanted):
            self._records[row[0]] = row
            stored[row[0]] = row[1] + (row[2] or bytes(32)) + (row[3] or b"")
        records = list(map(stored.get, wanted, repeat(b"")))
        self._lent.append(b"".join(records))
        succeed(lib.fs_judge_supply(self._judge, self._lent[-1], list(map(len, records))))

    def _ask(self, choose: Chooser, transaction: Any) -> None:
        found = list(notes.read(self.output(lib.FS_HITS), self.batch, self._preset, self._records))
        hits = [
            Hit(v.parent or "", v.rule or "", v.similarity or 0.0, v.distance) for *_, v in found
        ]
        chosen = choose(transaction, self.batch.documents[found[0][0]], list(hits))
        if chosen is not None and chosen not in hits:
            raise UsageError(
                f"the chooser must return one of its hits or None, not a {type(chosen).__name__}"
            )
        lib.fs_judge_choose(self._judge, -1 if chosen is None else hits.index(chosen))
