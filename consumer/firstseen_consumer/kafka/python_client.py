"""`client` on kafka-python, through its public interface only."""

import contextlib
import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from operator import attrgetter
from typing import Any, TypeVar

from kafka.admin import ConfigResource, MemberToRemove
from kafka.net.sasl.oauth import AbstractTokenProvider

import kafka
from firstseen.errors import Error, UsageError
from firstseen_consumer.kafka import client
from firstseen_consumer.kafka.bounded import bounded, briefly
from firstseen_consumer.kafka.client import Interrupted, Refused
from firstseen_consumer.kafka.connection import (
    FETCH_BYTES,
    HEARTBEAT_MS,
    SESSION_TIMEOUT_MS,
    TRANSACTION_TIMEOUT_MS,
    Connection,
    Secret,
)
from firstseen_consumer.kafka.records import Headers, Offsets, Partition, Records
from kafka import errors

log = logging.getLogger(__name__)

T = TypeVar("T")

_JOIN_POLL_SECONDS = 0.5
_PARTS = attrgetter("offset", "timestamp", "key", "value", "headers")
_KINDS = (kafka.KafkaConsumer, kafka.KafkaProducer, kafka.KafkaAdminClient)
_REFUSALS = (
    errors.AuthorizationError,
    errors.InconsistentGroupProtocolError,
    errors.InvalidGroupIdError,
    errors.InvalidRecordError,
    errors.InvalidSessionTimeoutError,
    errors.InvalidTimestampError,
    errors.MessageSizeTooLargeError,
    errors.RecordListTooLargeError,
    errors.SaslAuthenticationFailedError,
    errors.UnsupportedCompressionTypeError,
    errors.UnsupportedVersionError,
)


class _Complaints(logging.Handler):
    """The library logs each retry, and gives the cause of a failed connection only in its log."""

    cause: object = None

    def emit(self, record: logging.LogRecord) -> None:
        log.debug("%s", record.getMessage())
        for each in record.args or ():
            telling = isinstance(each, Exception) and not isinstance(each, errors.KafkaTimeoutError)
            if telling and not isinstance(self.cause, _REFUSALS):
                self.cause = each


_complaints = _Complaints()
logging.getLogger("kafka").addHandler(_complaints)
logging.getLogger("kafka").propagate = False
logging.getLogger("kafka").setLevel(logging.WARNING)  # Below this it logs records and logins.


@contextlib.contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except errors.KafkaConfigurationError as error:
        raise UsageError(f"check the --kafka settings: {error}") from error
    except Exception as error:  # In a bad state the library also raises built-in errors.
        if isinstance(error.__context__, UnicodeDecodeError):
            raise client.unreadable_header() from error
        refusal = next((e for e in (error, *error.args) if isinstance(e, _REFUSALS)), None)
        if refusal:
            raise Refused(f"Kafka refused: {refusal}") from error
        raise Interrupted(str(error) or repr(error)) from error


def _bounded(seconds: float, call: Callable[[], T]) -> T:
    with _translated():
        return bounded(seconds, call)


class _Token(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, secret: Secret) -> None:
        self._secret = secret

    def token(self) -> str:
        return self._secret.require()


def _typed(name: str, text: str) -> dict[str, Any]:
    """A setting in the library's spelling and type, for the kinds of client that know it."""
    key = name.replace(".", "_")
    defaults = {key: value for kind in _KINDS for key, value in kind.DEFAULT_CONFIG.items()}
    if key not in defaults:
        nearest = get_close_matches(key, defaults, n=1, cutoff=0)[0].replace("_", ".")
        raise UsageError(f"kafka-python has no setting {name}. Did you mean {nearest}?")
    try:
        if isinstance(defaults[key], bool):
            return {key: {"true": True, "false": False}[text.lower()]}
        if isinstance(defaults[key], int | float) or key.endswith("_bytes"):
            return {key: int(text)}
    except (KeyError, ValueError):
        raise UsageError(f"--kafka {name} takes a value like {defaults[key] or 0}") from None
    return {key: text}


def _connect(kind: Any, connection: Connection, **ours: Any) -> Any:
    settings = {
        "bootstrap_servers": connection.brokers.split(","),
        "bootstrap_timeout_ms": connection.timeout * 1000,
        "client_id": "firstseen",
        "allow_auto_create_topics": False,
        "metrics_enabled": False,
        "reconnect_backoff_max_ms": 1000,
        "security_protocol": connection.security_protocol,
        "ssl_cafile": connection.tls_ca,
        "ssl_certfile": connection.tls_cert,
        "ssl_keyfile": connection.tls_key,
        "ssl_password": connection.tls_key_password.read(),
        "sasl_mechanism": connection.sasl_mechanism,
        "sasl_plain_username": connection.sasl_username,
        "sasl_plain_password": connection.sasl_password.read(),
        "sasl_oauth_token_provider": _Token(connection.oauth_token),
        **ours,
    }
    for name, text in connection.settings.items():
        settings |= _typed(name, text)
    _complaints.cause = None
    with _translated():
        try:
            return kind(**{k: v for k, v in settings.items() if k in kind.DEFAULT_CONFIG})
        except errors.KafkaTimeoutError as error:
            cause = _complaints.cause
            raise (cause if isinstance(cause, Exception) else error) from None


class Admin:
    def __init__(self, connection: Connection) -> None:
        self._timeout = connection.timeout
        self._admin = _connect(kafka.KafkaAdminClient, connection)

    def partition_counts(self, topics: Collection[str]) -> dict[str, int]:
        found = _bounded(self._timeout, lambda: self._admin.describe_topics(list(topics)))
        return {topic["name"]: len(topic["partitions"]) for topic in found if topic["partitions"]}

    def topic_settings(self, topic: str) -> Mapping[str, str]:
        asked = [ConfigResource("topic", topic)]
        found = _bounded(self._timeout, lambda: self._admin.describe_configs(asked, False, "all"))
        return {name: entry["value"] for name, entry in found["topic"][topic].items()}

    def offsets(self, partitions: Collection[Partition], edge: client.Edge) -> Offsets:
        spec = kafka.OffsetSpec.EARLIEST if edge == "first" else kafka.OffsetSpec.LATEST
        asked = {kafka.TopicPartition(*partition): spec for partition in partitions}
        isolation = "read_committed" if edge == "stable" else "read_uncommitted"
        found = _bounded(
            self._timeout, lambda: self._admin.list_partition_offsets(asked, isolation)
        )
        return {partition: answer.offset for partition, answer in found.items()}

    def evict(self, group: str, member: str) -> None:
        asked = [MemberToRemove(member_id=member)]
        _bounded(self._timeout, lambda: self._admin.remove_group_members(group, asked))

    def close(self) -> None:
        briefly(self._admin.close)


class Consumer(kafka.ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, connection: Connection, group: str) -> None:
        self._timeout = connection.timeout
        self._joining = False
        self._joined: tuple[list[Partition], Any] | None = None
        self._consumer = _connect(
            kafka.KafkaConsumer,
            connection,
            group_id=group or None,
            enable_auto_commit=False,
            auto_offset_reset="none",
            isolation_level="read_committed",
            session_timeout_ms=SESSION_TIMEOUT_MS,
            heartbeat_interval_ms=HEARTBEAT_MS,
            fetch_max_wait_ms=100,
            fetch_max_bytes=FETCH_BYTES,
            max_partition_fetch_bytes=FETCH_BYTES,
            retry_backoff_ms=20,
        )

    def subscribe(self, topics: Sequence[str], listener: client.Listener) -> None:
        self._listener, self._joining = listener, True
        with _translated():
            self._consumer.subscribe(topics, listener=self)
        self._learn(topics)

    def _learn(self, topics: Collection[str]) -> None:
        """A refresh that is under way swallows the request for new topics' metadata.

        The group's leader would then assign none of their partitions, for five minutes.
        """
        known = self._consumer.partitions_for_topic
        if not _bounded(self._timeout, lambda: all(map(known, topics))):
            raise Interrupted("an input topic has no partitions")

    def on_partitions_revoked(self, revoked: object) -> None:
        self._joining = True
        self._listener.revoked()

    def on_partitions_assigned(self, assigned: Collection[Partition]) -> None:
        # This is the I/O thread, which cannot look up offsets. The library would carry on from a
        # kept partition's old position, although another member may have had it in between.
        self._consumer.pause(*assigned)
        self._seek(dict.fromkeys(assigned, 0))
        # Later, a lost heartbeat may blank the generation, and the broker accepts a blank one.
        self._joined = list(assigned), self._consumer.group_metadata()

    def _seek(self, offsets: Offsets) -> None:
        for partition, offset in offsets.items():
            self._consumer.seek(kafka.TopicPartition(*partition), offset)

    def assign(self, starts: Offsets) -> None:
        self._consumer.assign([kafka.TopicPartition(*partition) for partition in starts])
        self._seek(starts)
        self._learn({topic for topic, _ in starts})

    def poll(self, limit: int, timeout: float) -> Records:
        with _translated():
            fetched = self._consumer.poll(timeout * 1000, limit)
            if self._joining and not self._joined:
                # A join that ends between two polls is thrown away, so spend the time inside one.
                self._consumer.poll(_JOIN_POLL_SECONDS * 1000, limit)
            if self._joined:
                (partitions, generation), self._joined = self._joined, None
                self._seek(self._listener.assigned(partitions, generation.member_id, generation))
                self._consumer.resume(*partitions)
                self._joining = False
                return Records()
        records = Records()
        for partition, rows in fetched.items():
            columns = map(list, zip(*map(_PARTS, rows), strict=True))
            records.extend(Records([partition] * len(rows), *columns))
        return records

    def positions(self, partitions: Collection[Partition]) -> Offsets:
        with _translated():
            found = {p: self._consumer.position(kafka.TopicPartition(*p), 0) for p in partitions}
        return {partition: offset for partition, offset in found.items() if offset is not None}

    def committed(self, partitions: Collection[Partition]) -> Offsets:
        found = {}
        with _translated():
            for partition in partitions:
                asked = kafka.TopicPartition(*partition)
                found[partition] = self._consumer.committed(asked, timeout_ms=self._timeout * 1000)
        return {partition: offset for partition, offset in found.items() if offset is not None}

    def close(self) -> None:
        briefly(lambda: self._consumer.close(False, 2000))


class _Null(kafka.Serializer):  # type: ignore[misc]
    """`send` refuses a null key with a null value, but looks before it serialises."""

    def serialize(self, topic: str, headers: object, data: object) -> object:
        return None if data is self else data


class Producer:
    def __init__(
        self, connection: Connection, transactional_id: str, batch_bytes: int, record_bytes: int
    ) -> None:
        self._timeout = connection.timeout
        self._null = _Null()
        self._sent: list[Any] = []
        self._open = self._warned = False
        self._producer = _connect(
            kafka.KafkaProducer,
            connection,
            transactional_id=transactional_id,
            transaction_timeout_ms=TRANSACTION_TIMEOUT_MS,
            max_block_ms=connection.timeout * 1000,
            compression_type=connection.compression,
            batch_size=batch_bytes,
            max_request_size=record_bytes,
            linger_ms=1000,  # Every batch ends with a flush.
            retry_backoff_ms=5,
            value_serializer=self._null,
        )
        try:
            with _translated():
                self._producer.init_transactions()
        except Error:
            self.close()
            raise

    def begin(self) -> None:
        with _translated():
            self._producer.begin_transaction()
        self._open = True

    def _without_nulls(self, headers: Headers) -> Headers:
        if all(value is not None for _, value in headers):
            return headers
        if not self._warned:
            self._warned = True
            log.warning(
                "kafka-python cannot send a null header value, so it is sent empty. "
                "--client confluent-kafka keeps it."
            )
        return [(name, value or b"") for name, value in headers]

    def send(self, records: Sequence[client.Outgoing]) -> None:
        send, null = self._producer.send, self._null
        with _translated():
            self._sent += [
                send(
                    topic,
                    null if value is None else value,
                    key,
                    headers and self._without_nulls(headers),
                    partition,
                    timestamp,
                )
                for topic, value, key, headers, partition, timestamp in records
            ]

    def flush(self) -> None:
        # Neither `flush` nor the commit raises for a failed send: only its future tells.
        sent, self._sent = self._sent, []
        with _translated():
            self._producer.flush(self._timeout)
            failures = [future.exception for future in sent if not future.succeeded()]
            if failures:
                # The neighbours of a refused record fail too, with an error that says less.
                refusal = next((e for e in failures if isinstance(e, _REFUSALS)), failures[0])
                raise refusal or Interrupted("a send never ended")

    def commit(self, offsets: Offsets, generation: object) -> None:
        def commit() -> None:
            self._producer.send_offsets_to_transaction(
                {kafka.TopicPartition(*p): kafka.OffsetAndMetadata(o) for p, o in offsets.items()},
                generation,
            )
            self._producer.commit_transaction()

        _bounded(self._timeout, commit)
        self._open = False

    def close(self) -> None:
        def close() -> None:
            # It begins with a flush, and gives up on the I/O thread if that times out.
            while True:
                with contextlib.suppress(errors.KafkaError):
                    self._producer.close(1)
                    return

        if self._open:
            briefly(self._producer.abort_transaction)
        briefly(close)
