import datetime
import random
import ssl
import subprocess
import sys
import traceback
import uuid
from decimal import Decimal

import pytest

from firstseen.documents import UNREADABLE
from firstseen.errors import UsageError
from firstseen_consumer import registry as framing
from firstseen_consumer.decode import MAX_RECORD_BYTES, TOO_DEEP, TOO_LARGE
from firstseen_consumer.registry import RegistryUnavailable, decoder
from mock_registry import STORY_AVRO, STORY_PROTOBUF, MockRegistry, avro, framed, protobuf, varint

STORY = {"id": "1", "title": "Quay reopens", "body": "Ferries to Åsund run again."}
AVRO_STORY = avro(STORY_AVRO, STORY)
PROTOBUF_STORY = b"\0" + protobuf(*STORY.values())


@pytest.fixture
def registry():
    with MockRegistry() as server:
        yield server


@pytest.fixture(params=["avro", "protobuf"])
def kind(request):
    return request.param


@pytest.fixture
def record(registry, kind):
    """STORY in each format."""
    if kind == "avro":
        return framed(registry.add_avro(STORY_AVRO), AVRO_STORY)
    return framed(registry.add_protobuf(STORY_PROTOBUF), PROTOBUF_STORY)


def avro_record(name, /, **fields):
    members = [{"name": field, "type": schema} for field, schema in fields.items()]
    return {"type": "record", "name": name, "fields": members}


def test_a_schema_is_fetched_once(registry, kind, record):
    decode = decoder(kind, registry.url)
    assert decode([record] * 3) == [STORY] * 3
    registry.failure = 503, ""
    assert decode([record]) == [STORY]


def test_bad_records_leave_their_neighbours_alone(registry, kind, record):
    bad = [b"", b"\0\0", b'{"id": 1}', record[:-3], record + b"\xff", framed(999, AVRO_STORY)]
    decoded = decoder(kind, registry.url)([record, *bad, record + bytes(MAX_RECORD_BYTES), record])
    assert decoded == [STORY, *[UNREADABLE] * len(bad), TOO_LARGE, STORY]


def test_damaged_records_never_raise(registry, kind, record):
    rng = random.Random(0)
    places = [rng.randrange(5, len(record)) for _ in range(2000)]
    damaged = [record[:at] + rng.randbytes(rng.randrange(4)) + record[at + 1 :] for at in places]
    decoded = decoder(kind, registry.url)(damaged)
    assert UNREADABLE in decoded
    assert all(each == UNREADABLE or each.keys() == STORY.keys() for each in decoded)


def test_the_other_format_is_unreadable_and_named(registry, kind, record, caplog):
    other = {"avro": "protobuf", "protobuf": "avro"}[kind]
    assert decoder(other, registry.url)([record]) == [UNREADABLE]
    assert f"the schema is {kind.upper()}" in caplog.text


def test_an_unknown_id_is_asked_for_once_a_period(registry, monkeypatch):
    decode, record = decoder("avro", registry.url), framed(1, AVRO_STORY)
    assert decode([record] * 50) == [UNREADABLE] * 50
    assert registry.requests == 1
    registry.add_avro(STORY_AVRO)
    monkeypatch.setattr(framing, "RECHECK_SECONDS", 1e-9)
    assert decode([record]) == [STORY]


@pytest.mark.parametrize("status", [408, 429, 500, 502, 503])
def test_an_outage_is_not_bad_data(registry, kind, record, status):
    decode = decoder(kind, registry.url)
    registry.failure = status, "<html>later</html>"
    with pytest.raises(RegistryUnavailable, match=str(status)):
        decode([record])
    registry.failure = None
    assert decode([record]) == [STORY]


def test_a_stopped_registry_is_an_outage():
    with MockRegistry() as stopped:
        decode = decoder("avro", stopped.url)
    with pytest.raises(RegistryUnavailable, match="is away"):
        decode([framed(1, AVRO_STORY)])


def test_a_wrong_url_is_not_bad_data(registry, kind, record):
    with pytest.raises(UsageError, match="check the URL"):
        decoder(kind, f"{registry.url}/wrong")([record])
    registry.failure = 200, "<html>Welcome</html>"
    with pytest.raises(UsageError, match="check the URL"):
        decoder(kind, registry.url)([record])


@pytest.mark.parametrize(
    "url",
    [
        "127.0.0.1:8081",
        "file:///tmp",
        "http://",
        "http://127.0.0.1/a b",
        "http://me:hunter2/x@127.0.0.1",
    ],
)
def test_a_malformed_url_is_refused_unquoted(url):
    with pytest.raises(UsageError, match="must read") as refusal:
        decoder("avro", url)
    assert "hunter2" not in "".join(traceback.format_exception(refusal.value, limit=0))


def test_credentials_are_sent_and_never_shown():
    with MockRegistry("reader:s3cr/t") as registry:
        record = framed(registry.add_avro(STORY_AVRO), AVRO_STORY)
        in_url = registry.url.replace("://", "://reader:s3cr%2Ft@")
        assert decoder("avro", in_url)([record]) == [STORY]
        assert decoder("avro", registry.url, "reader:s3cr/t")([record]) == [STORY]
        with pytest.raises(UsageError) as refusal:
            decoder("avro", in_url.replace("%2F", "-"))([record])
    assert str(refusal.value) == (
        f"the registry at {registry.url} refused access (401): check the credentials"
    )


def test_tls_is_verified(tmp_path):
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
        " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem"
    )
    subprocess.run(request.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    with MockRegistry(tls=tls) as registry:
        record = framed(registry.add_avro(STORY_AVRO), AVRO_STORY)
        assert decoder("avro", registry.url, ca_file=str(tmp_path / "ca.pem"))([record]) == [STORY]
        with pytest.raises(UsageError, match="not trusted"):
            decoder("avro", registry.url)([record])


def test_a_missing_extra_is_named(registry, monkeypatch):
    monkeypatch.delitem(sys.modules, "firstseen_consumer.registry.avro", raising=False)
    monkeypatch.setitem(sys.modules, "fastavro", None)
    with pytest.raises(UsageError, match=r"\[avro\] extra"):
        decoder("avro", registry.url)


def test_avro_references_may_nest_and_repeat(registry):
    registry.add_avro(avro_record("a.Name", text="string"), "a/name")
    registry.add_avro(avro_record("a.Desk", name="a.Name"), "desk", {"a.Name": "a/name"})
    both = {"a.Desk": "desk", "a.Name": "a/name"}
    story = registry.add_avro(avro_record("Story", desk="a.Desk", by="a.Name"), references=both)
    union = registry.add_avro(["a.Desk", "a.Name"], references=both)
    assert decoder("avro", registry.url)([framed(story, b"\2x\2y"), framed(union, b"\0\2x")]) == [
        {"desk": {"name": {"text": "x"}}, "by": {"text": "y"}},
        {"name": {"text": "x"}},
    ]


def test_avro_logical_types_become_plain(registry):
    schema = avro_record(
        "Typed",
        at={"type": "long", "logicalType": "timestamp-millis"},
        key={"type": "string", "logicalType": "uuid"},
        price={"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
        blobs={"type": "array", "items": "bytes"},
    )
    at = datetime.datetime(2030, 1, 2, tzinfo=datetime.UTC)
    value = {"at": at, "key": uuid.UUID(int=1), "price": Decimal("1.50"), "blobs": [b"\xff"]}
    record = framed(registry.add_avro(schema), avro(schema, value))
    assert decoder("avro", registry.url)([record]) == [
        {**value, "at": "2030-01-02T00:00:00+00:00", "key": str(value["key"]), "blobs": ["/w=="]}
    ]


def test_avro_nesting_is_bounded(registry):
    chain = registry.add_avro(avro_record("Link", next=["null", "Link"]))
    records = [framed(chain, b"\2" * depth + b"\0") for depth in (1, 201, 1_000_000)]
    assert decoder("avro", registry.url)(records) == [{"next": {"next": None}}, TOO_DEEP, TOO_DEEP]


@pytest.mark.parametrize("items", ["null", avro_record("Nothing", gap="null"), "string"])
def test_avro_lengths_are_bounded(registry, items):
    schema = registry.add_avro(avro_record("Many", items={"type": "array", "items": items}))
    assert decoder("avro", registry.url)([framed(schema, varint(2**60))]) == [UNREADABLE]


@pytest.mark.parametrize("schema", [{"type": "record"}, "Undefined", 7])
def test_an_invalid_avro_schema_is_named(registry, schema, caplog):
    assert decoder("avro", registry.url)([framed(registry.add_avro(schema), b"")]) == [UNREADABLE]
    assert "not valid Avro" in caplog.text


def test_protobuf_message_indexes_choose_the_message(registry):
    schema = registry.add_protobuf(
        STORY_PROTOBUF
        + """message_type { name: "Outer" field { name: "outer_text" number: 1 type: TYPE_STRING }
             nested_type { name: "Inner" field { name: "inner" number: 1 type: TYPE_STRING } } }"""
    )
    indexes = [b"\0", b"\2\0", b"\2\2", b"\4\2\0", b"\2\4", b"\2\1", b"\xfe\xff\xff\x7f"]
    first = {"id": "x", "title": "", "body": ""}
    decoded = decoder("protobuf", registry.url)(
        [framed(schema, i + protobuf("x")) for i in indexes]
    )
    assert decoded == [first, first, {"outer_text": "x"}, {"inner": "x"}, *[UNREADABLE] * 3]


def test_protobuf_imports_come_from_references_or_are_built_in(registry):
    registry.add_protobuf(STORY_PROTOBUF, "story")
    schema = registry.add_protobuf(
        """syntax: "proto3" package: "news"
        dependency: ["story.proto", "google/protobuf/timestamp.proto", "google/type/date.proto",
                     "confluent/meta.proto", "confluent/type/decimal.proto"]
        message_type { name: "Item"
            field { name: "story" number: 1 type_name: "Story" }
            field { name: "at" number: 2 type_name: ".google.protobuf.Timestamp" }
            field { name: "day" number: 3 type_name: "google.type.Date" }
            field { name: "price" number: 4 type_name: ".confluent.type.Decimal" } }""",
        references={"story.proto": "story"},
    )
    item = protobuf(PROTOBUF_STORY[1:], b"\x08\x3c", b"\x10\x05", b"\x0a\x01\x07\x18\x02")
    assert decoder("protobuf", registry.url)([framed(schema, b"\0" + item)]) == [
        {
            "story": STORY,
            "at": "1970-01-01T00:01:00Z",
            "day": {"year": 0, "month": 5, "day": 0},
            "price": {"value": "Bw==", "precision": 0, "scale": 2},
        }
    ]


def test_two_versions_of_one_protobuf_message_are_read_alike(registry):
    old = registry.add_protobuf(STORY_PROTOBUF)
    new = registry.add_protobuf(STORY_PROTOBUF.replace("number: 3", "number: 4"))
    moved = b"\0" + protobuf(STORY["id"], STORY["title"], None, STORY["body"])
    decoded = decoder("protobuf", registry.url)([framed(old, PROTOBUF_STORY), framed(new, moved)])
    assert decoded == [STORY, STORY]


def test_a_registry_without_descriptors_is_named(registry):
    record = framed(registry.add_protobuf(STORY_PROTOBUF), PROTOBUF_STORY)
    del registry.paths["/schemas/ids/1"]["serialized"]
    with pytest.raises(UsageError, match="format=serialized"):
        decoder("protobuf", registry.url)([record])
