"""What all three clients share: the connection's settings, and confluent-kafka's errors as ours."""

import contextlib
import logging
import time
from collections.abc import Iterator
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicPartition

from firstseen.errors import UsageError
from firstseen_consumer.kafka.client import Interrupted, Refused
from firstseen_consumer.kafka.connection import Connection
from firstseen_consumer.kafka.records import Offsets

log = logging.getLogger(__name__)


_TOKEN_SECONDS = 60  # How often librdkafka asks for the token again.
REFUSALS = {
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


class Complaints:
    """librdkafka logs each retry, and gives the cause of a failed connection only on the side."""

    cause: KafkaError | None = None

    def log(self, level: int, message: str, *arguments: object) -> None:
        log.debug(message, *arguments)

    def error(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self.cause = error


def failure(error: KafkaError) -> Exception:
    if error.code() == KafkaError._INVALID_ARG:
        return UsageError(f"check the --kafka and --tls settings: {error.str()}")
    if error.name() in REFUSALS:
        return Refused(f"Kafka refused: {error.str()}")
    return Interrupted(error.str())


@contextlib.contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise failure(error.args[0]) from error
    except SystemError as error:
        # After a fatal error the library goes on to call callbacks, which Python reports as this.
        raise Interrupted(str(error.__cause__ or error)) from error


def connect(kind: Any, connection: Connection, ours: dict[str, Any]) -> Any:
    settings = {
        "bootstrap.servers": connection.brokers,
        "client.id": "firstseen",
        "allow.auto.create.topics": False,
        "enable.metrics.push": False,
        "reconnect.backoff.max.ms": 1000,
        "socket.nagle.disable": True,
        "logger": Complaints(),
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
    with translated():
        return kind({name: value for name, value in settings.items() if value is not None})


def positioned(offsets: Offsets) -> list[TopicPartition]:
    return [TopicPartition(*partition, offset) for partition, offset in offsets.items()]
