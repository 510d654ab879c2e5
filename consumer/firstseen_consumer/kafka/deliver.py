"""One stay in the consumer group: batch after batch, until the end or a failure."""

import gc
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from firstseen_consumer.kafka.client import Producer
from firstseen_consumer.kafka.job import Job
from firstseen_consumer.kafka.prepare import Prepared, prepare
from firstseen_consumer.kafka.read import Reader
from firstseen_consumer.kafka.records import source
from firstseen_consumer.kafka.route import Router
from firstseen_consumer.kafka.topics import Topics

T = TypeVar("T")


class Session:
    def __init__(self, job: Job, topics: Topics, reader: Reader, producer: Producer) -> None:
        self._job, self._topics, self._reader, self._producer = job, topics, reader, producer
        self._router = Router(topics, job.shadow)

    def work(self) -> None:
        job, reader = self._job, self._reader
        read = partial(prepare, job, reader, self._topics)
        ahead: Future[Prepared] | None = None
        with ThreadPoolExecutor(1, "read-ahead") as thread:
            while not job.patience.stopping:
                prepared = ahead.result() if ahead else read()
                # A large batch should come and go between collections. Without a backlog, a
                # collection of that size would be the longest that any record waits.
                gc.set_threshold(100_000 if prepared.intake.backlog else 2000)
                last = job.goal is not None and reader.reached(job.goal)
                with reader.holding():
                    # Without a backlog, reading ahead would only make new records wait a turn.
                    overlap = prepared.intake.backlog and not last
                    ahead = thread.submit(read) if overlap else None
                    self._deliver(prepared)
                if prepared.obstacle:
                    raise prepared.obstacle
                if last:
                    return

    def _patiently(self, step: Callable[[], T]) -> T:
        """A worker that is cut off for long hands its partitions to those that may not be."""
        return self._job.patience.retry(step, give_way=self._reader.leave)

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
            self._job.count(intake, batch, verdicts, len(dead), time.monotonic() - started)
            # 4. Note the delivery, which lets a window forget these documents.
            self._patiently(lambda: run.delivered(batch))
        if intake.caught_up:
            self._patiently(lambda: run.caught_up(list(map(source, intake.caught_up))))
        self._job.show_progress(intake)
