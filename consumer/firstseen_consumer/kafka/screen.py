"""Records to documents, once those that the output cannot take are set aside."""

from collections.abc import Sequence
from typing import NamedTuple

from firstseen.delivery import Origins
from firstseen.documents import TOMBSTONE, Unjudged
from firstseen_consumer import debezium
from firstseen_consumer.decode import Document
from firstseen_consumer.kafka import topics
from firstseen_consumer.kafka.client import Refused
from firstseen_consumer.kafka.options import Source
from firstseen_consumer.kafka.read import Intake
from firstseen_consumer.kafka.records import Records, source

_EMPTY = Unjudged("empty")

_WHY = {
    topics.TOO_LARGE: "it is larger than the topic's max.message.bytes",
    topics.NO_KEY: "it has no key, and the topic is compacted",
    topics.BAD_TIME: "its timestamp is outside the topic's message.timestamp.*.max.ms",
}


class Screened(NamedTuple):
    intake: Intake
    refusals: dict[int, str]  # by place, for the dead-letter topic
    obstacle: Refused | None  # to raise once the records, which came before it, are delivered


def screen(intake: Intake, known: topics.Topics) -> Screened:
    """A record that can go nowhere ends the batch, so that the group's offset stops at it."""
    refusals = known.output.refusals(intake.records)
    if known.dead_letter or not refusals:
        return Screened(intake, refusals, None)
    at = min(refusals)
    obstacle = Refused(
        f"{known.output.name} cannot take the record at {intake.records.origin(at)}: "
        f"{_WHY[refusals[at]]}. Change that setting, or add --dead-letter TOPIC."
    )
    before = intake.records.only(range(at))
    shortened = intake._replace(
        records=before, offsets=before.offsets_after(), caught_up=[], backlog=False
    )
    return Screened(shortened, {}, obstacle)


def documents(records: Records, feed: Source, paths: Sequence[str]) -> list[Document]:
    """One for each record. `paths` are the fields that the keyspace reads."""
    found = feed.decoder([value for value in records.values if value is not None])
    if feed.placeholder is not None:
        found = debezium.rows(found, paths, feed.placeholder)
    if len(found) == len(records):
        return found
    decoded = iter(found)
    return [
        next(decoded) if value is not None else _EMPTY if key is None else TOMBSTONE
        for key, value in zip(records.keys, records.values, strict=True)
    ]


def origins(records: Records) -> Origins:
    names = {partition: source(partition) for partition in set(records.partitions)}
    sources = list(map(names.__getitem__, records.partitions))
    return Origins(sources, records.offsets, records.keys, records.timestamps)
