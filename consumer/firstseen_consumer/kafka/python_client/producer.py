"""`client.Producer` on kafka-python."""

import contextlib
import logging
from collections.abc import Sequence
from typing import Any

import kafka
from firstseen.errors import Error
from firstseen_consumer.kafka import client
from firstseen_consumer.kafka.bounded import briefly
from firstseen_consumer.kafka.client import Interrupted
from firstseen_consumer.kafka.connection import TRANSACTION_TIMEOUT_MS, Connection
from firstseen_consumer.kafka.python_client.library import REFUSALS, connect, translated, within
from firstseen_consumer.kafka.records import Headers, Offsets
from kafka import errors

log = logging.getLogger(__name__)


class _Null(kafka.Serializer):  # type: ignore[misc]
    """`send` refuses a null key with a null value, but looks before it serialises."""

    def serialize(self, topic: str, headers: object, data: object) -> object:
        return None if data is self else data


class _KafkaProducer(kafka.KafkaProducer):  # type: ignore[misc]
    def __str__(self) -> str:
        return "producer"  # `send` formats this for every record, even with debug logging off.


class Producer:
    def __init__(
        self, connection: Connection, transactional_id: str, batch_bytes: int, record_bytes: int
    ) -> None:
        self._timeout = connection.timeout
        self._null = _Null()
        self._sent: list[Any] = []
        self._open = self._warned = False
        self._producer = connect(
            _KafkaProducer,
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
            with translated():
                self._producer.init_transactions()
        except Error:
            self.close()
            raise

    def begin(self) -> None:
        with translated():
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
        with translated():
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
        with translated():
            self._producer.flush(self._timeout)
            failures = [future.exception for future in sent if not future.succeeded()]
            if failures:
                # The neighbours of a refused record fail too, with an error that says less.
                refusal = next((e for e in failures if isinstance(e, REFUSALS)), failures[0])
                raise refusal or Interrupted("a send never ended")

    def commit(self, offsets: Offsets, generation: object) -> None:
        def commit() -> None:
            self._producer.send_offsets_to_transaction(
                {kafka.TopicPartition(*p): kafka.OffsetAndMetadata(o) for p, o in offsets.items()},
                generation,
            )
            self._producer.commit_transaction()

        within(self._timeout, commit)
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
