"""`client.Producer` on confluent-kafka."""

from collections.abc import Sequence

import confluent_kafka
from confluent_kafka import KafkaError

from firstseen_consumer.kafka import client
from firstseen_consumer.kafka.bounded import bounded, briefly
from firstseen_consumer.kafka.client import Interrupted
from firstseen_consumer.kafka.confluent_client.library import (
    REFUSALS,
    connect,
    failure,
    positioned,
    translated,
)
from firstseen_consumer.kafka.connection import TRANSACTION_TIMEOUT_MS, Connection
from firstseen_consumer.kafka.records import Offsets


class Producer:
    def __init__(
        self, connection: Connection, transactional_id: str, batch_bytes: int, record_bytes: int
    ) -> None:
        self._timeout = connection.timeout
        self._open = False
        failures: list[KafkaError] = []
        self._failures = failures
        self._producer = connect(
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
        with translated():
            bounded(self._timeout, lambda: self._producer.init_transactions(self._timeout))

    def begin(self) -> None:
        with translated():
            self._producer.begin_transaction()
        self._open = True

    def send(self, records: Sequence[client.Outgoing]) -> None:
        produce = self._producer.produce
        try:
            with translated():
                for topic, value, key, headers, partition, timestamp in records:
                    where = -1 if partition is None else partition
                    produce(topic, value, key, where, None, None, timestamp or 0, headers or None)
        except Interrupted:
            self._producer.poll(0)
            self._raise_failure()  # An earlier record's refusal is the likely cause.
            raise

    def _raise_failure(self) -> None:
        if self._failures:
            refusals = (error for error in self._failures if error.name() in REFUSALS)
            raise failure(next(refusals, self._failures[0]))

    def flush(self) -> None:
        with translated():
            waiting = self._producer.flush(self._timeout)
        self._raise_failure()
        if waiting:
            raise Interrupted(f"no answer in {self._timeout:g} s")

    def commit(self, offsets: Offsets, generation: object) -> None:
        producer, timeout = self._producer, self._timeout

        def commit() -> None:
            producer.send_offsets_to_transaction(positioned(offsets), generation, timeout)
            producer.commit_transaction(timeout)

        with translated():
            bounded(timeout, commit)  # After a cut connection, the first may never return.
        self._open = False

    def close(self) -> None:
        if self._open:
            briefly(lambda: self._producer.abort_transaction(self._timeout))
        self._producer = None  # The library closes it with its last reference.
