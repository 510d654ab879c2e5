"""What all three clients share: the connection's settings, and kafka-python's errors as ours."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from typing import Any, TypeVar

from kafka.net.sasl.oauth import AbstractTokenProvider

import kafka
from firstseen.errors import Error, UsageError
from firstseen_consumer.kafka import client
from firstseen_consumer.kafka.bounded import bounded
from firstseen_consumer.kafka.client import Interrupted, Refused
from firstseen_consumer.kafka.connection import Connection, Secret
from kafka import errors

log = logging.getLogger(__name__)

T = TypeVar("T")

_KINDS = (kafka.KafkaConsumer, kafka.KafkaProducer, kafka.KafkaAdminClient)
REFUSALS = (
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
            if telling and not isinstance(self.cause, REFUSALS):
                self.cause = each


_complaints = _Complaints()
logging.getLogger("kafka").addHandler(_complaints)
logging.getLogger("kafka").propagate = False
logging.getLogger("kafka").setLevel(logging.WARNING)  # Below this it logs records and logins.


@contextlib.contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except errors.KafkaConfigurationError as error:
        raise UsageError(f"check the --kafka settings: {error}") from error
    except Exception as error:  # In a bad state the library also raises built-in errors.
        if isinstance(error.__context__, UnicodeDecodeError):
            raise client.unreadable_header() from error
        refusal = next((e for e in (error, *error.args) if isinstance(e, REFUSALS)), None)
        if refusal:
            raise Refused(f"Kafka refused: {refusal}") from error
        raise Interrupted(str(error) or repr(error)) from error


def within(seconds: float, call: Callable[[], T]) -> T:
    with translated():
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


def connect(kind: Any, connection: Connection, **ours: Any) -> Any:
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
    with translated():
        try:
            return kind(**{k: v for k, v in settings.items() if k in kind.DEFAULT_CONFIG})
        except errors.KafkaTimeoutError as error:
            cause = _complaints.cause
            raise (cause if isinstance(cause, Exception) else error) from None
