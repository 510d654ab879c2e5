"""One stay in the consumer group: batch after batch, until the end or a failure."""

import gc
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from firstseen.delivery import Batch, Run
from firstseen.documents import UNSENDABLE, Unjudged
from firstseen.keyspace import Keyspace
from firstseen.verdict import Verdict
from firstseen_consumer.decode import UNREADABLE
from firstseen_consumer.kafka import screen
from firstseen_consumer.kafka.client import Producer, Refused
from firstseen_consumer.kafka.options import Source
from firstseen_consumer.kafka.patience import Patience
from firstseen_consumer.kafka.read import Intake, Reader
from firstseen_consumer.kafka.records import Offsets, source
from firstseen_consumer.kafka.route import Router
from firstseen_consumer.kafka.topics import Topics
from firstseen_consumer.tally import Tally

log = logging.getLogger(__name__)

T = TypeVar("T")

_ORPHANS_LOGGED = 100


@dataclass
class Job:
    """What outlasts a session."""

    feed: Source
    seen: Keyspace
    run: Run
    shadow: bool
    goal: Offsets | None  # where a drain ends
    patience: Patience
    tally: Tally
    dead_letters: int = 0
    failures: int = 0  # of Kafka, since it last worked

    def __post_init__(self) -> None:
        self.unchecked = self.seen.is_new  # Its fields have yet to meet a document.


class Prepared(NamedTuple):
    intake: Intake
    batch: Batch | None  # None without records
    dead: dict[int, str]
    obstacle: Refused | None


class Session:
    def __init__(self, job: Job, topics: Topics, reader: Reader, producer: Producer) -> None:
        self._job, self._topics, self._reader, self._producer = job, topics, reader, producer
        self._router = Router(topics, job.shadow)

    def work(self) -> None:
        job, reader = self._job, self._reader
        ahead: Future[Prepared] | None = None
        with ThreadPoolExecutor(1, "read-ahead") as thread:
            while not job.patience.stopping:
                prepared = ahead.result() if ahead else self._prepare()
                # A large batch should come and go between collections. Without a backlog, a
                # collection of that size would be the longest that any record waits.
                gc.set_threshold(100_000 if prepared.intake.backlog else 2000)
                last = job.goal is not None and reader.reached(job.goal)
                with reader.holding():
                    # Without a backlog, reading ahead would only make new records wait a turn.
                    overlap = prepared.intake.backlog and not last
                    ahead = thread.submit(self._prepare) if overlap else None
                    self._deliver(prepared)
                if prepared.obstacle:
                    raise prepared.obstacle
                if last:
                    return

    def _patiently(self, step: Callable[[], T]) -> T:
        """A worker that is cut off for long hands its partitions to those that may not be."""
        return self._job.patience.retry(step, give_way=self._reader.leave)

    def _prepare(self) -> Prepared:
        """Reads, screens, decodes and fingerprints. It changes nothing outside this process."""
        job = self._job
        intake, dead, obstacle = screen.screen(self._reader.read(), self._topics)
        if not intake.records:
            return Prepared(intake, None, dead, obstacle)
        documents = self._patiently(
            lambda: screen.documents(intake.records, job.feed, job.seen.reads)
        )
        if job.unchecked and (readable := [d for d in documents if not isinstance(d, Unjudged)]):
            job.seen.check_fields(readable)
            job.unchecked = False
        for at in dead:
            documents[at] = Unjudged(UNSENDABLE, documents[at])
        batch = job.run.prepare(documents, screen.origins(intake.records))
        if self._topics.dead_letter and not job.shadow:
            dead |= {at: why for at, why in batch.reasons.items() if why == UNREADABLE.reason}
        return Prepared(intake, batch, dead, obstacle)

    def _deliver(self, prepared: Prepared) -> None:
        """The commit steps. A failure between any two is made good by reading the batch again."""
        intake, batch, dead, _ = prepared
        run, producer, started = self._job.run, self._producer, time.monotonic()

        # 1. Decide, and commit the verdicts. From here on a replay gets the same ones.
        verdicts = self._patiently(lambda: run.add(batch)) if batch is not None else []
        if intake.offsets:
            self._reader.require_membership()
            # 2. Publish, unseen by read_committed readers, and see every record accepted.
            producer.begin()
            producer.send(self._router.route(intake.records, verdicts, dead))
            producer.flush()
            # 3. Commit the output and the offsets as one, unless the group has moved on.
            producer.commit(intake.offsets, intake.generation)
        if batch is not None:
            self._count(prepared, batch, verdicts, time.monotonic() - started)
            # 4. Note the delivery, which lets a window forget these documents.
            self._patiently(lambda: run.delivered(batch))
        if intake.caught_up:
            self._patiently(lambda: run.caught_up(list(map(source, intake.caught_up))))
        self._show_progress(intake)

    def _count(
        self, prepared: Prepared, batch: Batch, verdicts: list[Verdict], seconds: float
    ) -> None:
        job, monitor = self._job, self._job.patience.monitor
        job.failures = 0
        job.tally.add(verdicts)
        job.dead_letters += len(prepared.dead)
        monitor.delivered(verdicts, seconds, batch.lock_seconds)
        monitor.dead_lettered(len(prepared.dead))
        monitor.size(job.seen.size)
        for at, orphans in batch.orphans.items():
            if orphans:
                origin = prepared.intake.records.origin(at)
                log.info(
                    "the tombstone at %s deletes the parent of %d dropped copies: %r",
                    *(origin, len(orphans), orphans[:_ORPHANS_LOGGED]),
                    extra={"data": {"event": "orphans", "origin": origin, "orphans": orphans}},
                )

    def _show_progress(self, intake: Intake) -> None:
        job, monitor = self._job, self._job.patience.monitor
        monitor.beat()
        monitor.lag(intake.lag or {})
        if intake.lag is not None:
            monitor.ready()
        job.tally.log_progress(lag=sum((intake.lag or {}).values()))
