"""What delivery needs of a Kafka client. Each library implements it in a package of its own."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, Protocol

from firstseen.errors import Error
from firstseen_consumer.kafka.records import Headers, Offsets, Partition, Records

# Topic, value, key, headers, partition (None: by Java's hash of the key), timestamp (None: now).
Outgoing = tuple[str, bytes | None, bytes | None, Headers, int | None, int | None]
# "stable" is the end for a read_committed reader; "end" also counts open transactions.
Edge = Literal["first", "stable", "end"]


class Interrupted(Error):
    """Kafka failed in a way that new clients, starting from the committed offsets, may not."""


class Refused(Error):
    """Kafka said no, and would again."""


class Listener(Protocol):
    """Hears of rebalances, always during a poll. A rebalance takes every partition away."""

    def revoked(self) -> None:
        """The group waits until this returns. It may run on any thread."""

    def assigned(self, partitions: list[Partition], member: str, generation: object) -> Offsets:
        """Returns where to start. `generation` lets the broker refuse a commit once it is stale."""


class Admin(Protocol):
    def partition_counts(self, topics: Collection[str]) -> dict[str, int]:
        """Leaves out the topics that do not exist."""

    def topic_settings(self, topic: str) -> Mapping[str, str]:
        """Empty if we may not read them."""

    def offsets(self, partitions: Collection[Partition], edge: Edge) -> Offsets: ...

    def close(self) -> None: ...


class Consumer(Protocol):
    """Reads committed records only, never commits, and fails on an offset that is out of range."""

    def subscribe(self, topics: Sequence[str], listener: Listener) -> None: ...

    def assign(self, starts: Offsets) -> None:
        """Reads without joining the group."""

    def poll(self, limit: int, timeout: float) -> Records:
        """Returns as soon as it has records, but none read before a revocation that it reports."""

    def positions(self, partitions: Collection[Partition]) -> Offsets:
        """How far polls have got, counting transaction markers. May leave partitions out."""

    def committed(self, partitions: Collection[Partition]) -> Offsets:
        """Waits for transactions that would move them. Leaves out partitions that have none."""

    def close(self) -> None:
        """Leaves the group."""


class Producer(Protocol):
    """Making one ends whatever its transactional id had left open. After an error, close it."""

    def begin(self) -> None: ...

    def send(self, records: Sequence[Outgoing]) -> None: ...

    def flush(self) -> None:
        """Raises unless the broker has taken every record."""

    def commit(self, offsets: Offsets, generation: object) -> None: ...

    def close(self) -> None:
        """Aborts an open transaction if it can."""


def unreadable_header() -> Refused:
    return Refused(
        "an input record has a header name that is not UTF-8, which the client cannot read. "
        "Run with --batch-size 1 to stop right at it, then move the group's offset on by one."
    )
