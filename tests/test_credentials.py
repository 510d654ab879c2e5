"""A name that holds credentials leaves only as the label that the database knows it by."""

import json
import math

import pytest

import firstseen
from command import jsonl, run
from firstseen.documents import label
from firstseen_consumer import logs
from firstseen_consumer.kafka.records import Records
from firstseen_consumer.kafka.route import Router
from firstseen_consumer.kafka.topics import Topic, Topics

BODY = ["--field", "body"]
# Each id is the URL and a digit.
URLS = [
    "https://ana:hunter2@example.org/",
    "https://hunter2@example.org/",
    "ana:hunter2@example.org/",
    "https://example.org/?api_key=hunter2&n=",
    "https://example.org/?sig=hunter2&n=",
]


@pytest.fixture(params=URLS)
def documents(request):
    """A stranger, then a parent and its copy."""
    copies = [{"id": f"{request.param}{n}", "body": "The ferry is late"} for n in range(2)]
    return [{"id": "plain", "body": "Snow fell"}, *copies]


def verdicts_on(tmp_path, *arguments, stdin=b""):
    file = tmp_path / "verdicts"
    result = run("filter", "--db", tmp_path / "db", "--verdicts", file, *arguments, stdin=stdin)
    assert "hunter2" not in file.read_text() + result.err
    return result.out, [json.loads(line) for line in file.read_text().splitlines()]


def test_verdicts_and_explain(documents, tmp_path):
    out, (_, parent, copy) = verdicts_on(tmp_path, *BODY, stdin=jsonl(documents))
    assert out == jsonl(documents[:2])
    assert parent["id"] == copy["parent"] == label(documents[1]["id"])
    assert copy["id"] == label(documents[2]["id"])
    for id in (documents[2]["id"], copy["id"]):
        explained = json.loads(run("explain", id, "--db", tmp_path / "db", "--json").out)
        assert (explained["id"], explained["parent"]) == (copy["id"], parent["id"])
    unknown = documents[2]["id"] + "0"
    assert label(unknown) in run("explain", unknown, "--db", tmp_path / "db", code=1).err


def test_other_ids_stay_whole(tmp_path):
    ids = ["https://example.org/?page=" + "7" * 600, "ana@example.org", "a=\0/", "@/\ud800"]
    lines = "".join(json.dumps({"id": id, "body": "Snow"}) + "\n" for id in ids)
    assert [v["id"] for v in verdicts_on(tmp_path, *BODY, stdin=lines.encode())[1]] == ids


def test_a_file_named_after_its_url(tmp_path):
    file = tmp_path / "feed?token=hunter2"  # as wget saves it
    file.write_bytes(jsonl([{"title": "Snow", "url": "example.org"}, {"title": "Snow"}]))
    _, (parent, copy) = verdicts_on(tmp_path, file, "--field", "title")
    assert parent["id"] == copy["parent"] == label(f"{file}:1")
    grouped = run("group", file)
    assert json.loads(grouped.out)["skipped"][0]["origin"] == f"{label(str(file))}:2"
    assert "hunter2" not in grouped.err
    assert b"hunter2" not in run("report", file, "--field", "title", "--out", "-").out


def test_report(documents):
    fields = [*BODY, "--source-field", "id", "--url-field", "id"]
    page = run("report", *fields, "--out", "-", stdin=jsonl(documents)).out.decode()
    assert label(documents[1]["id"]) in page
    assert "hunter2" not in page


@pytest.mark.parametrize("shadow", [False, True])
def test_kafka_headers(documents, shadow):
    with firstseen.open(":memory:", fields="body") as seen:
        verdicts = seen.add(documents)
    output, duplicates = (Topic(name, 1, 1 << 20, False, math.inf, math.inf) for name in "od")
    records = Records([("i", 0)] * 3, [0, 1, 2], [1] * 3, [None] * 3, [b"{}"] * 3, [[]] * 3)
    routed = Router(Topics({"i": 1}, output, duplicates, None), shadow).route(records, verdicts, {})
    assert dict(routed[-1][3])["firstseen.parent"] == label(documents[1]["id"]).encode()
    assert "hunter2" not in repr(routed)


def test_logs_mask_every_secret_parameter():
    line = "no https://example.org/?a=1&{}&b=2 here"
    assert logs.redact(line.format("api_key=hunter2")) == line.format("api_key=***")
