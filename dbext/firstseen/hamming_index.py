"""An index in memory that finds every 64-bit fingerprint within a Hamming distance."""

import operator
import threading
from array import array
from collections.abc import Iterable, Iterator
from typing import Any

from firstseen._core import ffi, lib
from firstseen.errors import UsageError

MAX_SIZE = 2**32 - 1


class Matches:
    """For each query, the ascending positions of the fingerprints that match it.

    In bulk, query i's are `positions[starts[i]:starts[i + 1]]`, in no order.
    """

    def __init__(self, starts: "array[int]", positions: "array[int]") -> None:
        self.starts = starts
        self.positions = positions

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, query: int) -> list[int]:
        query = range(len(self))[query]
        return sorted(self.positions[self.starts[query] : self.starts[query + 1]])

    def __iter__(self) -> Iterator[list[int]]:
        return map(self.__getitem__, range(len(self)))


class HammingIndex:
    """Exact search within `distance` bits. Threads may share one index.

    Fingerprints are ints, signed or unsigned; a NumPy or `array` array of them is read in place.
    Each is known by its position, counted from 0 in the order added.
    """

    def __init__(self, distance: int = 3) -> None:
        if not isinstance(distance, int) or not 0 <= distance <= 64:
            raise UsageError(f"distance is a number of bits from 0 to 64, not {distance!r}")
        index = lib.fs_hamming_index_new(distance)
        if not index:
            raise MemoryError
        self._index = ffi.gc(index, lib.fs_hamming_index_free)
        self._size = 0
        self._lock = threading.Lock()  # The core runs without the GIL.

    def __len__(self) -> int:
        return self._size

    def add(self, fingerprints: Iterable[int]) -> range:
        """Remembers the fingerprints and returns their positions."""
        words = _words(fingerprints)
        with self._lock:
            first = self._size
            if first + len(words) > MAX_SIZE:
                raise UsageError(f"an index holds {MAX_SIZE:,} fingerprints: use several")
            self._size += lib.fs_hamming_index_add_many(self._index, words, len(words), first)
            if self._size < first + len(words):
                raise MemoryError
            return range(first, self._size)

    def search(self, fingerprints: Iterable[int]) -> Matches:
        queries = _words(fingerprints)
        count, done = len(queries), 0
        starts = array("Q", [0]) * (count + 1)
        positions = array("I", [0]) * count
        while done < count:
            positions *= 2
            with (
                self._lock,
                ffi.from_buffer("uint64_t[]", starts) as ends,
                ffi.from_buffer("uint32_t[]", positions) as values,
            ):
                done += lib.fs_hamming_index_search_many(
                    self._index,
                    queries + done,
                    count - done,
                    ends + done + 1,
                    values,
                    starts[done],
                    len(values),
                )
        del positions[starts[count] :]
        return Matches(starts, positions)


def _words(fingerprints: Any) -> Any:
    """The fingerprints as a C array."""
    if isinstance(fingerprints, bytes | bytearray):
        raise UsageError("fingerprints are 64-bit integers, not bytes: use array('q', data)")
    if _is_packed(fingerprints):
        return ffi.from_buffer("uint64_t[]", fingerprints)
    try:
        signed = map(operator.index, fingerprints)
        words = array("Q", [n + 2**64 if -(2**63) <= n < 0 else n for n in signed])
    except (TypeError, OverflowError) as error:
        raise UsageError(f"give a list or an array of 64-bit integers: {error}") from None
    return ffi.from_buffer("uint64_t[]", words)


def _is_packed(fingerprints: Any) -> bool:
    try:
        view = memoryview(fingerprints)
    except TypeError:
        return False
    return view.format in "qQlL" and view.itemsize == 8 and view.ndim == 1 and view.c_contiguous
