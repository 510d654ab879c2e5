"""Exactly once: whatever strikes, a read_committed reader sees what `filter` prints."""

import gzip
import json
import signal
import subprocess
import sys

import pytest
from broker import CLIENTS, FIELDS, Pipeline, Record
from faulty import STEPS

import texts

BATCHES = 30


@pytest.fixture(scope="module")
def lines(request):
    if path := request.config.getoption("--corpus"):
        with (gzip.open if path.endswith(".gz") else open)(path, "rb") as file:
            return file.read().splitlines()
    return [json.dumps(document).encode() for document in texts.stream(1500, seed=2)]


@pytest.fixture(scope="module")
def expected(lines, tmp_path_factory):
    db = tmp_path_factory.mktemp("filter") / "seen.db"
    command = [sys.executable, "-m", "firstseen_consumer", "filter", "--db", db, *FIELDS]
    novel = subprocess.check_output(command, input=b"\n".join(lines) + b"\n").splitlines()
    assert 0 < len(novel) < len(lines)
    return novel


@pytest.fixture
def small_batches(lines):
    return "--batch-size", len(lines) // BATCHES


def values(pipeline):
    return [each.value for each in pipeline.published()]


def test_output_is_that_of_filter(each_pipeline, lines, expected):
    each_pipeline.send(map(Record, lines))
    log = each_pipeline.drain()
    assert values(each_pipeline) == expected
    assert f"{len(lines):,} read" in log
    assert "waiting" not in log


def test_killed_at_each_step(each_pipeline, lines, expected, small_batches):
    pipeline, broker = each_pipeline, each_pipeline.broker
    pipeline.send(map(Record, lines))
    duplicates = broker.topic()
    # With timeouts longer than a test may take, only the successor can clear up after the dead.
    options = [
        *(*small_batches, "--duplicates", duplicates),
        *("--kafka", "session.timeout.ms=290000", "--kafka", "transaction.timeout.ms=290000"),
    ]
    for step in STEPS:
        before = pipeline.committed()
        pipeline.drain(*options, fault=f"kill:{step}:2", code=-signal.SIGKILL)
        batches = 2 if step == "after-kafka-commit" else 1
        assert pipeline.committed() - before <= batches * small_batches[1], step
        published = values(pipeline)
        assert published == expected[: len(published)], step
    pipeline.drain(*options)
    assert values(pipeline) == expected
    assert len(broker.read(duplicates)) == len(lines) - len(expected)
    assert len(broker.read(pipeline.output, "read_uncommitted")) > len(expected)


def test_sigterm_finishes_the_batch(pipeline, lines, expected, small_batches):
    pipeline.send(map(Record, lines))
    log = pipeline.drain(*small_batches, fault="term:after-database-commit:1")
    assert f"{pipeline.committed()} read" in log
    assert 0 < pipeline.committed() <= small_batches[1]
    read = set(lines[: pipeline.committed()])
    assert values(pipeline) == [line for line in expected if line in read]


def test_frozen_worker_is_fenced(broker, tmp_path, lines, expected, small_batches):
    """It wakes with its transaction still open, after another has published the same batch."""
    options = [*small_batches, "--kafka", "session.timeout.ms=3000"]
    patient = ["--kafka", "transaction.timeout.ms=290000"]
    with Pipeline(broker, tmp_path, CLIENTS[0]) as a, Pipeline(broker, tmp_path, CLIENTS[1]) as b:
        frozen = {}
        for pipeline in a, b:
            pipeline.send(map(Record, lines))
            fault = "freeze:before-kafka-commit:2"
            frozen[pipeline] = pipeline.start(*options, *patient, fault=fault)
        for worker in frozen.values():
            worker.says("fault:")
        for successor in [pipeline.start("--drain", *options) for pipeline in frozen]:
            successor.finish()
        for pipeline, worker in frozen.items():
            worker.send_signal(signal.SIGCONT)
            worker.says("waiting for the broker")
            worker.stop()
            assert values(pipeline) == expected


def test_broker_killed_mid_run(broker, tmp_path, lines, expected, small_batches):
    """It dies with a transaction of each client half written."""
    with Pipeline(broker, tmp_path, CLIENTS[0]) as a, Pipeline(broker, tmp_path, CLIENTS[1]) as b:
        workers = []
        for pipeline in a, b:
            pipeline.send(map(Record, lines))
            workers.append(pipeline.start("--drain", *small_batches, fault="freeze:mid-produce:5"))
        for worker in workers:
            worker.says("fault:")
        broker.kill()
        for worker in workers:
            worker.send_signal(signal.SIGCONT)
        broker.start()
        for worker in workers:
            worker.finish()
        assert values(a) == values(b) == expected


def test_waits_for_the_database_outside_the_group(
    pipeline, postgres, postgres_url, lines, expected
):
    pipeline.db = postgres_url
    half = len(lines) // 2
    worker = pipeline.start(fault="impatient")
    pipeline.send(map(Record, lines[:half]))
    pipeline.reaches(half)
    postgres.stop()
    pipeline.send(map(Record, lines[half:]))
    worker.says("waiting for the database", times=3)
    [group] = pipeline.broker.admin.describe_consumer_groups([pipeline.group]).values()
    assert (group.result().members, pipeline.committed()) == ([], half)
    postgres.start()
    pipeline.reaches(len(lines))
    log = worker.stop()
    assert "the database is back" in log
    assert postgres.password not in log
    assert values(pipeline) == expected
