"""Where each record goes, given its verdict."""

import orjson

from firstseen.verdict import Verdict
from firstseen_consumer.kafka.client import Headers, Outgoing, Record
from firstseen_consumer.kafka.screen import origin
from firstseen_consumer.kafka.topics import Topic, Topics

_HEADER_CHARACTERS = 512  # An id is the user's text, of any length.


def _headers(record: Record, **values: object) -> Headers:
    return [
        (f"firstseen.{name}", str(value)[:_HEADER_CHARACTERS].encode(errors="backslashreplace"))
        for name, value in {**values, "origin": origin(record)}.items()
        if value is not None
    ]


def _explained(record: Record, verdict: Verdict) -> Headers:
    return _headers(
        record,
        novel="true" if verdict.novel else "false",
        rule=verdict.rule,
        parent=verdict.parent,
        nearest=verdict.nearest,
        similarity=verdict.similarity,
        distance=verdict.distance,
    )


class Router:
    def __init__(self, topics: Topics, shadow: bool) -> None:
        self._topics, self._shadow = topics, shadow

    def _partition(self, record: Record, topic: Topic) -> int | None:
        """Records without a key stay together, which keeps their order."""
        if record.key is None or self._topics.inputs[record.topic] == topic.partitions:
            return record.partition % topic.partitions
        return None

    def _aside(self, record: Record, topic: Topic, ours: Headers) -> Outgoing:
        """A copy for a side topic, changed as far as needed for the topic to take it."""
        key, value, headers = record.key, record.value, [*record.headers, *ours]
        if key is None and topic.compacted:
            key = origin(record).encode()
        if not topic.fits(key, value, headers):
            key, headers = origin(record).encode(), [*ours, ("firstseen.pointer", b"true")]
            value = orjson.dumps(
                {"topic": record.topic, "partition": record.partition, "offset": record.offset}
            )
        timestamp = record.timestamp if topic.takes_time(record.timestamp) else None
        return topic.name, value, key, headers, self._partition(record, topic), timestamp

    def _annotated(self, record: Record, verdict: Verdict) -> Headers:
        headers = [*record.headers, *_explained(record, verdict)]
        fits = self._topics.output.fits(record.key, record.value, headers)
        return headers if fits else record.headers

    def route(
        self, records: list[Record], verdicts: list[Verdict], dead: dict[int, str]
    ) -> list[Outgoing]:
        """`dead` has the reason for each record, by its index, that is a dead letter."""
        _, output, duplicates, dead_letter = self._topics
        routed: list[Outgoing] = []
        for at, (record, verdict) in enumerate(zip(records, verdicts, strict=True)):
            if at in dead:
                assert dead_letter
                routed.append(self._aside(record, dead_letter, _headers(record, reason=dead[at])))
                continue
            if verdict.novel or self._shadow:
                headers = self._annotated(record, verdict) if self._shadow else record.headers
                partition = self._partition(record, output)
                routed.append(
                    (output.name, record.value, record.key, headers, partition, record.timestamp)
                )
            if duplicates and not verdict.novel:
                routed.append(self._aside(record, duplicates, _explained(record, verdict)))
        return routed
