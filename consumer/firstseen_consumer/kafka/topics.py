"""The topics of a run as the brokers describe them, and what each will take."""

import contextlib
import math
import re
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from firstseen.errors import UsageError
from firstseen_consumer.kafka.client import Admin, Interrupted, Refused
from firstseen_consumer.kafka.connection import Connection
from firstseen_consumer.kafka.records import NO_TIMESTAMP, Headers, Partition, Records

TOO_LARGE, NO_KEY, BAD_TIME = "too-large", "no-key", "bad-timestamp"

_NAME = re.compile(r"[A-Za-z0-9._-]{1,249}")
_BATCH_HEADER = 61
_FRAMING = 128  # More than the batch header and every length in a record without headers.
_SENDING_MS = 60_000  # A timestamp must still be young enough when it reaches the broker.


def _sized(length: int) -> int:
    """The bytes of a zigzag varint that holds `length`."""
    return ((2 * length).bit_length() + 6) // 7 or 1


def wire_size(key: bytes | None, value: bytes | None, headers: Headers) -> int:
    """The size of an uncompressed batch of this one record, which is what a topic limits."""
    parts = [key, value, *(part for name, item in headers for part in (name.encode(), item))]
    lengths = [len(part or b"") for part in parts]
    body = 3 + _sized(len(headers)) + sum(lengths) + sum(map(_sized, lengths))
    return _BATCH_HEADER + _sized(body) + body


@dataclass(frozen=True)
class Topic:
    """One that we write to."""

    name: str
    partitions: int
    max_bytes: int
    compacted: bool
    max_age_ms: float
    max_lead_ms: float

    @classmethod
    def of(cls, name: str, partitions: int, settings: Mapping[str, str], codec: bool) -> "Topic":
        max_bytes = int(settings["max.message.bytes"])
        if codec or settings.get("compression.type") not in (None, "producer", "uncompressed"):
            max_bytes -= max_bytes // 200 + 64  # What does not compress grows a little.
        age = lead = math.inf
        if settings.get("message.timestamp.type") != "LogAppendTime":
            either = float(settings.get("message.timestamp.difference.max.ms", "inf"))
            age = min(either, float(settings.get("message.timestamp.before.max.ms", "inf")))
            lead = min(either, float(settings.get("message.timestamp.after.max.ms", "inf")))
            age -= min(_SENDING_MS, age / 2)
        return cls(name, partitions, max_bytes, "compact" in settings["cleanup.policy"], age, lead)

    def fits(self, key: bytes | None, value: bytes | None, headers: Headers) -> bool:
        at_most = _FRAMING + len(key or b"") + len(value or b"")
        for name, item in headers:
            at_most += 10 + 4 * len(name) + len(item or b"")
        return at_most <= self.max_bytes or wire_size(key, value, headers) <= self.max_bytes

    def takes_time(self, timestamp: int) -> bool:
        lead = timestamp - time.time() * 1000
        return timestamp == NO_TIMESTAMP or -self.max_age_ms <= lead <= self.max_lead_ms

    def refusals(self, records: Records) -> dict[int, str]:
        """The reason for each record, by its place, that the broker would refuse."""
        found = {}
        times = set(records.timestamps) - {NO_TIMESTAMP}
        if times and not (self.takes_time(min(times)) and self.takes_time(max(times))):
            taken = map(self.takes_time, records.timestamps)
            found = {at: BAD_TIME for at, ok in enumerate(taken) if not ok}
        if self.compacted:
            found |= {at: NO_KEY for at, key in enumerate(records.keys) if key is None}
        parts = records.keys, records.values
        longest = sum(max(map(len, filter(None, column)), default=0) for column in parts)
        if _FRAMING + longest > self.max_bytes or any(records.headers):
            fitting = map(self.fits, *parts, records.headers)
            found |= {at: TOO_LARGE for at, ok in enumerate(fitting) if not ok}
        return found


class Names(NamedTuple):
    inputs: list[str]
    output: str
    duplicates: str | None
    dead_letter: str | None

    def check(self) -> None:
        flags = dict.fromkeys(self.inputs, "--input")
        for flag, name in zip(("--output", "--duplicates", "--dead-letter"), self[1:], strict=True):
            if name in flags:
                raise UsageError(f"{flags[name]} and {flag} are both {name}: use two topics")
            if isinstance(name, str):
                flags[name] = flag


class Topics(NamedTuple):
    inputs: dict[str, int]  # partition counts
    output: Topic
    duplicates: Topic | None
    dead_letter: Topic | None

    @property
    def written(self) -> list[Topic]:
        return [topic for topic in (self.output, self.duplicates, self.dead_letter) if topic]


def partitions(counts: Mapping[str, int]) -> list[Partition]:
    return [(topic, number) for topic, count in counts.items() for number in range(count)]


def partition_counts(admin: Admin, names: Collection[str]) -> dict[str, int]:
    for name in names:
        if not _NAME.fullmatch(name):
            raise UsageError(f"{name!r} cannot name a topic: use letters, digits, '.', '_' and '-'")
    counts = admin.partition_counts(names)
    if missing := [name for name in names if name not in counts]:
        raise UsageError(
            f"no such topic: {', '.join(missing)}. Check the name and this user's rights, "
            "or create it: firstseen creates no topics."
        )
    return counts


def describe(admin: Admin, names: Names, codec: bool) -> Topics:
    counts = partition_counts(admin, [*names.inputs, *filter(None, names[1:])])

    def written(name: str) -> Topic:
        settings = admin.topic_settings(name)
        if not settings:
            raise Refused(
                f"cannot read the settings of {name}, which say what records it takes. "
                "Grant this user DescribeConfigs on it."
            )
        return Topic.of(name, counts[name], settings, codec)

    return Topics(
        {name: counts[name] for name in names.inputs},
        written(names.output),
        written(names.duplicates) if names.duplicates else None,
        written(names.dead_letter) if names.dead_letter else None,
    )


@contextlib.contextmanager
def first_contact(connection: Connection) -> Iterator[Admin]:
    """An Admin for the start of a command, when a broker that is away is more likely a typo."""
    try:
        with contextlib.closing(connection.library().Admin(connection)) as admin:
            yield admin
    except Interrupted as error:
        # A broker may answer a wrong password by hanging up.
        login = "the user and password or token" if connection.sasl_mechanism else "--sasl options"
        raise Refused(
            f"cannot reach Kafka at {connection.brokers} over {connection.security_protocol}: "
            f"{error}. Check --brokers, --tls options and {login}."
        ) from error
