"""Running the decision (csrc/decide/decide.c) on a batch, and answering what it asks for."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from firstseen._core import ffi, lib
from firstseen.batch import Batch
from firstseen.deciding import notes
from firstseen.deciding.index import Index, succeed
from firstseen.errors import UsageError, damaged
from firstseen.fingerprint import text_table
from firstseen.recipe import Preset
from firstseen.settings import Chooser
from firstseen.store.log import SEQUENCE_BITS, Store
from firstseen.verdict import Hit, Verdict

_NO_DIGEST = bytes(32)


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
    ) -> None:
        self.batch, self._preset = batch, preset
        judge = lib.fs_judge_new(index.core, batch.core, policy, last_numbers, len(last_numbers))
        if not judge:
            raise MemoryError
        self._judge = ffi.gc(judge, lib.fs_judge_free)
        self._lent: list[Any] = [index.core]  # what the judge points into
        self._ids: dict[int, str] = {}  # of the entries that it has been supplied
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
                self._ask(choose, store)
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
            for at, parent, verdict in self._read(noted, store):
                verdicts[at], self.noted[at] = verdict, parent
        return verdicts

    def output(self, which: int) -> bytes:
        text = lib.fs_judge_output(self._judge, which)
        output: bytes = ffi.unpack(text.bytes, text.size) if text.size else b""
        return output

    def _lend(self, kind: str, values: Sequence[Any]) -> Any:
        self._lent.append(ffi.new(kind, values))
        return self._lent[-1]

    def _supply(self, store: Store) -> None:
        wanted = memoryview(self.output(lib.FS_WANTED)).cast("q").tolist()
        rows = store.entries("source_id, position, time, simhash, digest, sketch, id", wanted)
        if not rows:
            return succeed(lib.fs_judge_supply(self._judge, ffi.NULL, ffi.NULL, 0))
        numbers, sources, positions, times, simhashes, digests, sketches, ids = zip(
            *rows, strict=True
        )
        self._ids.update(zip(numbers, ids, strict=True))
        try:  # A tombstone has no fingerprint, and SQLite stores anything in any column.
            words = array(
                "q", [*numbers, *sources, *positions, *times, *[s or 0 for s in simhashes]]
            )
            blobs, owners = text_table(
                [[d or _NO_DIGEST for d in digests], [s or b"" for s in sketches]]
            )
        except TypeError:
            raise damaged() from None
        self._lent.append(owners)
        succeed(
            lib.fs_judge_supply(self._judge, ffi.from_buffer("int64_t[]", words), blobs, len(rows))
        )

    def _read(self, noted: bytes, store: Store) -> Iterator[tuple[int, int, Verdict]]:
        return notes.read(noted, self.batch, self._preset, self._ids, store)

    def _ask(self, choose: Chooser, store: Store) -> None:
        found = list(self._read(self.output(lib.FS_HITS), store))
        hits = [
            Hit(v.parent or "", v.rule or "", v.similarity or 0.0, v.distance) for *_, v in found
        ]
        chosen = choose(store.db.connection, self.batch.documents[found[0][0]], list(hits))
        if chosen is not None and chosen not in hits:
            raise UsageError(
                f"the chooser must return one of its hits or None, not a {type(chosen).__name__}"
            )
        lib.fs_judge_choose(self._judge, -1 if chosen is None else hits.index(chosen))
