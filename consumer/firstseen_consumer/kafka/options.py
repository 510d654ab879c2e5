"""The options that say where records come from, shared by `consume` and `report`."""

import functools
import re
from typing import Any, NamedTuple

import click

from firstseen.errors import UsageError
from firstseen_consumer import debezium, decode
from firstseen_consumer.kafka.connection import Connection, Secret, passed_through
from firstseen_consumer.options import Callback, decorated, one_of

_FILE = click.Path(exists=True, dir_okay=False)
_ADDRESS = re.compile(r"([\w.-]+|\[[\w:.]+\])(:\d{1,5})?")


class Feed(NamedTuple):
    connection: Connection
    topics: list[str]
    decoder: decode.Decoder
    placeholder: str | None  # set if the values are Debezium's

    @property
    def defaults(self) -> dict[str, Any]:
        """Keyspace settings that hold unless the user gives them."""
        return {} if self.placeholder is None else {"identity": "key"}


# fmt: off
_OPTIONS = [
    click.option("--brokers", metavar="HOST:PORT", help="One or more, separated by commas."),
    click.option("--input", "topics", metavar="TOPIC", multiple=True,
                 help="A topic to read; repeat, or use commas, for more."),
    click.option("--debezium", is_flag=True,
                 help="Values are change events: compare `after`, and pass each change to a key."),
    click.option("--debezium-placeholder", metavar="TEXT", default=debezium.PLACEHOLDER,
                 help="The connector's unavailable.value.placeholder, if you changed it."),
    click.option("--registry", metavar="URL", help="The schema registry, for Avro and Protobuf."),
    click.option("--registry-auth-file", type=_FILE,
                 help="Holds user:password. Or set FIRSTSEEN_REGISTRY_AUTH."),
    click.option("--registry-ca", type=_FILE, help="The registry's certificate authority."),
    click.option("--client", type=one_of("kafka-python", "confluent-kafka"),
                 default="kafka-python", help="confluent-kafka is faster, and an extra."),
    click.option("--security-protocol", metavar="NAME",
                 type=one_of("PLAINTEXT", "SSL", "SASL_SSL", "SASL_PLAINTEXT"),
                 help="SSL, SASL_SSL or SASL_PLAINTEXT. Any --tls or --sasl option implies TLS."),
    click.option("--tls-ca", type=_FILE, help="Trust this authority instead of the system's."),
    click.option("--tls-cert", type=_FILE, help="The client's certificate."),
    click.option("--tls-key", type=_FILE, help="The client's private key."),
    click.option("--tls-key-password-file", type=_FILE,
                 help="Holds the key's password. Or set FIRSTSEEN_TLS_KEY_PASSWORD."),
    click.option("--sasl-mechanism", metavar="NAME",
                 type=one_of("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"),
                 help="PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER."),
    click.option("--sasl-username", metavar="NAME", help="For PLAIN and SCRAM."),
    click.option("--sasl-password-file", type=_FILE,
                 help="Holds the password. Or set FIRSTSEEN_SASL_PASSWORD."),
    click.option("--oauth-token-file", type=_FILE,
                 help="Holds the token; read at each login. Or set FIRSTSEEN_OAUTH_TOKEN."),
    click.option("--kafka", "settings", metavar="NAME=VALUE", multiple=True,
                 help="A setting for the client library; repeat for more."),
    click.option("--kafka-timeout", metavar="SECONDS", default=15.0,
                 type=click.FloatRange(min=0, min_open=True),
                 help="How long to wait for a broker's answer. Default: 15."),
]
# fmt: on


def _listed(text: str) -> list[str]:
    return list(dict.fromkeys(text.replace(",", " ").split()))


def _security_protocol(given: dict[str, Any]) -> str:
    """Credentials travel in the clear only when the user names that protocol."""
    mechanism = given["sasl_mechanism"]
    tls = any(given[name] for name in ("tls_ca", "tls_cert", "tls_key"))
    protocol: str = given["security_protocol"] or (
        "SASL_SSL" if mechanism else "SSL" if tls else "PLAINTEXT"
    )
    credentials = ("sasl_username", "sasl_password_file", "oauth_token_file")
    if not mechanism and ("SASL" in protocol or any(given[name] for name in credentials)):
        raise UsageError("SASL needs --sasl-mechanism, such as SCRAM-SHA-512")
    if (mechanism and "SASL" not in protocol) or (tls and "SSL" not in protocol):
        raise UsageError(
            f"--security-protocol {protocol} would ignore your --sasl or --tls options: remove it"
        )
    return protocol


def _connection(given: dict[str, Any]) -> Connection:
    brokers = _listed(given["brokers"])
    if not brokers or not all(map(_ADDRESS.fullmatch, brokers)):
        raise UsageError("write --brokers as HOST:PORT, with commas between several")
    connection = Connection(
        brokers=",".join(brokers),
        client=given["client"],
        timeout=given["kafka_timeout"],
        security_protocol=_security_protocol(given),
        tls_ca=given["tls_ca"],
        tls_cert=given["tls_cert"],
        tls_key=given["tls_key"],
        tls_key_password=Secret("tls-key-password", given["tls_key_password_file"]),
        sasl_mechanism=given["sasl_mechanism"],
        sasl_username=given["sasl_username"],
        sasl_password=Secret("sasl-password", given["sasl_password_file"]),
        oauth_token=Secret("oauth-token", given["oauth_token_file"]),
        settings=passed_through(given["settings"]),
    )
    if connection.uses_password:
        if not connection.sasl_username:
            raise UsageError(f"{connection.sasl_mechanism} needs --sasl-username")
        connection.sasl_password.require()
    if connection.uses_token:
        connection.oauth_token.require()
    return connection


def _decoder(format: str, given: dict[str, Any]) -> decode.Decoder:
    if format in ("json", "text"):
        if given["registry"]:
            raise UsageError("--registry needs --format avro or --format protobuf")
        return decode.decoder(format)
    if format not in ("avro", "protobuf"):
        raise UsageError("a topic's --format is json, text, avro or protobuf")
    if not given["registry"]:
        raise UsageError(f"--format {format} needs --registry URL")
    from firstseen_consumer import registry

    user_info = Secret("registry-auth", given["registry_auth_file"]).read()
    return registry.decoder(format, given["registry"], user_info, given["registry_ca"])


def feed_options(function: Callback) -> Callback:
    """Passes `feed`: a Feed, or None without --brokers. The command declares --format."""

    @functools.wraps(function)
    def gather(**arguments: Any) -> Any:
        given = {name: arguments.pop(name) for name in names}
        topics = _listed(" ".join(given["topics"]))
        if bool(given["brokers"]) != bool(topics):
            raise UsageError("reading Kafka takes both --brokers HOST:PORT and --input TOPIC")
        feed = None
        if topics:
            decoder = _decoder(arguments["format"] or "json", given)
            placeholder = given["debezium_placeholder"] if given["debezium"] else None
            feed = Feed(_connection(given), topics, decoder, placeholder)
        return function(feed=feed, **arguments)

    declared: Any = decorated(gather, _OPTIONS)
    names = [option.name for option in declared.__click_params__[-len(_OPTIONS) :]]
    return gather
