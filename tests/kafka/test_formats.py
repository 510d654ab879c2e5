"""Avro, Protobuf and Debezium topics through `consume` on the real broker."""

import json

import pytest
from broker import Record

import texts
from firstseen_consumer.debezium import PLACEHOLDER
from mock_registry import STORY_AVRO, STORY_PROTOBUF, MockRegistry, avro, framed, protobuf

LOGIN = "reader:open-sesame"
ONE, OTHER = texts.documents(2, words=120)


@pytest.fixture
def registry(pipeline):
    pipeline.env["FIRSTSEEN_REGISTRY_AUTH"] = LOGIN
    with MockRegistry(LOGIN) as server:
        yield server


def avro_versions(registry):
    """Writers for two versions of a schema, which give one story different bytes."""
    reordered = {**STORY_AVRO, "fields": STORY_AVRO["fields"][::-1]}
    old, new = registry.add_avro(STORY_AVRO), registry.add_avro(reordered)
    return [
        lambda story: framed(old, avro(STORY_AVRO, story)),
        lambda story: framed(new, avro(reordered, story)),
    ]


def protobuf_versions(registry):
    old = registry.add_protobuf(STORY_PROTOBUF)
    new = registry.add_protobuf(STORY_PROTOBUF.replace("number: 3", "number: 4"))
    return [
        lambda story: framed(old, b"\0" + protobuf(story["id"], story["title"], story["body"])),
        lambda story: framed(
            new, b"\0" + protobuf(story["id"], story["title"], None, story["body"])
        ),
    ]


def values(pipeline):
    return [record.value for record in pipeline.published()]


@pytest.mark.parametrize(
    ("format", "versions"), [("avro", avro_versions), ("protobuf", protobuf_versions)]
)
def test_fields_are_compared_decoded_and_bytes_forwarded(pipeline, registry, format, versions):
    old, new = versions(registry)
    kept = [old(ONE), b"not framed", new(OTHER)]
    pipeline.send(map(Record, [*kept, new({**ONE, "id": "copy"}), old(texts.near_copy(OTHER))]))
    pipeline.drain("--format", format, "--registry", registry.url)
    assert values(pipeline) == kept


def test_a_registry_outage_is_waited_out(pipeline, registry):
    write, _ = avro_versions(registry)
    pipeline.send(Record(write(story)) for story in (ONE, ONE, OTHER))
    registry.failure = 503, ""
    worker = pipeline.start("--drain", "--format", "avro", "--registry", registry.url)
    worker.says("answered 503")
    assert (pipeline.committed(), values(pipeline)) == (0, [])
    registry.failure = None
    assert "open-sesame" not in worker.finish()
    assert values(pipeline) == [write(ONE), write(OTHER)]


def test_refused_credentials_stop_the_run_unquoted(pipeline, registry):
    write, _ = avro_versions(registry)
    pipeline.send([Record(write(ONE))])
    del pipeline.env["FIRSTSEEN_REGISTRY_AUTH"]
    url = registry.url.replace("://", "://reader:open-barley@")
    log = pipeline.drain("--format", "avro", "--registry", url, "--log-level", "debug", code=2)
    assert "check the credentials" in log
    assert "open-barley" not in log
    assert (pipeline.committed(), values(pipeline)) == (0, [])


def test_debezium_passes_every_change_and_drops_only_the_unchanged(pipeline, broker):
    elided = {**ONE, "body": PLACEHOLDER}
    events = [
        (True, b"1", "c", ONE),
        (False, b"1", "u", {**ONE, "views": 5}),
        (True, b"1", "u", texts.near_copy(ONE)),
        (True, b"1", "u", ONE),
        (True, b"1", "u", elided),
        (True, b"1", "u", elided),
        (True, b"1", "u", ONE),
        (True, b"1", "d", None),
        (True, b"1", "c", ONE),
        (False, b"1", "r", ONE),
        (True, None, "t", None),
        (True, b"1", "c", ONE),
    ]
    records = []
    for number, (_, key, op, after) in enumerate(events):
        event = {"before": None, "after": after, "source": {"lsn": number}, "op": op}
        wrapped = {"schema": {}, "payload": event} if number % 2 else event
        records.append(Record(json.dumps(wrapped).encode(), key))
    pipeline.send(records)
    dead = broker.topic()
    pipeline.drain("--debezium", "--dead-letter", dead)
    passing = [each.value for each, (passes, *_) in zip(records, events, strict=True) if passes]
    assert values(pipeline) == passing
    assert broker.read(dead) == []
