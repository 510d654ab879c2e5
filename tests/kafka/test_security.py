"""SASL over TLS on the real broker, and the settings that are refused."""

import base64
import json
import time

import click
import pytest
from broker import Pipeline

import texts
from firstseen.errors import UsageError
from firstseen_consumer.kafka.connection import passed_through
from firstseen_consumer.kafka.options import feed_options

DOCUMENT = texts.document(0)


def unsigned_token():
    now = int(time.time())
    parts = [{"alg": "none"}, {"sub": "firstseen", "iat": now - 60, "exp": now + 3600}]
    encoded = (base64.urlsafe_b64encode(json.dumps(part).encode()).rstrip(b"=") for part in parts)
    return b".".join([*encoded, b""]).decode()


def test_each_mechanism_over_tls(broker, tmp_path, client):
    token = unsigned_token()
    (tmp_path / "token").write_text(token + "\n")
    user = ["--sasl-username", "firstseen"]
    logins = {
        "PLAIN": (user, {"FIRSTSEEN_SASL_PASSWORD": broker.password}),
        "SCRAM-SHA-256": ([*user, "--sasl-password-file", broker.folder / "password"], {}),
        "scram-sha-512": ([*user, "--sasl-password-file", broker.folder / "password"], {}),
        "OAUTHBEARER": (["--oauth-token-file", tmp_path / "token"], {}),
    }
    for mechanism, (options, env) in logins.items():
        with Pipeline(broker, tmp_path, client) as pipeline:
            pipeline.brokers = broker.secure_address
            pipeline.send([DOCUMENT, DOCUMENT])
            secure = ["--tls-ca", broker.ca, "--sasl-mechanism", mechanism, *options]
            log = pipeline.drain(*secure, "--log-level", "debug", env=env)
            assert pipeline.ids() == ["0"]
            for private in broker.password, token, DOCUMENT["title"]:
                assert private not in log


def test_wrong_password_and_untrusted_broker_are_named(each_pipeline):
    pipeline, broker = each_pipeline, each_pipeline.broker
    pipeline.brokers = broker.secure_address
    login = ["--sasl-mechanism", "PLAIN", "--sasl-username", "firstseen", "--kafka-timeout", 3]
    password = "FIRSTSEEN_SASL_PASSWORD"
    wrong = pipeline.start(*login, "--tls-ca", broker.ca, env={password: "not-the-password"})
    untrusting = pipeline.start(*login, env={password: broker.password})
    [line] = wrong.finish(1).splitlines()
    assert "password" in line
    assert "not-the-password" not in line
    [line] = untrusting.finish(1).splitlines()
    assert "certificate verify failed" in line


@pytest.mark.parametrize(
    "setting",
    [
        "acks=1",
        "topic.request.required.acks=0",
        "enable_auto_commit=true",
        "auto.commit.enable=true",
        "Auto.Offset.Reset=latest",
        "isolation.level=read_uncommitted",
        "enable.idempotence=false",
        "transactional.id=shared",
        "group.id=other",
        "group.instance.id=one",
        "partition.assignment.strategy=cooperative-sticky",
        "value_serializer=x",
        "partitioner=random",
    ],
)
def test_settings_that_break_a_promise_are_refused(setting):
    with pytest.raises(UsageError, match="is refused"):
        passed_through([setting])


def parsed(*arguments):
    @click.command()
    @click.option("--format")
    @feed_options
    def command(feed, format):
        return feed

    return command(["--input", "a,b", *arguments], standalone_mode=False)


def test_lists_take_commas_and_sasl_implies_tls(monkeypatch):
    monkeypatch.setenv("FIRSTSEEN_SASL_PASSWORD", "in-the-environment")
    login = ["--sasl-mechanism", "plain", "--sasl-username", "me"]
    feed = parsed("--brokers", "127.0.0.1:1, [::1]:2", *login)
    assert (feed.topics, feed.connection.brokers) == (["a", "b"], "127.0.0.1:1,[::1]:2")
    assert feed.connection.security_protocol == "SASL_SSL"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--brokers kafka://127.0.0.1:1", "HOST:PORT"),
        ("--sasl-username me", "needs --sasl-mechanism"),
        ("--sasl-mechanism PLAIN", "needs --sasl-username"),
        ("--sasl-mechanism PLAIN --sasl-username me", "FIRSTSEEN_SASL_PASSWORD"),
        ("--sasl-mechanism OAUTHBEARER", "--oauth-token-file"),
        ("--sasl-mechanism PLAIN --security-protocol ssl", "would ignore"),
        ("--format avro", "needs --registry"),
        ("--kafka linger.ms", "name=value"),
    ],
)
def test_incomplete_options_say_what_is_missing(arguments, message):
    with pytest.raises(UsageError, match=message):
        parsed("--brokers", "127.0.0.1:1", *arguments.split())
