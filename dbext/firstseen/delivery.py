"""Runs: adding documents that are delivered only after the database has committed."""

import secrets
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from types import TracebackType
from typing import Self

from .batch import Batch, Origins, source_id
from .documents import Document
from .errors import StoreError, UsageError
from .sources import Reader, Span
from .verdict import Verdict
from .worker import Worker

__all__ = ["Batch", "Origins", "Run"]

#: A source's clock is the earliest of this many of its latest stamps.
_STAMPS = 64


class Run:
    """A reader of sources, which says when what it added has been delivered.

    Until then, another run that meets a copy waits; if this one ends first, the copy passes.
    Runs of one consumer `group` do not wait for each other, since the group reads again what it
    has not delivered, and then gets the same verdicts.
    """

    def __init__(self, worker: Worker, group: str | None) -> None:
        self._worker, self._sources = worker, worker.sources
        self._reader = Reader(secrets.randbits(63), group)
        self._in_flight: dict[int, int] = {}  # for each source, the end of what we have added
        self._stamps: dict[int, deque[int]] = {}
        self._claimed = self._spoilt = False

    def prepare(self, documents: Sequence[Document], origins: Origins) -> Batch:
        """Fingerprints a batch. It touches no database, and may run in another thread."""
        worker = self._worker
        ids = self._ids(set(origins.sources))
        return Batch(
            worker.recipe, worker.settings, documents, origins, ids, self._reader.group is not None
        )

    def add(self, batch: Batch) -> list[Verdict]:
        """Decides and remembers. After StoreUnavailable, a group may make the same call again."""
        if self._spoilt:
            raise UsageError("this run has failed or been closed: start another")
        spans = batch.spans = self._spans(batch)

        def take() -> None:
            self._claimed = True
            self._sources.owners.claim(self._reader.owner, lambda: bool(self._in_flight))
            self._sources.take(self._reader, spans)
            # From here the commit may happen unseen, and a second try would repeat itself.
            self._spoilt = self._reader.group is None
            self._in_flight.update((span.id, span.end) for span in spans)

        patient = self._reader.group is None and not self._in_flight
        verdicts = self._worker.add(batch, self._reader, take, patient)
        self._spoilt = False
        return verdicts

    def delivered(self, batch: Batch) -> None:
        """Says that a batch, and every one added before it, has reached its readers."""
        if not batch.matters:
            return
        with self._worker.db.mutex:
            self._sources.delivered(batch.spans)
            for span in batch.spans:
                if self._in_flight.get(span.id) == span.end:
                    del self._in_flight[span.id]

    def expect(self, sources: Iterable[str]) -> None:
        """Keeps the sweep from passing these sources before they have been read."""
        if self._worker.settings.window:
            self._sources.expect(self._reader, self._ids(sources))

    def caught_up(self, sources: Iterable[str]) -> None:
        """Says that the group has delivered all that these sources hold."""
        with self._worker.db.mutex:
            self._sources.caught_up(set(self._ids(sources).values()) - self._in_flight.keys())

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

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self.close()

    def _ids(self, sources: Iterable[str]) -> dict[str, int]:
        owner, group = self._reader
        reader = f"run {owner}" if group is None else f"group {group}"
        return {source: source_id(reader, source) for source in sources}

    def _spans(self, batch: Batch) -> list[Span]:
        sources, positions = batch.origins[:2]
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
            stamps.extend(map(batch.times.__getitem__, own[-_STAMPS:]))
            read = positions if len(places) == 1 else list(map(positions.__getitem__, own))
            spans.append(Span(id, name, min(read), max(read) + 1, min(stamps)))
        return spans
