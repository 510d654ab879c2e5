"""The documents that a report judges."""

from typing import NamedTuple

from firstseen.delivery import Origins
from firstseen.keyspace import Keyspace
from firstseen_consumer.decode import Document
from firstseen_consumer.files import formats
from firstseen_consumer.files.runner import columns
from firstseen_consumer.files.source import Source
from firstseen_consumer.kafka import options as kafka

# A sample is held in memory, so long documents end it before its count does.
_MAX_BYTES = 256 << 20


class Sample(NamedTuple):
    documents: list[Document]
    origins: Origins
    part: str | None  # "first" or "newest", if some of the input was left unread


def of_files(sources: list[Source], format: str | None, seen: Keyspace, limit: int) -> Sample:
    documents: list[Document] = []
    names: list[str] = []
    positions: list[int] = []
    size = 0
    for batch in formats.read(sources, format, columns(seen)):
        room = limit - len(documents) if size < _MAX_BYTES else 0
        documents += batch.documents[:room]
        positions += batch.positions[:room]
        names += [batch.form.source.name] * (len(positions) - len(names))
        size += sum(map(len, batch.records))
        if len(batch.documents) > room:
            return Sample(documents, Origins(names, positions), "first")
    return Sample(documents, Origins(names, positions), None)


def of_topics(topics: kafka.Feed, seen: Keyspace, limit: int) -> Sample:
    from firstseen_consumer.kafka.sample import sample

    return Sample(*sample(topics, limit, seen.reads), "newest")
