"""Radius-3 search of random fingerprints, beside faiss IndexBinaryMultiHash."""

import functools
import sys
import time

import faiss
import numpy as np

import harness
from firstseen.hamming_index import HammingIndex

RADIUS = 3
# (tables, bits a key, bits flipped): the settings that are exact at this radius.
EXACT_SETTINGS = [(4, 16, 0), (2, 20, 1), (2, 24, 1), (2, 32, 1)]


def workload(size, count):
    """Stored fingerprints and queries, every other query 0 to 3 bits from a stored one."""
    rng = np.random.default_rng(0)
    stored = rng.integers(0, 2**64, size, dtype=np.uint64)
    queries = rng.integers(0, 2**64, count, dtype=np.uint64)
    planted = rng.integers(0, size, len(queries[::2]))
    queries[::2] = stored[planted]
    for _ in range(RADIUS):
        flip = rng.random(len(planted)) < 0.75
        queries[::2] ^= flip.astype(np.uint64) << rng.integers(0, 64, len(planted), dtype=np.uint64)
    return stored, queries, planted


def check(starts, positions, stored, queries, planted):
    """Exits unless every planted match was found and a sample of queries equals a scan."""
    found = np.split(np.asarray(positions), np.asarray(starts)[1:-1].astype(np.int64))
    missed = sum(position not in hits for position, hits in zip(planted, found[::2], strict=True))
    for query, hits in zip(queries[:50], found, strict=False):
        near = np.flatnonzero(np.bitwise_count(stored ^ query) <= RADIUS)
        missed += sorted(hits) != near.tolist()
    if missed:
        sys.exit(f"{missed} queries were answered wrongly")


def faiss_search(stored, tables, bits, flips):
    index = faiss.IndexBinaryMultiHash(64, tables, bits)
    index.nflip = flips
    index.add(stored.view(np.uint8).reshape(-1, 8))

    def search(queries):
        # faiss's radius is exclusive.
        starts, _, found = index.range_search(queries.view(np.uint8).reshape(-1, 8), RADIUS + 1)
        return starts, found

    return search


def our_search(stored):
    index = HammingIndex(RADIUS)
    index.add(stored)

    def search(queries):
        matches = index.search(queries)
        return matches.starts, matches.positions

    return search


def best_setting(stored, queries):
    def seconds(setting):
        search = faiss_search(stored, *setting)
        start = time.process_time()
        search(queries[:50_000])
        return time.process_time() - start

    return min(EXACT_SETTINGS, key=seconds)


def main():
    options = harness.parser(__doc__, corpora=False)
    options.add_argument("--size", type=int, default=2_000_000)
    options.add_argument("--queries", type=int, default=200_000)
    args = options.parse_args()
    faiss.omp_set_num_threads(1)
    stored, queries, planted = workload(args.size, args.queries)

    def side(build, *setting):
        built = functools.cache(lambda: build(stored, *setting))

        def run(timer):
            search = built()
            with timer:
                found = search(queries)
            check(*found, stored, queries, planted)

        return run

    setting = harness.apart(lambda: best_setting(stored, queries))
    sides = {
        "firstseen": side(our_search),
        "faiss {}x{} bits, {} flips".format(*setting): side(faiss_search, *setting),
    }
    title = f"radius-{RADIUS} search of {args.size:,} fingerprints, no miss"
    harness.compare(title, sides, args.queries, "queries/s", target=10, runs=args.runs)


if __name__ == "__main__":
    main()
