"""Where each record goes, given its verdict."""

from itertools import compress, repeat

import orjson

from firstseen.verdict import Verdict
from firstseen_consumer.kafka.client import Outgoing
from firstseen_consumer.kafka.records import Headers, Partition, Records
from firstseen_consumer.kafka.topics import Topic, Topics

_HEADER_CHARACTERS = 512  # An id is the user's text, of any length.


def _headers(**values: object) -> Headers:
    return [
        (f"firstseen.{name}", str(value)[:_HEADER_CHARACTERS].encode(errors="backslashreplace"))
        for name, value in values.items()
        if value is not None
    ]


def _explained(verdict: Verdict, origin: str) -> Headers:
    return _headers(
        novel="true" if verdict.novel else "false",
        rule=verdict.rule,
        parent=verdict.parent,
        nearest=verdict.nearest,
        similarity=verdict.similarity,
        distance=verdict.distance,
        origin=origin,
    )


class Router:
    def __init__(self, topics: Topics, shadow: bool) -> None:
        self._topics, self._shadow = topics, shadow

    def _number(self, topic: Topic, partition: Partition, key: bytes | None) -> int | None:
        """Records without a key stay together, which keeps their order."""
        if key is None or self._topics.inputs[partition[0]] == topic.partitions:
            return partition[1] % topic.partitions
        return None

    def _aside(self, topic: Topic, records: Records, at: int, ours: Headers) -> Outgoing:
        """A copy for a side topic, changed as far as needed for the topic to take it."""
        partition, key, value = records.partitions[at], records.keys[at], records.values[at]
        number, headers = self._number(topic, partition, key), [*records.headers[at], *ours]
        if key is None and topic.compacted:
            key = records.origin(at).encode()
        if not topic.fits(key, value, headers):
            key, headers = records.origin(at).encode(), ours + _headers(pointer="true")
            value = orjson.dumps(
                {"topic": partition[0], "partition": partition[1], "offset": records.offsets[at]}
            )
        timestamp = records.timestamps[at] if topic.takes_time(records.timestamps[at]) else None
        return topic.name, value, key, headers, number, timestamp

    def _annotated(self, records: Records, at: int, verdict: Verdict) -> Headers:
        headers = records.headers[at] + _explained(verdict, records.origin(at))
        fits = self._topics.output.fits(records.keys[at], records.values[at], headers)
        return headers if fits else records.headers[at]

    def route(
        self, records: Records, verdicts: list[Verdict], dead: dict[int, str]
    ) -> list[Outgoing]:
        """`dead` has the reason for each record, by its place, that is a dead letter."""
        inputs, output, duplicates, dead_letter = self._topics
        passing = [verdict.novel for verdict in verdicts]
        headers = records.headers
        if self._shadow:
            passing = [True] * len(verdicts)
            headers = [self._annotated(records, *each) for each in enumerate(verdicts)]
        for at in dead:
            passing[at] = False
        if set(inputs.values()) == {output.partitions}:
            numbers: list[int | None] = [number for _, number in records.partitions]
        else:
            numbers = list(map(self._number, repeat(output), records.partitions, records.keys))
        parts = records.values, records.keys, headers, numbers, records.timestamps
        routed: list[Outgoing] = list(compress(zip(repeat(output.name), *parts), passing))
        if duplicates:
            routed += [
                self._aside(duplicates, records, at, _explained(verdict, records.origin(at)))
                for at, verdict in enumerate(verdicts)
                if not verdict.novel
            ]
        if dead_letter:
            routed += [
                self._aside(
                    dead_letter, records, at, _headers(reason=why, origin=records.origin(at))
                )
                for at, why in sorted(dead.items())
            ]
        return routed
