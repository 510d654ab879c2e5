"""Records leave as they came, and one that cannot is never stored."""

import json
import random
import signal
import time

import pytest
from broker import PATIENCE, Record, record
from confluent_kafka import murmur2

import kafka
import texts
from firstseen_consumer.kafka.topics import wire_size

NOW = int(time.time() * 1000)
DAY = 86_400_000
A, B, C, D = texts.documents(4, words=120)


def copy(document, name):
    return {**document, "id": name}


def padded(document, size, **rest):
    """A record whose batch has exactly `size` bytes."""
    made = record(document, **rest)
    while missing := size - wire_size(made.key, made.value, list(made.headers)):
        made = made._replace(value=made.value + b" " * missing if missing > 0 else made.value[:-1])
    return made


def test_every_part_is_kept(each_pipeline):
    pipeline, broker = each_pipeline, each_pipeline.broker
    pipeline.input, pipeline.output = broker.topic(3), broker.topic(3)
    headers = (("trace", b"\xff\x00"), ("trace", b""), ("ü", b"again"))
    sent = [
        record(A, key=b"\x00\xfe", headers=headers, timestamp=NOW - DAY),
        record(B, key=b"", timestamp=NOW - 5),
        record(C, timestamp=-1, partition=1),
        Record(None, b"a tombstone", timestamp=NOW, partition=1),
        Record(None, None, timestamp=NOW, partition=2),
        Record(b"", None, timestamp=NOW, partition=2),
        Record(b"\xff not JSON", b"k", timestamp=NOW, partition=2),
    ]
    pipeline.send([*sent, record(D, headers=(("null", None),), partition=2)])
    log = pipeline.drain()
    *published, last = pipeline.published()
    assert published == sent
    assert "2 unreadable" in log
    keeps_null = pipeline.client == "confluent-kafka"
    assert last.headers == (("null", None if keeps_null else b""),)
    assert ("null header" in log) != keeps_null


def test_header_name_that_is_not_utf8_stops_the_run(each_pipeline):
    class Raw(str):
        def encode(self, *_):
            return b"\xff\xfe"

    each_pipeline.send([B, C])
    producer = kafka.KafkaProducer(bootstrap_servers=each_pipeline.brokers)
    producer.send(each_pipeline.input, record(A).value, headers=[(Raw(), b"x")]).get(PATIENCE)
    producer.close()
    assert "header name that is not UTF-8" in each_pipeline.drain("--batch-size", 1, code=1)
    assert each_pipeline.committed() == 2


def test_other_partition_count_places_keys_as_java_does(each_pipeline):
    pipeline, broker = each_pipeline, each_pipeline.broker
    pipeline.input, second, pipeline.output = broker.topic(2), broker.topic(5), broker.topic(3)
    documents = texts.documents(60)
    keys = [b"", *(random.Random(n).randbytes(n) for n in range(1, 40))]
    pipeline.send(record(d, key=key, partition=1) for d, key in zip(documents, keys, strict=False))
    broker.send(second, [record(d, partition=4) for d in [*documents[40:], documents[40]]])
    pipeline.drain("--input", second)
    published = pipeline.published()
    placed = {each.key: each.partition for each in published if each.key is not None}
    assert placed == {key: murmur2(key, 3) for key in keys}
    assert [each.document for each in published if each.key is None] == documents[40:]


def test_duplicates_are_explained(pipeline):
    duplicates = pipeline.broker.topic()
    again = record(copy(A, "again"), key=b"k", headers=(("own", b"1"),), timestamp=NOW)
    pipeline.send([A, again, copy(texts.near_copy(A), "edited")])
    pipeline.drain("--duplicates", duplicates)
    exact, near = pipeline.broker.read(duplicates)
    assert exact._replace(headers=exact.headers[:1]) == again
    assert [exact.header(name) for name in ("parent", "rule", "origin")] == [
        *(A["id"], "exact", f"{pipeline.input}/0:1")
    ]
    assert (near.header("parent"), near.header("rule")) == (A["id"], "near")
    assert 0.5 < float(near.header("similarity")) < float(exact.header("similarity")) == 1


def test_unsendable_records_are_dead_letters_and_no_parents(each_pipeline):
    pipeline, broker = each_pipeline, each_pipeline.broker
    limit = 5000
    pipeline.output = broker.topic(max_message_bytes=limit, message_timestamp_before_max_ms=DAY)
    dead = broker.topic(max_message_bytes=2 * limit, message_timestamp_before_max_ms=DAY)
    duplicates = broker.topic(max_message_bytes=limit, cleanup_policy="compact")
    headers = (("h", b"x" * 200),)
    sent = [
        padded(A, limit + 1, key=b"over", headers=headers),
        padded(B, 3 * limit),
        record(C, timestamp=NOW - 2 * DAY),
        Record(b"{broken"),
        padded(D, limit, key=b"just fits", headers=headers),
        *(record(copy(each, "later")) for each in (A, B, C)),
        padded(copy(D, "too large to explain"), limit),
        record(copy(D, "no key")),
    ]
    pipeline.send(sent)
    pipeline.drain("--dead-letter", dead, "--duplicates", duplicates)
    assert [each.value for each in pipeline.published()] == [each.value for each in sent[4:8]]

    over, huge, old, broken = letters = broker.read(dead)
    reasons = [each.header("reason") for each in letters]
    assert reasons == ["too-large", "too-large", "bad-timestamp", "unreadable"]
    assert (over.key, over.value, over.headers[:1]) == (b"over", sent[0].value, headers)
    assert huge.document == {"topic": pipeline.input, "partition": 0, "offset": 1}
    assert (old.value, broken.value) == (sent[2].value, sent[3].value)

    pointer, keyed = broker.read(duplicates)
    assert (pointer.header("pointer"), pointer.header("parent")) == ("true", D["id"])
    assert (keyed.key, keyed.value) == (f"{pipeline.input}/0:9".encode(), sent[9].value)


def test_without_dead_letter_the_run_stops_at_the_record(pipeline):
    pipeline.output = pipeline.broker.topic(cleanup_policy="compact")
    pipeline.send([record(A, key=b"a"), record(B), record(copy(B, "keyed"), key=b"b")])
    log = pipeline.drain(code=1)
    assert f"{pipeline.input}/0:1: it has no key" in log
    assert (pipeline.ids(), pipeline.committed()) == ([A["id"]], 1)
    pipeline.broker.rewind(pipeline.group, pipeline.input, 2)
    pipeline.drain()
    assert pipeline.ids() == [A["id"], "keyed"]


def test_late_rejection_moves_no_offset_and_loses_no_copy(each_pipeline):
    pipeline, broker = each_pipeline, each_pipeline.broker
    worker = pipeline.start(fault="freeze:after-database-commit:1")
    pipeline.send([padded(A, 9000)])
    worker.says("fault:")
    broker.configure(pipeline.output, max_message_bytes=5000)
    worker.send_signal(signal.SIGCONT)
    assert "Kafka refused" in worker.finish(1)
    assert pipeline.committed() == 0
    pipeline.send([copy(A, "small")])
    pipeline.drain("--dead-letter", broker.topic())
    assert pipeline.ids() == ["small"]


def test_records_over_a_megabyte(each_pipeline):
    pipeline, broker = each_pipeline, each_pipeline.broker
    pipeline.input, pipeline.output = (broker.topic(max_message_bytes=6 << 20) for _ in "io")
    sent = [record(A), padded(B, 6 << 20), record(C)]
    pipeline.send(sent)
    pipeline.drain()
    assert [each.value for each in pipeline.published()] == [each.value for each in sent]


def test_four_codecs_in_and_out(each_pipeline):
    pipeline, broker = each_pipeline, each_pipeline.broker
    codecs = ["gzip", "snappy", "lz4", "zstd"]
    documents = texts.documents(40)
    for at, codec in enumerate(codecs):
        producer = broker.producer(compression_type=codec, linger_ms=1000)
        broker.send(pipeline.input, documents[10 * at : 10 * at + 10], producer)
    workers = {}
    for codec in codecs:
        pipeline.output, pipeline.group = broker.topic(), f"{pipeline.input}-{codec}"
        workers[pipeline.output] = pipeline.start(
            "--drain", "--compression", codec, "--keyspace", codec
        )
    for code, (output, worker) in enumerate(workers.items(), 1):
        worker.finish()
        assert [each.document for each in broker.read(output)] == documents
        [segment] = (broker.folder / "data" / f"{output}-0").glob("*.log")
        assert segment.read_bytes()[22] & 7 == code  # in the first batch's attributes


def test_plain_text_and_ids_from_origins(pipeline):
    pipeline.fields, duplicates = [], pipeline.broker.topic()
    pipeline.send(Record(text.encode()) for text in ["Grüße aus Köln", "other", "Grüße  aus Köln"])
    pipeline.drain("--format", "text", "--duplicates", duplicates)
    assert [each.value.decode() for each in pipeline.published()] == ["Grüße aus Köln", "other"]
    [dropped] = pipeline.broker.read(duplicates)
    assert dropped.header("parent") == f"{pipeline.input}/0:0"


def test_tombstone_forgets_and_names_the_orphans(pipeline):
    tombstone = Record(None, b"a")
    pipeline.send([record(A, key=b"a"), copy(A, "orphan"), tombstone, copy(A, "later")])
    events = map(json.loads, pipeline.drain("--log-format", "json").splitlines())
    first, deleted, later = pipeline.published()
    assert (first.document, deleted.value, later.document["id"]) == (A, None, "later")
    assert [each["orphans"] for each in events if "orphans" in each] == [["orphan"]]


@pytest.mark.parametrize(("policy", "passed"), [("compact", [A, B, A]), ("delete", [A, B])])
def test_compacted_output_gets_every_change(pipeline, policy, passed):
    pipeline.output = pipeline.broker.topic(cleanup_policy=policy)
    pipeline.send(record(each, key=b"k") for each in (A, A, B, A, A))
    pipeline.drain()
    assert [each.document for each in pipeline.published()] == passed
