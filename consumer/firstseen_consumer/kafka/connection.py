"""How to reach the brokers: the client library, TLS and SASL, and settings passed through."""

import importlib
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, cast

from firstseen.errors import UsageError
from firstseen_consumer import logs
from firstseen_consumer.kafka.client import Admin, Consumer, Producer

# A killed worker holds its partitions for the first, and holds up readers for the second.
SESSION_TIMEOUT_MS = 10_000
TRANSACTION_TIMEOUT_MS = 15_000
HEARTBEAT_MS = 500
FETCH_BYTES = 4 << 20

# Names are those of both libraries, with dots for underscores.
_REFUSED = {
    "offsets must move only with the output": r"(enable\.)?auto\.(commit|offset\.store).*",
    "input could be skipped in silence": r"auto\.offset\.reset|enable\.partition\.eof",
    "aborted or damaged input would be published": r"isolation\.level|check\.crcs",
    "output could be lost or repeated": r"(request\.required\.)?acks|enable\.idempotence"
    r"|(message\.send\.max\.)?retries|transactional\.id|delivery\.report\.only\.error",
    "records must leave as they came": r"(key|value)\.(de)?serializer|partitioner",
    "a stale worker could commit": r"group\.(instance\.id|protocol.*|remote\.assignor)"
    r"|partition\.assignment\.strategy",
    "it follows the topic's max.message.bytes": r"batch\.size|max\.request\.size"
    r"|message\.max\.bytes",
    "a mistyped topic would be created": r"allow\.auto\.create\.topics",
    "--group sets it": r"group\.id",
    "--brokers sets it": r"bootstrap\.servers|metadata\.broker\.list",
    "--security-protocol sets it": r"security\.protocol",
    "--compression sets it": r"compression\.(type|codec)",
}
_SECRET_SETTING = re.compile(r"password|secret|passphrase|jaas|key\.pem")


class Client(Protocol):
    """A package that implements `client`."""

    Admin: Callable[["Connection"], Admin]
    Consumer: Callable[["Connection", str], Consumer]  # with a group
    Producer: Callable[["Connection", str, int, int], Producer]  # with an id and two sizes


@dataclass(frozen=True)
class Secret:
    """Comes from a file or a variable, never from a flag, which other users could read."""

    name: str
    file: str | None = None

    @property
    def variable(self) -> str:
        return "FIRSTSEEN_" + self.name.upper().replace("-", "_")

    def read(self) -> str | None:
        """Reads anew each time, so that a rotated secret is picked up."""
        value = (
            Path(self.file).read_text().rstrip("\r\n") if self.file else os.getenv(self.variable)
        )
        logs.hide(value)
        return value or None

    def require(self) -> str:
        if value := self.read():
            return value
        raise UsageError(f"a secret is missing: set {self.variable} or --{self.name}-file")


@dataclass(frozen=True)
class Connection:
    brokers: str
    client: str = "kafka-python"
    timeout: float = 15.0
    security_protocol: str = "PLAINTEXT"
    tls_ca: str | None = None
    tls_cert: str | None = None
    tls_key: str | None = None
    tls_key_password: Secret = field(default=Secret("tls-key-password"))
    sasl_mechanism: str | None = None
    sasl_username: str | None = None
    sasl_password: Secret = field(default=Secret("sasl-password"))
    oauth_token: Secret = field(default=Secret("oauth-token"))
    compression: str | None = None
    settings: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def uses_password(self) -> bool:
        return (self.sasl_mechanism or "").startswith(("PLAIN", "SCRAM"))

    @property
    def uses_token(self) -> bool:
        """confluent-kafka can instead fetch tokens itself, given a method."""
        fetched = "sasl.oauthbearer.method" in self.settings
        return self.sasl_mechanism == "OAUTHBEARER" and not fetched

    def library(self) -> Client:
        module = "python_client" if self.client == "kafka-python" else "confluent_client"
        try:
            return cast(Client, importlib.import_module(f"{__package__}.{module}"))
        except ModuleNotFoundError as error:
            raise UsageError(
                f"{error.name} is not installed: pip install 'firstseen[confluent]'"
            ) from None


def passed_through(pairs: Iterable[str]) -> dict[str, str]:
    """The user's `name=value` settings, unless one would break a promise."""
    settings = {}
    for pair in pairs:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise UsageError("write each --kafka setting as name=value")
        name = name.lower().replace("_", ".")
        for reason, names in _REFUSED.items():
            # librdkafka also takes a topic's settings under this prefix.
            if re.fullmatch(names, name.removeprefix("topic.")):
                raise UsageError(f"--kafka {name} is refused: {reason}. Remove the setting.")
        if _SECRET_SETTING.search(name):
            logs.hide(value)
        settings[name] = value
    return settings
