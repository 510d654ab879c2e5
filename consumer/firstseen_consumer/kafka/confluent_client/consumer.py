"""`client.Consumer` on confluent-kafka."""

import itertools
from collections.abc import Collection, Sequence
from typing import Any

import confluent_kafka
from confluent_kafka import KafkaError, TopicPartition

from firstseen_consumer.kafka import client
from firstseen_consumer.kafka.bounded import briefly
from firstseen_consumer.kafka.client import Interrupted
from firstseen_consumer.kafka.confluent_client.library import (
    connect,
    failure,
    positioned,
    translated,
)
from firstseen_consumer.kafka.connection import (
    FETCH_BYTES,
    HEARTBEAT_MS,
    SESSION_TIMEOUT_MS,
    Connection,
)
from firstseen_consumer.kafka.records import Headers, Offsets, Partition, Records

_Message: Any = confluent_kafka.Message  # Its types are incomplete.
_NO_HEADERS: Headers = []


def _offsets(found: list[TopicPartition]) -> Offsets:
    for each in found:
        if each.error:
            raise failure(each.error)
    return {(each.topic, each.partition): each.offset for each in found if each.offset >= 0}


class Consumer:
    def __init__(self, connection: Connection, group: str) -> None:
        self._timeout = connection.timeout
        self._ends: Offsets = {}
        self._starts: list[TopicPartition] = []
        self._revoked = self._closing = False
        self._consumer = connect(
            confluent_kafka.Consumer,
            connection,
            {
                "group.id": group or "firstseen",  # Required, even to read without joining.
                "group.protocol": "classic",
                "enable.auto.commit": False,
                "auto.offset.reset": "error",
                "isolation.level": "read_committed",
                "check.crcs": True,
                "enable.partition.eof": True,
                "session.timeout.ms": SESSION_TIMEOUT_MS,
                "heartbeat.interval.ms": HEARTBEAT_MS,
                "fetch.wait.max.ms": 100,
                "fetch.max.bytes": FETCH_BYTES,
                "max.partition.fetch.bytes": FETCH_BYTES,
                "queued.max.messages.kbytes": 4 * FETCH_BYTES // 1000,
                "fetch.queue.backoff.ms": 10,
                "receive.message.max.bytes": 100 << 20,
            },
        )

    def subscribe(self, topics: Sequence[str], listener: client.Listener) -> None:
        def revoked(*_: object) -> None:
            if not self._closing:
                listener.revoked()
                self._revoked, self._starts = True, []

        def assigned(consumer: Any, given: list[TopicPartition]) -> None:
            if self._closing:
                return
            # A lost heartbeat blanks both, and the broker accepts a blank generation.
            generation, member = consumer.consumer_group_metadata(), consumer.memberid()
            if not member:
                raise Interrupted("dropped from the group while joining it")
            self._ends = {}
            partitions = [(each.topic, each.partition) for each in given]
            self._starts = positioned(listener.assigned(partitions, member, generation))
            consumer.assign(self._starts)

        with translated():
            self._consumer.subscribe(list(topics), assigned, revoked, revoked)

    def assign(self, starts: Offsets) -> None:
        with translated():
            self._consumer.assign(positioned(starts))

    def poll(self, limit: int, timeout: float) -> Records:
        self._revoked = False
        with translated():
            # Given a timeout, `consume` waits for as many as it was asked for.
            messages = self._consumer.consume(limit, 0) or self._consumer.consume(1, timeout)
            if self._revoked and messages:
                # One call can span a whole rebalance, and mix the records of two assignments.
                for start in self._starts:
                    self._consumer.seek(start)
                return Records()
        if any(map(_Message.error, messages)):
            for event in filter(_Message.error, messages):
                if event.error().code() != KafkaError._PARTITION_EOF:
                    raise failure(event.error())
                self._ends[event.topic(), event.partition()] = event.offset()
            messages = list(itertools.filterfalse(_Message.error, messages))
        try:
            headers = [each or _NO_HEADERS for each in map(_Message.headers, messages)]
        except (UnicodeDecodeError, SystemError) as error:
            raise client.unreadable_header() from error
        return Records(
            list(
                zip(map(_Message.topic, messages), map(_Message.partition, messages), strict=True)
            ),
            list(map(_Message.offset, messages)),
            [stamp for _, stamp in map(_Message.timestamp, messages)],
            list(map(_Message.key, messages)),
            list(map(_Message.value, messages)),
            headers,
        )

    def positions(self, partitions: Collection[Partition]) -> Offsets:
        return {p: self._ends[p] for p in partitions if p in self._ends}

    def committed(self, partitions: Collection[Partition]) -> Offsets:
        with translated():
            asked = [TopicPartition(*partition) for partition in partitions]
            return _offsets(self._consumer.committed(asked, self._timeout))

    def close(self) -> None:
        self._closing = True
        briefly(self._consumer.close)
