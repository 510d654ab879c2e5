import random
from array import array
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from firstseen._core import ffi, lib
from firstseen.errors import UsageError
from firstseen.hamming_index import HammingIndex


def flipped(rng, fingerprint, bits):
    return fingerprint ^ sum(1 << bit for bit in rng.sample(range(64), min(max(bits, 0), 64)))


def scan(stored, query, distance):
    return np.flatnonzero(np.bitwise_count(stored ^ np.uint64(query)) <= distance).tolist()


def check_while_growing(distance, sizes, queries):
    rng = random.Random(distance)
    stored = np.random.default_rng(distance).integers(0, 2**64, sizes[-1], dtype=np.uint64)
    for at in range(5, len(stored), 97):
        stored[at] = flipped(rng, int(stored[rng.randrange(at)]), rng.randrange(3))
    index = HammingIndex(distance)
    for size in sizes:
        index.add(stored[len(index) : size])
        edge = [
            flipped(rng, int(stored[rng.randrange(size)]), distance + rng.choice((-1, 0, 0, 1)))
            for _ in range(queries)
        ]
        assert list(index.search(edge)) == [scan(stored[:size], q, distance) for q in edge]


@pytest.mark.parametrize("distance", range(65))
def test_every_distance_equals_a_scan(distance):
    check_while_growing(distance, [1, 3, 4, 300, 800, 4000], queries=12)


@pytest.mark.parametrize("distance", [0, 1, 2, 3, 4, 6, 7, 8, 11, 12])
def test_wide_keys_equal_a_scan(distance):
    check_while_growing(distance, [20_000, 200_000], queries=100)


def test_signed_and_unsigned_are_one_fingerprint():
    index = HammingIndex(0)
    assert index.add([-1, 2**64 - 1, -(2**63), 0]) == range(4)
    assert index.add(array("q", [-1])) == range(4, 5)
    assert index.add(np.array([0, 9, -1, 9])[::2]) == range(5, 7)
    matches = index.search(iter([2**64 - 1, 2**63, 0, 1]))
    assert list(matches) == [[0, 1, 4, 6], [2], [3, 5], []]
    assert matches[-2] == [3, 5]


def test_nothing_stored_or_nothing_asked():
    assert list(HammingIndex().search([1, 2])) == [[], []]
    assert list(HammingIndex().search([])) == []


def test_a_crowd_of_equal_fingerprints_is_counted_without_being_read():
    crowd = 300_000  # Reading it at each step would take 45 billion steps.
    index = ffi.gc(lib.fs_hamming_index_new(3), lib.fs_hamming_index_free)
    values = ffi.new("uint32_t[2]")
    for value in range(crowd):
        lib.fs_hamming_index_add(index, 0xF0, value)
        assert lib.fs_hamming_index_search(index, 0xF1, values, 2) == value + 1
    assert list(values) == [crowd - 1, crowd - 2]


def test_threads_share_an_index():
    index = HammingIndex(0)

    def add_and_find(seed):
        mine = np.random.default_rng(seed).integers(0, 2**63, 5000)
        return list(index.add(mine)) == [found for [found] in index.search(mine)]

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(add_and_find, range(8)))


@pytest.mark.parametrize("bad", [[2**64], [-(2**63) - 1], [1.0], ["1"], [None], 5, b"12345678"])
def test_what_is_no_fingerprint_is_refused(bad):
    index = HammingIndex()
    with pytest.raises(UsageError, match="64-bit integers"):
        index.add(bad)
    assert len(index) == 0


@pytest.mark.parametrize("distance", [-1, 65, 2.5])
def test_a_bad_distance_is_refused(distance):
    with pytest.raises(UsageError, match="0 to 64"):
        HammingIndex(distance)
