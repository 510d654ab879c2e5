"""Recall of the vector rule's search against brute force.

Without --vectors they are generated to resemble sentence embeddings: 384 dimensions of falling
variance, in topics of uneven size. Each query is a stored vector moved by up to the rule's
distance. Recall is the share of all true neighbours within that distance that are found.
"""

import time

import numpy as np

import harness
from firstseen.vectors import MAX_HITS, Neighbours

DIMENSION = 384


def unit(rows):
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def generated(count, rng):
    def directions(count):
        spread = np.arange(8, DIMENSION + 8, dtype=np.float32) ** -0.5
        return unit(rng.standard_normal((count, DIMENSION), np.float32) * spread)

    topics = directions(count // 100 + 1)
    topic = (len(topics) * rng.random(count) ** 2).astype(int)
    rows = topics[topic] + directions(count) * rng.uniform(0.4, 1.4, (count, 1)).astype(np.float32)
    rotation, _ = np.linalg.qr(rng.standard_normal((DIMENSION, DIMENSION), np.float32))
    return unit(rows @ rotation)


def moved(rows, count, distance, rng):
    """Vectors at up to `distance` from stored ones, each in the direction of another."""
    start, other = rows[rng.choice(len(rows), (2, count), replace=False)]
    aside = unit(other - start * (start * other).sum(axis=1, keepdims=True))
    cosine = 1 - rng.uniform(0, distance, (count, 1))
    return unit(start * cosine + aside * np.sqrt(1 - cosine**2))


def main():
    options = harness.parser(__doc__, corpora=False)
    options.add_argument("--count", type=int, default=200_000)
    options.add_argument("--queries", type=int, default=2000)
    options.add_argument("--distance", type=float, default=0.1)
    options.add_argument("--vectors", help="a .npy file of real embeddings, one a row")
    args = options.parse_args()
    rng = np.random.default_rng(1)
    rows = unit(np.load(args.vectors)) if args.vectors else generated(args.count, rng)
    queries = moved(rows, args.queries, args.distance, rng)
    packed = [query.tobytes() for query in queries]

    neighbours = Neighbours(args.distance)
    started = time.process_time()
    neighbours.add(list(range(len(rows))), [row.tobytes() for row in rows])
    neighbours.link_all()
    built = time.process_time()
    found = neighbours.near([0] * len(packed), packed)
    searched = time.process_time()

    right = wanted = 0
    for start in range(0, len(queries), 100):
        for hits, distances in zip(
            found[start:], 1 - queries[start : start + 100] @ rows.T, strict=False
        ):
            within = set(np.flatnonzero(distances <= args.distance).tolist())
            right += len(within & {number for number, _ in hits})
            wanted += min(len(within), MAX_HITS)
    title = f"{len(rows):,} {'given' if args.vectors else 'generated'} vectors"
    harness.report(f"{title}, indexing", len(rows) / (built - started), "vectors a CPU second")
    harness.report(
        f"{title}, search of the whole graph",
        len(queries) / (searched - built),
        "queries a CPU second",
    )
    harness.report(f"{title}, neighbours missed of {wanted:,}", wanted - right, "vectors")
    harness.report(f"{title}, recall", right / wanted, "of brute force's", at_least=0.99)


if __name__ == "__main__":
    main()
