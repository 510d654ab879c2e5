"""Offsets, keyspaces and the mistakes of a first run."""

import signal
import socket
import subprocess
import sys
import time

import confluent_kafka as ck
import pytest
from broker import record, until

import firstseen
import texts
from firstseen_consumer.decode import decode_json
from firstseen_consumer.kafka.connection import Connection
from firstseen_consumer.kafka.options import Feed
from firstseen_consumer.kafka.sample import sample
from firstseen_consumer.kafka.topics import Names

DOCUMENTS = texts.documents(12)
A, B, C, D = DOCUMENTS[:4]
HOUR = 3_600_000


def test_aborted_input_is_not_published_and_markers_end_a_drain(each_pipeline):
    pipeline, broker = each_pipeline, each_pipeline.broker
    upstream = broker.producer(transactional_id=pipeline.input)
    upstream.init_transactions()
    commit, abort = upstream.commit_transaction, upstream.abort_transaction
    for document, end in (A, abort), (B, commit), (C, abort):
        upstream.begin_transaction()
        broker.send(pipeline.input, [document], upstream)
        end()
    pipeline.drain()
    assert pipeline.ids() == [B["id"]]


def test_records_that_arrive_during_a_rebalance(each_pipeline):
    """Right behind an assignment, they reach a worker in the very poll that revoked the last."""
    pipeline, broker = each_pipeline, each_pipeline.broker
    pipeline.input, producer = broker.topic(12), broker.producer(linger_ms=0)
    documents = texts.documents(48)
    for sent in range(0, len(documents), 12):
        pipeline.start().says("reading")
        burst = [record(documents[sent + at], partition=at) for at in range(12)]
        broker.send(pipeline.input, burst, producer)
        pipeline.reaches(sent + 12)
    until(lambda: not broker.open_transactions(pipeline.output), "the last commit")
    assert sorted(pipeline.ids(), key=int) == [each["id"] for each in documents]


def test_input_lost_to_retention_is_reported(each_pipeline):
    """The records go while the worker, stopped before its next fetch, still holds the partition."""
    pipeline, broker = each_pipeline, each_pipeline.broker
    pipeline.send(DOCUMENTS[:2])
    worker = pipeline.start("--kafka", "session.timeout.ms=60000")
    pipeline.reaches(2)
    worker.send_signal(signal.SIGSTOP)
    time.sleep(0.5)  # The broker answers a fetch that it holds within 0.1 s.
    pipeline.send(DOCUMENTS[2:])
    for deletion in broker.admin.delete_records([ck.TopicPartition(pipeline.input, 0, 9)]).values():
        deletion.result()
    worker.send_signal(signal.SIGCONT)
    pipeline.reaches(len(DOCUMENTS))
    log = worker.stop()
    assert log.count(f"input lost: offsets 2 to 8 of {pipeline.input}/0") == 1
    assert "is empty" not in log
    assert pipeline.ids() == ["0", "1", "9", "10", "11"]


def test_offset_past_the_end_reads_from_the_start(pipeline):
    pipeline.send([A])
    pipeline.broker.rewind(pipeline.group, pipeline.input, 50)
    log = pipeline.drain()
    assert "truncated or made anew" in log
    assert "has offsets, but keyspace default is empty" in log
    assert (pipeline.ids(), pipeline.committed()) == ([A["id"]], 1)


def test_rewinding_republishes_and_another_output_is_refused(pipeline):
    pipeline.send([A, A, B])
    pipeline.drain()
    pipeline.broker.rewind(pipeline.group, pipeline.input, 0)
    pipeline.drain()
    assert pipeline.ids() == [A["id"], B["id"]] * 2
    served, pipeline.output = pipeline.output, pipeline.broker.topic()
    assert served in pipeline.drain(code=2)
    pipeline.send([A, C])
    pipeline.drain("--share")
    assert pipeline.ids() == [C["id"]]


def test_shadow_forwards_everything_and_leaves_the_live_run_alone(pipeline):
    live_output, pipeline.output = pipeline.output, pipeline.broker.topic()
    pipeline.send([A, {**A, "id": "again"}, B])
    pipeline.drain("--shadow")
    verdicts = [(each.header("novel"), each.header("parent")) for each in pipeline.published()]
    assert verdicts == [("true", None), ("false", A["id"]), ("true", None)]
    assert pipeline.committed() == 0
    pipeline.output = live_output
    pipeline.drain()
    assert pipeline.ids() == [A["id"], B["id"]]
    assert "live" in pipeline.drain("--shadow", code=2)


def test_window_runs_on_kafka_timestamps(pipeline):
    now = int(time.time() * 1000)
    ages = {"first": 5 * HOUR, "inside": 4.5 * HOUR, "outside": 3 * HOUR}
    pipeline.send(record({**A, "id": n}, timestamp=int(now - age)) for n, age in ages.items())
    pipeline.drain("--window", "1h")
    assert pipeline.ids() == ["first", "outside"]


def test_mistyped_field_stops_before_anything_is_stored(pipeline):
    pipeline.send([A, B])
    pipeline.fields = ["--field", "title", "--field", "bdoy"]
    log = pipeline.drain(code=2)
    assert "bdoy" in log
    assert "body" in log
    assert (pipeline.published(), pipeline.committed()) == ([], 0)
    with firstseen.open(pipeline.db) as seen:
        assert seen.is_new


def test_links_preset(pipeline):
    urls = [
        "https://example.org/a?utm_source=x",
        "http://www.example.org/a/",
        "https://example.org/b",
    ]
    pipeline.fields = ["--preset", "links", "--url-field", "url"]
    pipeline.send({"id": str(at), "url": url} for at, url in enumerate(urls))
    pipeline.drain()
    assert pipeline.ids() == ["0", "2"]


def test_choose_that_raises_publishes_nothing(pipeline, tmp_path):
    (tmp_path / "picky.py").write_text("def choose(*_):\n    raise KeyError('no')\n")
    pipeline.send([A, {**A, "id": "again"}])
    log = pipeline.drain("--choose", "picky:choose", env={"PYTHONPATH": str(tmp_path)}, code=2)
    assert "KeyError" in log
    assert (pipeline.published(), pipeline.committed()) == ([], 0)


def test_missing_topic(each_pipeline):
    each_pipeline.output = "mistyped"
    [line] = each_pipeline.drain(code=2).splitlines()
    assert "no such topic: mistyped" in line


def test_unreachable_broker(each_pipeline):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        each_pipeline.brokers = f"127.0.0.1:{closed.getsockname()[1]}"
        [line] = each_pipeline.drain("--kafka-timeout", 0.5, code=1).splitlines()
    assert f"cannot reach Kafka at {each_pipeline.brokers}" in line


def test_a_topic_has_one_role(pipeline):
    assert "--input and --output are both" in pipeline.drain("--output", pipeline.input, code=2)
    for sides in ("in", None), ("out", None), (None, "in"), (None, "out"), ("side", "side"):
        with pytest.raises(firstseen.UsageError, match="are both"):
            Names(["in"], "out", *sides).check()


def test_unknown_setting_is_named(each_pipeline):
    assert "client.idd" in each_pipeline.drain("--kafka", "client.idd=x", code=2)


def test_sample_is_the_newest_records_in_order(broker, client):
    topic = broker.topic(3)
    broker.send(topic, [record(each, partition=int(each is A)) for each in DOCUMENTS])
    feed = Feed(Connection(broker.address, client), [topic], decode_json, None)
    documents, origins = sample(feed, 5)
    assert [each for each in documents if each != A] == DOCUMENTS[-4:]
    assert sorted(origins.positions) == [0, 7, 8, 9, 10]
    assert len(sample(feed, 100)[0]) == len(DOCUMENTS)


def test_default_group_follows_the_output(pipeline):
    """With one default for all, two jobs on an input would each get half of it."""
    pipeline.send([A])
    command = [sys.executable, "-m", "firstseen_consumer", "consume", "--drain", *pipeline.fields]
    where = {"BROKERS": pipeline.brokers, "INPUT": pipeline.input, "OUTPUT": pipeline.output}
    env = {f"FIRSTSEEN_{name}": value for name, value in where.items()}
    subprocess.run([*command, "--db", pipeline.db], env=env | pipeline.env, check=True)
    assert pipeline.broker.committed(f"firstseen-{pipeline.output}", pipeline.input) == 1
