"""`client` on confluent-kafka."""

import contextlib
import itertools
import logging
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import confluent_kafka.admin
from confluent_kafka import IsolationLevel, KafkaError, KafkaException, TopicPartition

from firstseen.errors import UsageError
from firstseen_consumer.kafka import client
from firstseen_consumer.kafka.bounded import bounded, briefly
from firstseen_consumer.kafka.client import Interrupted, Refused
from firstseen_consumer.kafka.connection import (
    FETCH_BYTES,
    HEARTBEAT_MS,
    SESSION_TIMEOUT_MS,
    TRANSACTION_TIMEOUT_MS,
    Connection,
)
from firstseen_consumer.kafka.records import Headers, Offsets, Partition, Records

log = logging.getLogger(__name__)

# Their types are incomplete.
admin: Any = confluent_kafka.admin
_Message: Any = confluent_kafka.Message

_TOKEN_SECONDS = 60  # How often librdkafka asks for the token again.
_NO_HEADERS: Headers = []
_REFUSALS = {
    "_AUTHENTICATION",
    "CLUSTER_AUTHORIZATION_FAILED",
    "GROUP_AUTHORIZATION_FAILED",
    "INCONSISTENT_GROUP_PROTOCOL",
    "INVALID_GROUP_ID",
    "INVALID_RECORD",
    "INVALID_SESSION_TIMEOUT",
    "INVALID_TIMESTAMP",
    "INVALID_TRANSACTION_TIMEOUT",
    "MSG_SIZE_TOO_LARGE",
    "RECORD_LIST_TOO_LARGE",
    "TOPIC_AUTHORIZATION_FAILED",
    "TRANSACTIONAL_ID_AUTHORIZATION_FAILED",
    "UNSUPPORTED_COMPRESSION_TYPE",
}


class _Complaints:
    """librdkafka logs each retry, and gives the cause of a failed connection only on the side."""

    cause: KafkaError | None = None

    def log(self, level: int, message: str, *arguments: object) -> None:
        log.debug(message, *arguments)

    def error(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self.cause = error


def _failure(error: KafkaError) -> Exception:
    if error.code() == KafkaError._INVALID_ARG:
        return UsageError(f"check the --kafka and --tls settings: {error.str()}")
    if error.name() in _REFUSALS:
        return Refused(f"Kafka refused: {error.str()}")
    return Interrupted(error.str())


@contextlib.contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise _failure(error.args[0]) from error
    except SystemError as error:
        # After a fatal error the library goes on to call callbacks, which Python reports as this.
        raise Interrupted(str(error.__cause__ or error)) from error


def _connect(kind: Any, connection: Connection, ours: dict[str, Any]) -> Any:
    settings = {
        "bootstrap.servers": connection.brokers,
        "client.id": "firstseen",
        "allow.auto.create.topics": False,
        "enable.metrics.push": False,
        "reconnect.backoff.max.ms": 1000,
        "socket.nagle.disable": True,
        "logger": _Complaints(),
        "security.protocol": connection.security_protocol,
        "ssl.ca.location": connection.tls_ca,
        "ssl.certificate.location": connection.tls_cert,
        "ssl.key.location": connection.tls_key,
        "ssl.key.password": connection.tls_key_password.read(),
        "sasl.mechanism": connection.sasl_mechanism,
        "sasl.username": connection.sasl_username,
        "sasl.password": connection.sasl_password.read(),
        **ours,
    }
    if connection.uses_token:
        token = connection.oauth_token
        settings["oauth_cb"] = lambda _: (token.require(), time.time() + _TOKEN_SECONDS)
    settings |= connection.settings
    with _translated():
        return kind({name: value for name, value in settings.items() if value is not None})


def _partitions(offsets: Offsets) -> list[TopicPartition]:
    return [TopicPartition(*partition, offset) for partition, offset in offsets.items()]


def _offsets(found: list[TopicPartition]) -> Offsets:
    for each in found:
        if each.error:
            raise _failure(each.error)
    return {(each.topic, each.partition): each.offset for each in found if each.offset >= 0}


class Admin:
    def __init__(self, connection: Connection) -> None:
        self._timeout = connection.timeout
        self._complaints = _Complaints()
        self._admin = _connect(admin.AdminClient, connection, {"error_cb": self._complaints.error})

    def partition_counts(self, topics: Collection[str]) -> dict[str, int]:
        try:
            found = [self._admin.list_topics(t, self._timeout).topics[t] for t in topics]
        except KafkaException as error:
            self._admin.poll(0)
            raise _failure(self._complaints.cause or error.args[0]) from error
        return {topic.topic: len(topic.partitions) for topic in found if topic.partitions}

    def _answer(self, future: Any) -> Any:
        try:
            return future.result(2 * self._timeout)
        except TimeoutError:
            raise Interrupted("a request was never answered") from None

    def topic_settings(self, topic: str) -> Mapping[str, str]:
        asked = admin.ConfigResource(admin.ResourceType.TOPIC, topic)
        with contextlib.suppress(Refused), _translated():
            found = self._admin.describe_configs([asked], request_timeout=self._timeout)
            return {name: entry.value for name, entry in self._answer(found[asked]).items()}
        return {}

    def offsets(self, partitions: Collection[Partition], edge: client.Edge) -> Offsets:
        self._admin.poll(0)  # Or its log and error events would pile up.
        spec = admin.OffsetSpec.earliest() if edge == "first" else admin.OffsetSpec.latest()
        isolation = IsolationLevel["READ_COMMITTED" if edge == "stable" else "READ_UNCOMMITTED"]
        with _translated():
            found = self._admin.list_offsets(
                {TopicPartition(*partition): spec for partition in partitions},
                isolation_level=isolation,
                request_timeout=self._timeout,
            )
            return {(p.topic, p.partition): self._answer(each).offset for p, each in found.items()}

    def close(self) -> None:
        self._admin = None  # The library closes it with its last reference.


class Consumer:
    def __init__(self, connection: Connection, group: str) -> None:
        self._timeout = connection.timeout
        self._ends: Offsets = {}
        self._starts: list[TopicPartition] = []
        self._revoked = self._closing = False
        self._consumer = _connect(
            confluent_kafka.Consumer,
            connection,
            {
                "group.id": group or "firstseen",  # Required, even to read without joining.
                "group.protocol": "classic",
                "enable.auto.commit": False,
                "auto.offset.reset": "error",
                "isolation.level": "read_committed",
                "check.crcs": True,
                "enable.partition.eof": True,
                "session.timeout.ms": SESSION_TIMEOUT_MS,
                "heartbeat.interval.ms": HEARTBEAT_MS,
                "fetch.wait.max.ms": 100,
                "fetch.max.bytes": FETCH_BYTES,
                "max.partition.fetch.bytes": FETCH_BYTES,
                "queued.max.messages.kbytes": 4 * FETCH_BYTES // 1000,
                "fetch.queue.backoff.ms": 10,
                "receive.message.max.bytes": 100 << 20,
            },
        )

    def subscribe(self, topics: Sequence[str], listener: client.Listener) -> None:
        def revoked(*_: object) -> None:
            if not self._closing:
                listener.revoked()
                self._revoked, self._starts = True, []

        def assigned(consumer: Any, given: list[TopicPartition]) -> None:
            if self._closing:
                return
            # A lost heartbeat blanks both, and the broker accepts a blank generation.
            generation, member = consumer.consumer_group_metadata(), consumer.memberid()
            if not member:
                raise Interrupted("dropped from the group while joining it")
            self._ends = {}
            partitions = [(each.topic, each.partition) for each in given]
            self._starts = _partitions(listener.assigned(partitions, member, generation))
            consumer.assign(self._starts)

        with _translated():
            self._consumer.subscribe(list(topics), assigned, revoked, revoked)

    def assign(self, starts: Offsets) -> None:
        with _translated():
            self._consumer.assign(_partitions(starts))

    def poll(self, limit: int, timeout: float) -> Records:
        self._revoked = False
        with _translated():
            # Given a timeout, `consume` waits for as many as it was asked for.
            messages = self._consumer.consume(limit, 0) or self._consumer.consume(1, timeout)
            if self._revoked and messages:
                # One call can span a whole rebalance, and mix the records of two assignments.
                for start in self._starts:
                    self._consumer.seek(start)
                return Records()
        if any(map(_Message.error, messages)):
            for event in filter(_Message.error, messages):
                if event.error().code() != KafkaError._PARTITION_EOF:
                    raise _failure(event.error())
                self._ends[event.topic(), event.partition()] = event.offset()
            messages = list(itertools.filterfalse(_Message.error, messages))
        try:
            headers = [each or _NO_HEADERS for each in map(_Message.headers, messages)]
        except (UnicodeDecodeError, SystemError) as error:
            raise client.unreadable_header() from error
        return Records(
            list(
                zip(map(_Message.topic, messages), map(_Message.partition, messages), strict=True)
            ),
            list(map(_Message.offset, messages)),
            [stamp for _, stamp in map(_Message.timestamp, messages)],
            list(map(_Message.key, messages)),
            list(map(_Message.value, messages)),
            headers,
        )

    def positions(self, partitions: Collection[Partition]) -> Offsets:
        return {p: self._ends[p] for p in partitions if p in self._ends}

    def committed(self, partitions: Collection[Partition]) -> Offsets:
        with _translated():
            asked = [TopicPartition(*partition) for partition in partitions]
            return _offsets(self._consumer.committed(asked, self._timeout))

    def close(self) -> None:
        self._closing = True
        briefly(self._consumer.close)


class Producer:
    def __init__(
        self, connection: Connection, transactional_id: str, batch_bytes: int, record_bytes: int
    ) -> None:
        self._timeout = connection.timeout
        self._open = False
        failures: list[KafkaError] = []
        self._failures = failures
        self._producer = _connect(
            confluent_kafka.Producer,
            connection,
            {
                "transactional.id": transactional_id,
                "transaction.timeout.ms": TRANSACTION_TIMEOUT_MS,
                "partitioner": "murmur2",
                "compression.type": connection.compression,
                "batch.size": batch_bytes,
                "message.max.bytes": record_bytes,
                "queue.buffering.max.messages": 0,
                "linger.ms": 100,  # Every batch ends with a flush.
                "retry.backoff.ms": 5,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: failures.append(error),
            },
        )
        with _translated():
            bounded(self._timeout, lambda: self._producer.init_transactions(self._timeout))

    def begin(self) -> None:
        with _translated():
            self._producer.begin_transaction()
        self._open = True

    def send(self, records: Sequence[client.Outgoing]) -> None:
        produce = self._producer.produce
        try:
            with _translated():
                for topic, value, key, headers, partition, timestamp in records:
                    where = -1 if partition is None else partition
                    produce(topic, value, key, where, None, None, timestamp or 0, headers or None)
        except Interrupted:
            self._producer.poll(0)
            self._raise_failure()  # An earlier record's refusal is the likely cause.
            raise

    def _raise_failure(self) -> None:
        if self._failures:
            refusals = (error for error in self._failures if error.name() in _REFUSALS)
            raise _failure(next(refusals, self._failures[0]))

    def flush(self) -> None:
        with _translated():
            waiting = self._producer.flush(self._timeout)
        self._raise_failure()
        if waiting:
            raise Interrupted(f"no answer in {self._timeout:g} s")

    def commit(self, offsets: Offsets, generation: object) -> None:
        producer, timeout = self._producer, self._timeout

        def commit() -> None:
            producer.send_offsets_to_transaction(_partitions(offsets), generation, timeout)
            producer.commit_transaction(timeout)

        with _translated():
            bounded(timeout, commit)  # After a cut connection, the first may never return.
        self._open = False

    def close(self) -> None:
        if self._open:
            briefly(lambda: self._producer.abort_transaction(self._timeout))
        self._producer = None  # The library closes it with its last reference.
