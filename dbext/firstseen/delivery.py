"""Runs: adding documents that are delivered only after the database has committed."""

import secrets
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Self

from firstseen import times
from firstseen.batch import Batch, Origins, source_id
from firstseen.deciding.decider import Decider
from firstseen.documents import Document
from firstseen.errors import StoreError, UsageError
from firstseen.store.sources import Reader, Span
from firstseen.verdict import Verdict

__all__ = ["Batch", "Origins", "Run"]

#: How many of its latest stamps set a source's clock.
_STAMPS = 64
_ALL = 1 << 62


class Run:
    """A reader of sources, which says when what it added has been delivered.

    Until then, another run that meets a copy waits; if this one ends first, the copy passes.
    Runs of one consumer `group` do not wait for each other, since the group reads again what it
    has not delivered, and then gets the same verdicts.
    """

    def __init__(
        self, decider: Decider, group: str | None, patient: bool = True, sweep: bool = True
    ) -> None:
        """One that is not `patient` gives up waiting for another run after the lock timeout."""
        self._patient, self._sweep = patient and group is None, sweep
        self._decider, self._sources = decider, decider.sources
        self._reader = Reader(secrets.randbits(63), group)
        self._in_flight: dict[Batch, list[Span]] = {}  # added and not delivered, oldest first
        self._stamps: dict[int, deque[int]] = {}
        self._claimed = self._spoilt = False

    def prepare(self, documents: Sequence[Document], origins: Origins) -> Batch:
        """Fingerprints a batch. It touches no database, and may run in another thread."""
        count = len(documents)
        if any(part is not None and len(part) != count for part in origins):
            raise UsageError(f"each part of the origins must have {count} values, one a document")
        decider, replayable = self._decider, self._reader.group is not None
        ids = self._ids(set(origins.sources))
        return Batch(decider.recipe, decider.settings, list(documents), origins, ids, replayable)

    def add(self, batch: Batch) -> list[Verdict]:
        """Decides and remembers. After StoreUnavailable, a group may make the same call again."""
        if self._spoilt:
            raise UsageError("this run has failed or been closed: start another")
        spans = self._spans(batch)

        def take() -> None:
            # The commit may happen unseen, and a second try would then repeat itself.
            self._claimed, self._spoilt = True, self._reader.group is None
            self._in_flight[batch] = spans
            self._sources.owners.claim(self._reader.owner, lambda: bool(self._in_flight))
            self._sources.take(self._reader, spans)

        # Two runs that each have something undelivered could wait for each other.
        patient = self._patient and not self._in_flight
        verdicts = self._decider.add(batch, self._reader, take, patient, self._sweep)
        if self._in_flight:  # one that stored nothing still stands for those before it
            self._in_flight.setdefault(batch, [])
        self._spoilt = False
        return verdicts

    def delivered(self, batch: Batch) -> None:
        """Says that a batch, and every one added before it, has reached its readers."""
        with self._decider.db.mutex:
            batches = list(self._in_flight)
            if batch not in batches:
                return
            done, later = batches[: batches.index(batch) + 1], batches[batches.index(batch) + 1 :]
            # What a group has added beyond this, perhaps in another worker, stays undelivered.
            firsts = {
                span.id: _ALL if self._reader.group is None else span.end
                for each in done
                for span in self._in_flight[each]
            }
            for span in (span for each in later for span in self._in_flight[each]):
                if span.id in firsts:
                    firsts[span.id] = min(firsts[span.id], span.first)
            self._sources.delivered(firsts)
            for each in done:
                del self._in_flight[each]

    def rewind(self) -> None:
        """Says that the group will read again, here or elsewhere, whatever is not delivered."""
        self._in_flight.clear()

    def expect(self, sources: Iterable[str]) -> None:
        """Keeps the sweep from passing these sources before they have been read."""
        if self._decider.settings.window:
            self._sources.expect(self._reader, self._ids(sources))

    def caught_up(self, sources: Iterable[str]) -> None:
        """Says that all that these sources hold has been delivered."""
        if self._reader.group is None and not self._decider.settings.window:
            return
        with self._decider.db.mutex:
            busy = {span.id for spans in self._in_flight.values() for span in spans}
            self._sources.caught_up(set(self._ids(sources).values()) - busy)

    def close(self) -> None:
        """Ends the run. What it has not delivered stops being a parent for others."""
        self._spoilt = True
        if self._claimed:
            self._claimed = False
            with suppress(StoreError):
                if not self._in_flight and self._reader.group is None:
                    self._sources.finish(self._reader.owner)
            with suppress(StoreError):
                self._sources.owners.release(self._reader.owner)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ids(self, sources: Iterable[str]) -> dict[str, int]:
        owner, group = self._reader
        reader = f"run {owner}" if group is None else f"group {group}"
        return {source: source_id(reader, source) for source in sources}

    def _spans(self, batch: Batch) -> list[Span]:
        sources, positions = batch.origins.sources, batch.positions
        places: dict[str, Sequence[int]] = {name: range(len(sources)) for name in batch.source_ids}
        if len(places) > 1:
            lists: dict[str, list[int]] = {name: [] for name in places}
            for at, name in enumerate(sources):
                lists[name].append(at)
            places.update(lists)
        spans = []
        for name, own in places.items():
            id = batch.source_ids[name]
            stamps = self._stamps.setdefault(id, deque(maxlen=_STAMPS))
            stamps.extend(batch.stamps(own, _STAMPS))
            clock = times.clock(stamps or [min(map(batch.times.__getitem__, own))])
            read = positions if len(places) == 1 else list(map(positions.__getitem__, own))
            spans.append(Span(id, name, min(read), max(read) + 1, clock))
        return spans
