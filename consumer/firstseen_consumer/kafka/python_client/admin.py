"""`client.Admin` on kafka-python."""

from collections.abc import Collection, Mapping

from kafka.admin import ConfigResource, MemberToRemove

import kafka
from firstseen_consumer.kafka import client
from firstseen_consumer.kafka.bounded import briefly
from firstseen_consumer.kafka.connection import Connection
from firstseen_consumer.kafka.python_client.library import connect, within
from firstseen_consumer.kafka.records import Offsets, Partition


class Admin:
    def __init__(self, connection: Connection) -> None:
        self._timeout = connection.timeout
        self._admin = connect(kafka.KafkaAdminClient, connection)

    def partition_counts(self, topics: Collection[str]) -> dict[str, int]:
        found = within(self._timeout, lambda: self._admin.describe_topics(list(topics)))
        return {topic["name"]: len(topic["partitions"]) for topic in found if topic["partitions"]}

    def topic_settings(self, topic: str) -> Mapping[str, str]:
        asked = [ConfigResource("topic", topic)]
        found = within(self._timeout, lambda: self._admin.describe_configs(asked, False, "all"))
        return {name: entry["value"] for name, entry in found["topic"][topic].items()}

    def offsets(self, partitions: Collection[Partition], edge: client.Edge) -> Offsets:
        spec = kafka.OffsetSpec.EARLIEST if edge == "first" else kafka.OffsetSpec.LATEST
        asked = {kafka.TopicPartition(*partition): spec for partition in partitions}
        isolation = "read_committed" if edge == "stable" else "read_uncommitted"
        found = within(self._timeout, lambda: self._admin.list_partition_offsets(asked, isolation))
        return {partition: answer.offset for partition, answer in found.items()}

    def evict(self, group: str, member: str) -> None:
        asked = [MemberToRemove(member_id=member)]
        within(self._timeout, lambda: self._admin.remove_group_members(group, asked))

    def close(self) -> None:
        briefly(self._admin.close)
