"""`client.Consumer` on kafka-python."""

from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import Any

import kafka
from firstseen_consumer.kafka import client
from firstseen_consumer.kafka.bounded import briefly
from firstseen_consumer.kafka.client import Interrupted
from firstseen_consumer.kafka.connection import (
    FETCH_BYTES,
    HEARTBEAT_MS,
    SESSION_TIMEOUT_MS,
    Connection,
)
from firstseen_consumer.kafka.python_client.library import connect, translated, within
from firstseen_consumer.kafka.records import Offsets, Partition, Records

_JOIN_POLL_SECONDS = 0.5
_PARTS = attrgetter("offset", "timestamp", "key", "value", "headers")


class Consumer(kafka.ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, connection: Connection, group: str) -> None:
        self._timeout = connection.timeout
        self._joining = False
        self._joined: tuple[list[Partition], Any] | None = None
        self._consumer = connect(
            kafka.KafkaConsumer,
            connection,
            group_id=group or None,
            enable_auto_commit=False,
            auto_offset_reset="none",
            isolation_level="read_committed",
            session_timeout_ms=SESSION_TIMEOUT_MS,
            heartbeat_interval_ms=HEARTBEAT_MS,
            fetch_max_wait_ms=100,
            fetch_max_bytes=FETCH_BYTES,
            max_partition_fetch_bytes=FETCH_BYTES,
            retry_backoff_ms=20,
        )

    def subscribe(self, topics: Sequence[str], listener: client.Listener) -> None:
        self._listener, self._joining = listener, True
        with translated():
            self._consumer.subscribe(topics, listener=self)
        self._learn(topics)

    def _learn(self, topics: Collection[str]) -> None:
        """A refresh that is under way swallows the request for new topics' metadata.

        The group's leader would then assign none of their partitions, for five minutes.
        """
        known = self._consumer.partitions_for_topic
        if not within(self._timeout, lambda: all(map(known, topics))):
            raise Interrupted("an input topic has no partitions")

    def on_partitions_revoked(self, revoked: object) -> None:
        self._joining = True
        self._listener.revoked()

    def on_partitions_assigned(self, assigned: Collection[Partition]) -> None:
        # This is the I/O thread, which cannot look up offsets. The library would carry on from a
        # kept partition's old position, although another member may have had it in between.
        self._consumer.pause(*assigned)
        self._seek(dict.fromkeys(assigned, 0))
        # Later, a lost heartbeat may blank the generation, and the broker accepts a blank one.
        self._joined = list(assigned), self._consumer.group_metadata()

    def _seek(self, offsets: Offsets) -> None:
        for partition, offset in offsets.items():
            self._consumer.seek(kafka.TopicPartition(*partition), offset)

    def assign(self, starts: Offsets) -> None:
        self._consumer.assign([kafka.TopicPartition(*partition) for partition in starts])
        self._seek(starts)
        self._learn({topic for topic, _ in starts})

    def poll(self, limit: int, timeout: float) -> Records:
        with translated():
            fetched = self._consumer.poll(timeout * 1000, limit)
            if self._joining and not self._joined:
                # A join that ends between two polls is thrown away, so spend the time inside one.
                self._consumer.poll(_JOIN_POLL_SECONDS * 1000, limit)
            if self._joined:
                (partitions, generation), self._joined = self._joined, None
                self._seek(self._listener.assigned(partitions, generation.member_id, generation))
                self._consumer.resume(*partitions)
                self._joining = False
                return Records()
        records = Records()
        for partition, rows in fetched.items():
            columns = map(list, zip(*map(_PARTS, rows), strict=True))
            records.extend(Records([partition] * len(rows), *columns))
        return records

    def positions(self, partitions: Collection[Partition]) -> Offsets:
        with translated():
            found = {p: self._consumer.position(kafka.TopicPartition(*p), 0) for p in partitions}
        return {partition: offset for partition, offset in found.items() if offset is not None}

    def committed(self, partitions: Collection[Partition]) -> Offsets:
        found = {}
        with translated():
            for partition in partitions:
                asked = kafka.TopicPartition(*partition)
                found[partition] = self._consumer.committed(asked, timeout_ms=self._timeout * 1000)
        return {partition: offset for partition, offset in found.items() if offset is not None}

    def close(self) -> None:
        briefly(lambda: self._consumer.close(False, 2000))
