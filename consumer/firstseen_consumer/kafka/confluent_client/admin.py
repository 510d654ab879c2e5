"""`client.Admin` on confluent-kafka."""

import contextlib
from collections.abc import Collection, Mapping
from typing import Any

import confluent_kafka.admin
from confluent_kafka import IsolationLevel, KafkaException, TopicPartition

from firstseen_consumer.kafka import client
from firstseen_consumer.kafka.client import Interrupted, Refused
from firstseen_consumer.kafka.confluent_client.library import (
    Complaints,
    connect,
    failure,
    translated,
)
from firstseen_consumer.kafka.connection import Connection
from firstseen_consumer.kafka.records import Offsets, Partition

admin: Any = confluent_kafka.admin  # Its types are incomplete.


class Admin:
    def __init__(self, connection: Connection) -> None:
        self._timeout = connection.timeout
        self._complaints = Complaints()
        self._admin = connect(admin.AdminClient, connection, {"error_cb": self._complaints.error})

    def partition_counts(self, topics: Collection[str]) -> dict[str, int]:
        try:
            found = [self._admin.list_topics(t, self._timeout).topics[t] for t in topics]
        except KafkaException as error:
            self._admin.poll(0)
            raise failure(self._complaints.cause or error.args[0]) from error
        return {topic.topic: len(topic.partitions) for topic in found if topic.partitions}

    def _answer(self, future: Any) -> Any:
        try:
            return future.result(2 * self._timeout)
        except TimeoutError:
            raise Interrupted("a request was never answered") from None

    def topic_settings(self, topic: str) -> Mapping[str, str]:
        asked = admin.ConfigResource(admin.ResourceType.TOPIC, topic)
        with contextlib.suppress(Refused), translated():
            found = self._admin.describe_configs([asked], request_timeout=self._timeout)
            return {name: entry.value for name, entry in self._answer(found[asked]).items()}
        return {}

    def offsets(self, partitions: Collection[Partition], edge: client.Edge) -> Offsets:
        self._admin.poll(0)  # Or its log and error events would pile up.
        spec = admin.OffsetSpec.earliest() if edge == "first" else admin.OffsetSpec.latest()
        isolation = IsolationLevel["READ_COMMITTED" if edge == "stable" else "READ_UNCOMMITTED"]
        with translated():
            found = self._admin.list_offsets(
                {TopicPartition(*partition): spec for partition in partitions},
                isolation_level=isolation,
                request_timeout=self._timeout,
            )
            return {(p.topic, p.partition): self._answer(each).offset for p, each in found.items()}

    def close(self) -> None:
        self._admin = None  # The library closes it with its last reference.
