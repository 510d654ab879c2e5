"""Embeddings: the earlier documents of a scope that lie within a cosine distance."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import orjson

from firstseen.errors import UsageError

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
_SCOPE_SHIFT = 36
_QUERIES_AT_ONCE = 256
# Covers the rounding of a float32 product, so that the exact check has the last word.
_ROUNDING = 1e-4

Matrix = NDArray[np.float32]
Rows = NDArray[np.intp]
Hit = tuple[int, float]


def pack(value: Any, dimension: int | None = None) -> bytes:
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
    if dimension is not None and numbers.size != dimension:
        raise UsageError(
            f"a vector has {numbers.size} dimensions where the keyspace's have {dimension}; "
            "embed with the keyspace's model, or use another keyspace"
        )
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
        for scope, places in _by_scope(enumerate(n >> _SCOPE_SHIFT for n in numbers)).items():
            self._scopes[scope].add([numbers[i] for i in places], _unit(vectors[i] for i in places))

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
        self._graph: Index | None = None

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
        vectors = self.vectors[: len(self.numbers)]
        if len(vectors) <= SCAN_UP_TO:
            return _scan(queries, vectors, max_distance)
        if self._graph is None:
            self._graph = Index(
                ndim=vectors.shape[1],
                metric="cos",
                dtype="i8",
                connectivity=32,
                expansion_add=128,
                expansion_search=256,
            )
        for start in range(len(self._graph), len(vectors), SCAN_UP_TO):
            fresh = vectors[start : start + SCAN_UP_TO]
            # One thread, so that the same entries always make the same graph.
            self._graph.add(np.arange(start, start + len(fresh)), _coarse(fresh), threads=1)
        found = self._graph.search(_coarse(queries), MAX_HITS, threads=1)
        each: Any = [found] if len(queries) == 1 else found
        # The graph's distances are of 8-bit vectors, so they only rule out the clearly far.
        return [np.sort(m.keys[m.distances <= max_distance + 0.05]).astype(np.intp) for m in each]


def _by_scope(scopes: Iterable[tuple[int, int]]) -> dict[int, list[int]]:
    places = defaultdict(list)
    for place, scope in scopes:
        places[scope].append(place)
    return places


def _unit(packed: Iterable[bytes]) -> Matrix:
    vectors = np.array([np.frombuffer(vector, "<f4") for vector in packed], np.float64)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors.astype(np.float32)


def _coarse(vectors: Matrix) -> NDArray[np.int8]:
    scaled = vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True))
    return np.asarray(scaled.round(), np.int8)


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
