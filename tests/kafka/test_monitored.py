"""What a running consumer tells Prometheus and the probes."""

import re
from pathlib import Path

from broker import Record, until

import texts
from scraping import get, metrics
from servers import free_port

ROOT = Path(__file__).resolve().parents[2]


def test_metrics_and_readiness_follow_the_worker(pipeline, postgres, postgres_url):
    one, other, later = texts.documents(3, words=120)
    pipeline.db, port = postgres_url, free_port()
    pipeline.send([one, other, one, texts.near_copy(other), Record(b"{")])
    worker = pipeline.start("--monitor", port)
    pipeline.reaches(5)
    expected = {
        ("firstseen_novel_total",): 2,
        ("firstseen_dropped_total", "exact"): 1,
        ("firstseen_dropped_total", "near"): 1,
        ("firstseen_unjudged_total", "unreadable"): 1,
        ("firstseen_lag_records", "0", pipeline.input): 0,
        ("firstseen_ready",): 1,
    }
    until(lambda: expected.items() <= metrics(port).items(), "the metrics")
    now = metrics(port)
    assert now["firstseen_keyspace_documents",] >= 2
    assert 0 < now["firstseen_lock_seconds_sum",] <= now["firstseen_batch_seconds_sum",]

    served = set(re.findall(r"# TYPE (firstseen_\w+)", get(port, "/metrics")[1]))
    served = {name for name in served if not name.endswith("_created")}
    named = {
        path: set(re.findall(r"\bfirstseen_[a-z_]+", (ROOT / path).read_text()))
        for path in ("deploy/alerts.yaml", "docs/operations.md")
    }
    assert named["deploy/alerts.yaml"] <= served <= named["docs/operations.md"]

    postgres.stop()
    pipeline.send([later])
    until(lambda: get(port, "/readyz") == (503, "waiting for the database"), "the outage")
    assert get(port, "/healthz") == (200, "ok")
    postgres.start()
    until(lambda: get(port, "/readyz") == (200, "ok"), "the recovery")
    pipeline.reaches(6)
    worker.stop()
