"""A whole run of `consume`: the checks at its start, then one session after another."""

import contextlib
import logging
from typing import NamedTuple

from firstseen.errors import UsageError
from firstseen.keyspace import Keyspace
from firstseen.store import catalog
from firstseen_consumer.kafka import topics
from firstseen_consumer.kafka.client import Interrupted
from firstseen_consumer.kafka.deliver import Session
from firstseen_consumer.kafka.job import Job
from firstseen_consumer.kafka.options import Feed
from firstseen_consumer.kafka.patience import Patience
from firstseen_consumer.kafka.read import Reader
from firstseen_consumer.kafka.records import source
from firstseen_consumer.kafka.seat import Seat
from firstseen_consumer.options import KeyspaceOptions
from firstseen_consumer.tally import Tally

log = logging.getLogger(__name__)

SHADOW = ".shadow"

_BATCH_BYTES = 1 << 20
_CLIENT_SLACK = 4096  # A client's estimate of a record's size is not exact.


class Worker(NamedTuple):
    feed: Feed
    names: topics.Names
    keyspace: KeyspaceOptions
    group: str
    shadow: bool
    share: bool
    drain: bool
    batch_size: int
    patience: Patience
    tally: Tally

    def work(self) -> None:
        connection = self.feed.connection
        self.names.check()
        with topics.first_contact(connection) as admin:
            known = topics.describe(admin, self.names, bool(connection.compression))
            goal = admin.offsets(topics.partitions(known.inputs), "stable") if self.drain else None
        with (
            self.patience.retry(lambda: self._open(known)) as seen,
            seen.run(group=self.group) as run,
            Seat(connection, self.group) as seat,
        ):
            job = Job(self.feed, seen, run, self.shadow, goal, self.patience, self.tally)
            while not self.patience.stopping:
                try:
                    self._session(job, seat)
                    break
                except Interrupted as error:
                    self.patience.back_off("broker", error, job.failures)
                    job.failures += 1
        if job.dead_letters:
            log.warning("%d records went to %s", job.dead_letters, self.names.dead_letter)

    def _open(self, known: topics.Topics) -> Keyspace:
        # Compaction keeps only a key's last value, so every change to a key has to get through.
        defaults = {"identity": "key"} if known.output.compacted else self.feed.defaults
        output, live = self.names.output, self.keyspace.name.removesuffix(SHADOW)
        with contextlib.ExitStack() as on_failure:
            seen = on_failure.enter_context(self.keyspace.open(**defaults | self.keyspace.settings))
            stored = catalog.row(seen.db, live) if self.shadow else None
            if stored and stored.destination == output:
                raise UsageError(
                    f"{output} is the live output of keyspace {live}, and --shadow would fill it "
                    "with repeats. Give the shadow run another --output."
                )
            # A shadow run keeps nothing from its output, so it may change it.
            seen.serve(output, share=self.share or self.shadow)
            on_failure.pop_all()
        return seen

    def _session(self, job: Job, seat: Seat) -> None:
        """New clients that start from the committed offsets are the one cure for every failure."""
        connection, retry = self.feed.connection, self.patience.retry
        library = connection.library()
        with contextlib.ExitStack() as clients:
            admin = clients.enter_context(contextlib.closing(library.Admin(connection)))
            known = topics.describe(admin, self.names, bool(connection.compression))
            partitions = topics.partitions(known.inputs)
            job.run.rewind()
            retry(lambda: job.run.expect(list(map(source, partitions))))

            limits = [topic.max_bytes for topic in known.written]
            sizes = min(*limits, _BATCH_BYTES), max(limits) + _CLIENT_SLACK
            producer = library.Producer(connection, seat.transactional_id, *sizes)
            clients.callback(producer.close)
            seat.evict_former_member()

            consumer = library.Consumer(connection, self.group)
            lost = self.patience.monitor.lost
            reader = Reader(admin, consumer, partitions, self.batch_size, seat.joined, lost)
            clients.callback(reader.leave)

            # The offsets come first: they may be a peer's, which stores before it commits them.
            resumed = job.seen.is_new and any(consumer.committed(partitions).values())
            if resumed and not retry(lambda: catalog.row(job.seen.db, job.seen.name)):
                log.warning(
                    "group %s has offsets, but keyspace %s is empty, so repeats of what the group "
                    "has read will pass. If that is a surprise, check --db and --keyspace.",
                    *(self.group, job.seen.name),
                )
            Session(job, known, reader, producer).work()
