"""The newest records of some topics, read without a group, so that no offset moves."""

import contextlib
import time
from collections.abc import Sequence

from firstseen.delivery import Origins
from firstseen_consumer.decode import Document
from firstseen_consumer.kafka import topics
from firstseen_consumer.kafka.client import Consumer, Interrupted
from firstseen_consumer.kafka.documents import documents_of, origins_of
from firstseen_consumer.kafka.options import Feed
from firstseen_consumer.kafka.records import Offsets, Records


def _shares(sizes: Offsets, count: int) -> Offsets:
    """Equal shares of `count`, with what the small partitions cannot fill going to the others."""
    shares: Offsets = {}
    for partition in sorted(sizes, key=sizes.__getitem__):
        shares[partition] = min(sizes[partition], count // (len(sizes) - len(shares)))
        count -= shares[partition]
    return shares


def _read(consumer: Consumer, starts: Offsets, ends: Offsets, timeout: float) -> Records:
    records = Records()
    consumer.assign(starts)
    positions, heard = dict(starts), time.monotonic()
    while behind := [partition for partition in starts if positions[partition] < ends[partition]]:
        if polled := consumer.poll(2000, 0.1):
            limits = map(ends.__getitem__, polled.partitions)
            records.extend(
                polled.only(at for at, end in enumerate(limits) if polled.offsets[at] < end)
            )
            positions |= polled.offsets_after()
            heard = time.monotonic()
        elif time.monotonic() - heard > timeout:
            raise Interrupted(f"no answer in {timeout:g} s")
        else:
            positions |= consumer.positions(behind)
    return records


def sample(feed: Feed, count: int, paths: Sequence[str] = ()) -> tuple[list[Document], Origins]:
    """At most `count` documents, oldest first. `paths` are the fields that will be read."""
    connection = feed.connection
    with topics.first_contact(connection) as admin:
        partitions = topics.partitions(topics.partition_counts(admin, feed.topics))
        first, ends = admin.offsets(partitions, "first"), admin.offsets(partitions, "stable")
        shares = _shares({p: max(0, ends[p] - first[p]) for p in partitions}, count)
        starts = {p: ends[p] - share for p, share in shares.items() if share}
        with contextlib.closing(connection.library().Consumer(connection, "")) as consumer:
            records = _read(consumer, starts, ends, connection.timeout) if starts else Records()
    # Time merges the partitions, but never reorders one.
    latest: Offsets = {}

    def merged(at: int) -> int:
        partition = records.partitions[at]
        latest[partition] = max(latest.get(partition, 0), records.timestamps[at])
        return latest[partition]

    records = records.only(sorted(range(len(records)), key=merged))
    return documents_of(records, feed, paths), origins_of(records)
