"""Embeddings: the earlier documents of a scope that lie within a cosine distance."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import orjson

from firstseen.errors import UsageError
from firstseen.store.log import SEQUENCE_BITS

try:
    import numpy as np
    from numpy.typing import NDArray
    from usearch.index import Index
except ImportError as error:
    raise UsageError("vectors need an extra: pip install 'firstseen[vectors]'") from error

MAX_DIMENSION = 16_384
# Up to this many vectors a scan is exact and costs less than a graph's upkeep.
SCAN_UP_TO = 8192
MAX_HITS = 64
_QUERIES_AT_ONCE = 256
_LINKED_A_QUERY = 8
_PLANES = 512
# Covers the rounding of a float32 product, so that the exact check has the last word.
_ROUNDING = 1e-4

Matrix = NDArray[np.float32]
Rows = NDArray[np.intp]
Hit = tuple[int, float]


def pack(value: Any) -> bytes:
    """A document's vector as little-endian float32, from numbers or their JSON text."""
    try:
        numbers = np.asarray(orjson.loads(value) if isinstance(value, str) else value)
        if numbers.dtype == object:  # decimals and very large integers
            numbers = numbers.astype(np.float64)
    except (ValueError, TypeError, OverflowError):
        numbers = np.empty(0)
    if numbers.dtype.kind not in "fiu" or numbers.ndim != 1 or not numbers.size:
        raise UsageError("a vector must be a flat list of numbers, without NaN or null")
    if numbers.size > MAX_DIMENSION:
        raise UsageError(f"a vector has {numbers.size} dimensions; the limit is {MAX_DIMENSION}")
    if not float(np.abs(numbers).max()) <= float(np.finfo(np.float32).max):
        raise UsageError("a vector holds NaN or infinity; embed that document again")
    vector = numbers.astype("<f4")
    if not vector.any():
        raise UsageError("a vector is all zeros, so it has no direction; leave it out instead")
    return vector.tobytes()


class Neighbours:
    """The committed vectors of a keyspace, by scope: a cache of the database."""

    def __init__(self, max_distance: float) -> None:
        self._max_distance = max_distance
        self._scopes: defaultdict[int, _Scope] = defaultdict(_Scope)

    def add(self, numbers: list[int], vectors: list[bytes]) -> None:
        """Remember the vectors of the entries with these numbers."""
        for scope, places in _by_scope(enumerate(n >> SEQUENCE_BITS for n in numbers)).items():
            self._scopes[scope].add([numbers[i] for i in places], _unit(vectors[i] for i in places))

    def link_all(self) -> None:
        """Finish the graphs now. Otherwise they grow with use, and what they lack is scanned."""
        for scope in self._scopes.values():
            scope.link(len(scope.numbers))

    def near(self, scopes: list[int], vectors: list[bytes | None]) -> list[list[Hit]]:
        """For each document of a batch, its (number, distance) hits, nearest first.

        An earlier document of the batch has the number -1 - its index. Ties go to the earliest.
        """
        hits: list[list[Hit]] = [[] for _ in vectors]
        for scope, places in _by_scope((i, s) for i, s in enumerate(scopes) if vectors[i]).items():
            queries = _unit(filter(None, (vectors[i] for i in places)))
            stored = self._scopes.get(scope)
            for start in range(0, len(places), _QUERIES_AT_ONCE):
                block = queries[start : start + _QUERIES_AT_ONCE]
                if stored:
                    for at, rows in enumerate(stored.candidates(block, self._max_distance), start):
                        found = self._checked(queries[at], stored.vectors, rows)
                        hits[places[at]] += [(stored.numbers[row], d) for row, d in found]
                earlier = queries[: start + len(block)]
                for at, rows in enumerate(_scan(block, earlier, self._max_distance, start), start):
                    found = self._checked(queries[at], queries, rows)
                    hits[places[at]] += [(-1 - places[row], d) for row, d in found]
        for found in hits:
            found.sort(key=lambda hit: hit[1])
        return hits

    def _checked(self, query: Matrix, vectors: Matrix, rows: Rows) -> list[Hit]:
        if not len(rows):
            return []
        # Between unit vectors this is 1 - cosine, and exactly 0 for equal ones.
        distances = np.square(vectors[rows] - query, dtype=np.float64).sum(axis=1) / 2
        within = distances <= self._max_distance
        return list(zip(rows[within].tolist(), distances[within].tolist(), strict=True))


class _Scope:
    """Unit vectors in order of arrival, and an HNSW graph of them once they are many."""

    def __init__(self) -> None:
        self.numbers: list[int] = []
        self.vectors: Matrix = np.empty((0, 0), np.float32)
        self._graph: _Graph | None = None

    def add(self, numbers: list[int], vectors: Matrix) -> None:
        start, end = len(self.numbers), len(self.numbers) + len(numbers)
        if end > len(self.vectors):
            grown = np.empty((max(end, start * 3 // 2), vectors.shape[1]), np.float32)
            if start:
                grown[:start] = self.vectors[:start]
            self.vectors = grown
        self.vectors[start:end] = vectors
        self.numbers += numbers

    def candidates(self, queries: Matrix, max_distance: float) -> list[Rows]:
        """For each query, the rows that may be within `max_distance`, in order of arrival."""
        # The graph grows a little with each search, so that a start never waits for all of it.
        self.link(_LINKED_A_QUERY * len(queries))
        linked = len(self._graph) if self._graph else 0
        scanned = _scan(queries, self.vectors[linked : len(self.numbers)], max_distance)
        if not self._graph:
            return scanned
        found = self._graph.search(queries)
        return [np.append(old, new + linked) for old, new in zip(found, scanned, strict=True)]

    def link(self, count: int) -> None:
        """Move up to `count` more vectors into the graph, if the scope is large enough for one."""
        if len(self.numbers) > SCAN_UP_TO:
            self._graph = self._graph or _Graph(self.vectors[:SCAN_UP_TO])
            self._graph.add(self.vectors[len(self._graph) : len(self.numbers)][:count])


class _Graph:
    """HNSW over the sides that vectors take of random planes, which is cheap at any dimension."""

    def __init__(self, sample: Matrix) -> None:
        # Through the centre, since many models keep all their vectors in one narrow cone.
        self._centre = sample.mean(axis=0)
        rng = np.random.default_rng(0)
        self._planes = rng.standard_normal((sample.shape[1], _PLANES), np.float32)
        self._index = Index(
            ndim=_PLANES,
            metric="hamming",
            dtype="b1",
            connectivity=32,
            expansion_add=96,
            expansion_search=256,
        )

    def __len__(self) -> int:
        return len(self._index)

    def add(self, vectors: Matrix) -> None:
        if len(vectors):
            # One thread, so that the same entries make the same graph.
            rows = np.arange(len(self), len(self) + len(vectors))
            self._index.add(rows, self._sides(vectors), threads=1)

    def search(self, queries: Matrix) -> list[Rows]:
        found = self._index.search(self._sides(queries), MAX_HITS, threads=1)
        each: Any = [found] if len(queries) == 1 else found
        return [np.sort(matches.keys).astype(np.intp) for matches in each]

    def _sides(self, vectors: Matrix) -> NDArray[np.uint8]:
        return np.packbits((vectors - self._centre) @ self._planes > 0, axis=1)


def _by_scope(scopes: Iterable[tuple[int, int]]) -> dict[int, list[int]]:
    places = defaultdict(list)
    for place, scope in scopes:
        places[scope].append(place)
    return places


def _unit(packed: Iterable[bytes]) -> Matrix:
    vectors = np.array([np.frombuffer(vector, "<f4") for vector in packed], np.float64)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors.astype(np.float32)


def _scan(
    queries: Matrix, vectors: Matrix, max_distance: float, first: int | None = None
) -> list[Rows]:
    """Candidates by brute force. If the queries are vectors[first:], only the rows before each."""
    found = []
    for at, cosines in enumerate(queries @ vectors.T):
        end = None if first is None else first + at
        rows = (cosines[:end] >= 1 - max_distance - _ROUNDING).nonzero()[0]
        if len(rows) > MAX_HITS:
            # The nearest of a crowd may all have been dropped in favour of its earliest.
            nearest = rows[np.argsort(-cosines[rows], kind="stable")[:MAX_HITS]]
            rows = np.union1d(nearest, rows[:MAX_HITS])
        found.append(rows)
    return found
