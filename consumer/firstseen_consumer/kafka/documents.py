"""Records as documents and their origins."""

from collections.abc import Sequence

from firstseen.delivery import Origins
from firstseen.documents import TOMBSTONE, Unjudged
from firstseen_consumer import debezium
from firstseen_consumer.decode import Document
from firstseen_consumer.kafka.options import Feed
from firstseen_consumer.kafka.records import Records, source

_EMPTY = Unjudged("empty")


def documents_of(records: Records, feed: Feed, paths: Sequence[str]) -> list[Document]:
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


def origins_of(records: Records) -> Origins:
    names = {partition: source(partition) for partition in set(records.partitions)}
    sources = list(map(names.__getitem__, records.partitions))
    return Origins(sources, records.offsets, records.keys, records.timestamps)
