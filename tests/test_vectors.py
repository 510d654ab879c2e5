from decimal import Decimal

import numpy as np
import pytest

from firstseen import vectors
from firstseen.errors import UsageError
from firstseen.vectors import Neighbours, pack


def packed(rows):
    return [pack(row) for row in rows]


def distances(rows, query):
    return 1 - rows @ query / np.linalg.norm(rows, axis=1) / np.linalg.norm(query)


@pytest.mark.parametrize(
    "value", [[1, 0.5], (1.0, Decimal("0.5")), "[1, 0.5]", np.array([1, 0.5], np.float16)]
)
def test_a_vector_is_the_same_however_it_is_written(value):
    assert pack(value) == b"\x00\x00\x80\x3f\x00\x00\x00\x3f"


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ([1, float("nan")], "NaN"),
        ([1, None], "NaN"),
        ("[1, NaN]", "NaN"),
        ([1, 1e300], "infinity"),
        ([0, 1e-300], "zeros"),
        ([[1, 2]], "flat list"),
        ([1, [2]], "flat list"),
        (["1", "2"], "flat list"),
        ({"a": 1}, "flat list"),
        ([], "flat list"),
        ([1] * (vectors.MAX_DIMENSION + 1), "limit"),
    ],
)
def test_a_bad_vector_names_its_fault(value, cause):
    with pytest.raises(UsageError, match=cause):
        pack(value)


def test_small_scopes_equal_brute_force():
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(900, 4)) * rng.uniform(0.01, 100, size=(900, 1))
    scopes = [int(scope) for scope in rng.choice([1, 2, 3], 900, p=[0.8, 0.19, 0.01])]
    numbers = [scope << 36 | at for at, scope in enumerate(scopes[:400])]
    neighbours = Neighbours(0.05)
    for start in range(0, 400, 50):
        neighbours.add(numbers[start : start + 50], packed(rows[start : start + 50]))
    found = neighbours.near([*scopes[400:], 1], [*packed(rows[400:]), None])
    assert found.pop() == []
    assert sum(map(len, found)) > 500
    names = numbers + [-1 - at for at in range(500)]
    for at, hits in enumerate(found, 400):
        exact = distances(rows[:at], rows[at])
        close = [i for i in np.argsort(exact) if exact[i] <= 0.05 and scopes[i] == scopes[at]]
        assert [number for number, _ in hits] == [names[i] for i in close]
        assert [distance for _, distance in hits] == pytest.approx(exact[close], abs=1e-6)


def test_the_graph_finds_neighbours_and_reports_exact_distances(monkeypatch):
    monkeypatch.setattr(vectors, "SCAN_UP_TO", 200)
    rng = np.random.default_rng(2)
    rows = rng.normal(size=(1500, 48))
    neighbours = Neighbours(0.1)
    for end in (100, 1000, 1500):
        start = {100: 0, 1000: 100, 1500: 1000}[end]
        neighbours.add(list(range(start, end)), packed(rows[start:end]))
        # The graph is first absent, then partly built, then whole.
        for queries in (rows[end - 1 : end], rows[: end : end // 50], rows[end - 100 : end]):
            queries = queries + rng.normal(scale=0.4, size=queries.shape)
            found = neighbours.near([0] * len(queries), packed(queries))
            for query, hits in zip(queries, found, strict=True):
                exact = distances(rows[:end], query)
                close = {at: exact[at] for at in np.flatnonzero(exact <= 0.1)}
                assert dict(hits) == pytest.approx(close, abs=1e-6)


def test_a_crowd_is_capped_but_keeps_its_earliest():
    rows = [[1, at / 10_000] for at in range(500)]
    hits = Neighbours(0.1).near([0] * 500, packed(rows))[-1]
    assert len(hits) == 2 * vectors.MAX_HITS
    assert hits[-1][0] == -1


def test_an_equal_vector_is_at_distance_zero():
    vector = packed(np.random.default_rng(3).normal(size=(1, 384)))
    assert Neighbours(0).near([0, 0], vector * 2) == [[], [(-1, 0.0)]]
