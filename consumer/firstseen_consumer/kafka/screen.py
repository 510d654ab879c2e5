"""Records to documents, once those that the output cannot take are set aside."""

from collections.abc import Sequence
from typing import NamedTuple

from firstseen.delivery import Origins
from firstseen.documents import TOMBSTONE, Unjudged
from firstseen_consumer import debezium
from firstseen_consumer.decode import Document
from firstseen_consumer.kafka import topics
from firstseen_consumer.kafka.client import Record, Refused
from firstseen_consumer.kafka.options import Source
from firstseen_consumer.kafka.read import Intake, offsets_after, source

_EMPTY = Unjudged("empty")

_WHY = {
    topics.TOO_LARGE: "it is larger than the topic's max.message.bytes",
    topics.NO_KEY: "it has no key, and the topic is compacted",
    topics.BAD_TIME: "its timestamp is outside the topic's message.timestamp.*.max.ms",
}


class Screened(NamedTuple):
    intake: Intake
    refusals: dict[int, str]  # by index, for the dead-letter topic
    obstacle: Refused | None  # to raise once the records, which came before it, are delivered


def origin(record: Record) -> str:
    return f"{source((record.topic, record.partition))}:{record.offset}"


def screen(intake: Intake, known: topics.Topics) -> Screened:
    """A record that can go nowhere ends the batch, so that the group's offset stops at it."""
    refusals = known.output.refusals(intake.records)
    if known.dead_letter or not refusals:
        return Screened(intake, refusals, None)
    at = min(refusals)
    obstacle = Refused(
        f"{known.output.name} cannot take the record at {origin(intake.records[at])}: "
        f"{_WHY[refusals[at]]}. Change that setting, or add --dead-letter TOPIC."
    )
    before = intake.records[:at]
    shortened = intake._replace(
        records=before, offsets=offsets_after(before), caught_up=[], backlog=False
    )
    return Screened(shortened, {}, obstacle)


def documents(records: list[Record], feed: Source, paths: Sequence[str]) -> list[Document]:
    """One for each record. `paths` are the fields that the keyspace reads."""
    values = [record.value for record in records if record.value is not None]
    found = feed.decoder(values)
    if feed.placeholder is not None:
        found = debezium.rows(found, paths, feed.placeholder)
    if len(values) == len(records):
        return found
    decoded = iter(found)
    return [
        next(decoded) if record.value is not None else _EMPTY if record.key is None else TOMBSTONE
        for record in records
    ]


def origins(records: list[Record]) -> Origins:
    partitions = [(record.topic, record.partition) for record in records]
    names = {partition: source(partition) for partition in set(partitions)}
    return Origins(
        list(map(names.__getitem__, partitions)),
        [record.offset for record in records],
        [record.key for record in records],
        [record.timestamp for record in records],
    )
