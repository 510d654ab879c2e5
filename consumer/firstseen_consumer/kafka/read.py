"""Reads batches as one member of the group, from its joining to its leaving."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from firstseen_consumer.kafka.client import Admin, Consumer, Interrupted
from firstseen_consumer.kafka.connection import FETCH_BYTES
from firstseen_consumer.kafka.records import Offsets, Partition, Records, source

log = logging.getLogger(__name__)

_WAIT_SECONDS = 0.1  # for a first record
_LINGER_SECONDS = 0.003  # for more, since a client's prefetch stops at the first it finds
_SURVEY_SECONDS = 5
_BATCH_BYTES = 2 * FETCH_BYTES


class Intake(NamedTuple):
    records: Records
    offsets: Offsets  # what to commit with them
    generation: object  # of the group, when they were read
    lag: Offsets | None  # what will be left after them; None while joining
    caught_up: list[Partition]  # just seen to end with them
    backlog: bool  # more are waiting


class Reader:
    """A batch that is not delivered must be the last: the next one's offsets would skip it."""

    def __init__(
        self,
        admin: Admin,
        consumer: Consumer,
        partitions: list[Partition],
        batch_size: int,
        on_join: Callable[[str], None],
        on_loss: Callable[[int], None],
    ) -> None:
        self._admin, self._consumer, self._batch_size = admin, consumer, batch_size
        self._on_join, self._on_loss = on_join, on_loss
        self._partitions = set(partitions)
        self._generation: object = None
        self._positions: Offsets = {}
        self._handed: Offsets = {}
        self._ends: Offsets = {}
        self._surveyed = -math.inf
        self._settled = threading.Event()
        self._settled.set()
        self._polling = threading.Lock()
        self._left = False
        consumer.subscribe(sorted({topic for topic, _ in partitions}), self)

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Keeps the partitions while a batch is delivered, even if the next is being read."""
        self._settled.clear()
        try:
            yield
        finally:
            self._settled.set()

    def leave(self) -> None:
        """May be called from any thread, and again."""
        staying, self._left = not self._left, True
        self._settled.set()
        with self._polling:
            if staying:
                self._consumer.close()

    def require_membership(self) -> None:
        if self._left:
            raise Interrupted("this worker left the group during a long wait")

    def revoked(self) -> None:
        self._settled.wait()
        self._generation, self._positions, self._handed = None, {}, {}

    def assigned(self, partitions: list[Partition], member: str, generation: object) -> Offsets:
        self._on_join(member)
        if not self._partitions.issuperset(partitions):
            raise Interrupted("an input topic has new partitions")
        self._positions, self._handed = self._starts(partitions) if partitions else ({}, {})
        self._generation, self._surveyed = generation, -math.inf
        log.info("reading %s", ", ".join(map(source, sorted(partitions))) or "nothing: standing by")
        return dict(self._positions)

    def _starts(self, partitions: list[Partition]) -> tuple[Offsets, Offsets]:
        """Where to start, and where the group stands. They differ if its offset is gone."""
        committed = self._consumer.committed(partitions)
        first = self._admin.offsets(partitions, "first")
        end = self._admin.offsets(partitions, "end")
        starts = first | committed
        for partition, offset in committed.items():
            if offset < first[partition]:
                self._on_loss(first[partition] - offset)
                log.error(
                    "input lost: offsets %d to %d of %s were deleted before they were read. "
                    "Raise the topic's retention, or add workers.",
                    *(offset, first[partition] - 1, source(partition)),
                )
            elif offset > end[partition]:
                log.warning(
                    "%s ends at offset %d, before the group's %d, so it was truncated or made "
                    "anew: reading it from the start",
                    *(source(partition), end[partition], offset),
                )
            else:
                continue
            starts[partition] = first[partition]
        return starts, first | committed

    def _poll(self) -> tuple[Records, bool]:
        records = self._consumer.poll(self._batch_size, _WAIT_SECONDS)
        generation, more, size = self._generation, records, 0
        deadline = time.monotonic() + _LINGER_SECONDS
        while more:
            size += sum(map(len, filter(None, more.values)))
            if len(records) >= self._batch_size or size >= _BATCH_BYTES:
                return records, True
            wait = max(0.0, deadline - time.monotonic())
            more = self._consumer.poll(self._batch_size - len(records), wait)
            if self._generation is not generation:
                return more, False
            records.extend(more)
        return records, 8 * len(records) >= self._batch_size or 8 * size >= _BATCH_BYTES

    def read(self) -> Intake:
        with self._polling:
            self.require_membership()
            records, backlog = self._poll()
            if self._generation is None:
                return Intake(Records(), {}, None, None, [], False)
            positions = self._positions
            positions.update(records.offsets_after())
            survey = bool(positions) and time.monotonic() - self._surveyed >= _SURVEY_SECONDS
            if survey:
                self._ends = self._admin.offsets(positions, "stable")
                self._surveyed = time.monotonic()
            if survey or not records:  # Transaction markers move a position without a record.
                behind = [p for p in positions if positions[p] < self._ends[p]]
                for partition, offset in self._consumer.positions(behind).items():
                    positions[partition] = max(positions[partition], offset)
            offsets = dict(positions.items() - self._handed.items())
            self._handed = dict(positions)
            lag = {p: max(0, self._ends[p] - offset) for p, offset in positions.items()}
            caught_up = [p for p in lag if survey and not lag[p]]
            return Intake(records, offsets, self._generation, lag, caught_up, backlog)

    def reached(self, goal: Offsets) -> bool:
        """Whether the whole group will have got this far once what we read is delivered."""
        with self._polling:
            if self._left or self._generation is None:
                return False
            if any(offset < goal.get(p, 0) for p, offset in self._positions.items()):
                return False
            others = [partition for partition in goal if partition not in self._positions]
            if not others:
                return True
            done = self._admin.offsets(others, "first") | self._consumer.committed(others)
            return all(done[partition] >= goal[partition] for partition in others)
