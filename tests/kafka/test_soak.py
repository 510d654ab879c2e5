"""A short soak, and proof that its checker can fail."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from broker import CLIENTS, Pipeline, record
from checker import check
from soak import KINDS, PARTITIONS, Soak

from servers import Postgres


def test_short_soak(broker, tmp_path):
    """Both clients at once. They share the broker, so test_crashes.py restarts that."""
    kinds = [kind for kind in KINDS if kind != "restart_broker"]

    def soak(client):
        with Postgres() as postgres, Pipeline(broker, tmp_path, client, PARTITIONS) as pipeline:
            pipeline.db = postgres.url(postgres.create_database())
            return Soak(pipeline, postgres, seed=1).run(4500, kinds, print)

    with ThreadPoolExecutor() as threads:
        for found in threads.map(soak, CLIENTS):
            assert {kind: examples for kind, examples in found.items() if examples} == {}


def dropped(original, parent):
    return original._replace(headers=(("firstseen.parent", parent.encode()),))


A, COPY, B = SENT = [record({"id": n, "story": n[0]}) for n in ("a", "a-copy", "b")]
ORPHANS = "drops whose parent is not their group's in the output"


@pytest.mark.parametrize(
    ("published", "drops", "violations"),
    [
        ([A, B], [dropped(COPY, "a")], {}),
        ([A, B], [], {"lost": ["a-copy"]}),
        ([A, B, B], [dropped(COPY, "a")], {"published twice": ["b"]}),
        ([A, B], [dropped(COPY, "a")] * 2, {"published twice": ["a-copy"]}),
        ([A, COPY, B], [], {"groups with several winners": ["a"]}),
        ([A, B], [dropped(COPY, "b")], {ORPHANS: ["a-copy"]}),
        (
            [B],
            [dropped(COPY, "a")],
            {"lost": ["a"], "groups with no winner": ["a"], ORPHANS: ["a-copy"]},
        ),
        ([A, B._replace(key=b"new")], [dropped(COPY, "a")], {"altered": ["b"]}),
        ([B, A], [dropped(COPY, "a")], {"out of order": ["a"]}),
    ],
)
def test_checker_finds_each_violation(published, drops, violations):
    found = check(SENT, published, drops)
    assert {kind: examples for kind, examples in found.items() if examples} == violations
