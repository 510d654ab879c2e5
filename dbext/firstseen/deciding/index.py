"""A worker's index of the scopes it has met. It follows the log and never leads it."""

import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from firstseen._core import ffi, lib
from firstseen.errors import damaged
from firstseen.store.blocks import PAGE
from firstseen.store.log import Scope, Store

if TYPE_CHECKING:
    from firstseen.vectors import Neighbours

_FEW = 64  # entries: scopes that lack no more than this are brought up to date in one query
_LATELY_SECONDS = 5
_IDLE_SECONDS = 3600
_SLACK = 4096  # entries


class Diverged(Exception):
    """The log is not the one that the index was built from."""


def succeed(status: int) -> None:
    """Raises what a failing status of the C core stands for."""
    if status == lib.FS_NO_MEMORY:
        raise MemoryError("no memory is left for the keyspace's index: see the docs on sizing")
    if status == lib.FS_DAMAGED:
        raise damaged()


class Index:
    def __init__(self, store: Store, distance: int, vector_distance: float | None) -> None:
        """`distance` is -1 unless the simhash preset is in use."""
        self._store, self._distance, self._vector_distance = store, distance, vector_distance
        self.clear()

    def clear(self) -> None:
        self.scopes: dict[str, Scope] = {}
        self._ids: set[int] = set()  # of every scope whose entries it holds, even one since deleted
        self._met_at: dict[str, float] = {}
        self._review_at = _SLACK
        self._version: object = None
        self._current: set[str] = set()  # the scopes seen to be whole at that version
        self.core = ffi.gc(lib.fs_index_new(self._distance), lib.fs_index_free)
        self.neighbours: Neighbours | None = None
        if self._vector_distance is not None:
            from firstseen import vectors

            self.neighbours = vectors.Neighbours(self._vector_distance)
        if not self.core:
            succeed(lib.FS_NO_MEMORY)

    def __len__(self) -> int:
        return int(lib.fs_index_count(self.core))

    def not_met_lately(self, names: Iterable[str]) -> list[str]:
        """The scopes of which it may lack much."""
        lately = time.monotonic() - _LATELY_SECONDS
        return [name for name in names if self._met_at.get(name, lately) <= lately]

    def follow(self, scopes: Sequence[Scope]) -> None:
        """Reads what was appended to these scopes. On Diverged or any error it ends up empty."""
        now, moved = time.monotonic(), []
        for scope in scopes:
            self._met_at[scope.name] = now
            if scope != self.scopes.get(scope.name):
                moved.append(scope)
        if moved:
            try:
                self._check_history(moved)
                self._read(moved)
            except BaseException:
                self.clear()
                raise

    def is_current(self, names: Sequence[str], version: object) -> bool:
        """Whether it has followed these scopes since the database came to this version."""
        return version is not None and version == self._version and self._current.issuperset(names)

    def mark_current(self, scopes: Sequence[Scope], version: object) -> None:
        if version != self._version:
            self._version, self._current = version, set()
        self._current.update(scope.name for scope in scopes)

    def learn(
        self, scopes: Iterable[Scope], heads: bytes, vectors: Iterable[tuple[int, bytes]]
    ) -> None:
        """Takes in what this worker has just committed, as `follow` would have read it."""
        try:
            self._load(heads)
            self._load_vectors(vectors)
            self._hold(scopes)
        except BaseException as error:
            self.clear()
            if not isinstance(error, Exception):  # else the verdicts stand, and must be delivered
                raise

    def recount(self, swept: Iterable[Scope]) -> None:
        """Notes what this worker's sweep has left of these scopes."""
        for scope in swept:
            if (known := self.scopes.get(scope.name)) and known.end == scope.end:
                self.scopes[scope.name] = scope
                if not scope.entries:  # Its row may be gone.
                    del self.scopes[scope.name], self._met_at[scope.name]

    def shed(self) -> None:
        """Starts afresh once a third of what it holds has been swept or belongs to idle scopes."""
        size = len(self)
        if size < self._review_at:
            return
        self._review_at = size + size // 16 + _SLACK
        recent = time.monotonic() - _IDLE_SECONDS
        in_use = sum(s.entries for s in self.scopes.values() if self._met_at[s.name] > recent)
        if size > in_use * 3 // 2 + _SLACK:
            self.clear()

    def _check_history(self, scopes: Sequence[Scope]) -> None:
        """The last entry that we know of each scope must still be there, from the same commit."""
        expected = {}
        for scope in scopes:
            known = self.scopes.get(scope.name)
            if not known and scope.id in self._ids:  # A restored database uses ids again.
                raise Diverged
            if known and (known.id != scope.id or known.sequence > scope.sequence):
                raise Diverged
            if known and known.sequence and known.end != scope.end:
                expected[known.last] = known.token
        if expected and expected != self._store.blocks.tokens(list(expected)):
            raise Diverged

    def _read(self, scopes: Sequence[Scope]) -> None:
        few: list[int] = []
        for scope in scopes:
            known = self.scopes.get(scope.name)
            after = known.last if known else scope.start
            if scope.last - after <= _FEW:
                few += range(after + 1, scope.last + 1)
            else:
                self._read_range(after, scope.last, 0 if known else scope.entries)
        for at in range(0, len(few), PAGE):
            self._load(self._store.blocks.heads(few[at : at + PAGE]))
            if self.neighbours is not None:
                self._load_vectors(self._store.entries("vector", few[at : at + PAGE]))
        self._hold(scopes)

    def _hold(self, scopes: Iterable[Scope]) -> None:
        for scope in scopes:
            self.scopes[scope.name] = scope
            if scope.sequence:
                self._ids.add(scope.id)

    def _read_range(self, after: int, last: int, expected: int) -> None:
        before, pages = len(self), self._store.blocks.pages(after, last)
        self._load(next(pages, b""))
        if last - after > PAGE:
            more = max(expected - (len(self) - before), 0)
            succeed(lib.fs_index_reserve(self.core, more / max(len(self), 1)))
            # Each page is indexed, in C and without the GIL, while the next is being read.
            with ThreadPoolExecutor(1) as thread:
                loading = thread.submit(self._load, b"")
                for heads in pages:
                    loading.result()
                    loading = thread.submit(self._load, heads)
                loading.result()
        while self.neighbours is not None and (
            rows := self._store.span("vector", after, last, PAGE)
        ):
            self._load_vectors(rows)
            after = rows[-1][0]

    def _load(self, heads: bytes) -> None:
        succeed(lib.fs_index_load(self.core, heads, len(heads)))

    def _load_vectors(self, vectors: Iterable[tuple[Any, ...]]) -> None:
        if self.neighbours is not None and (
            found := {n: vector for n, vector in vectors if vector}
        ):
            self.neighbours.add(list(found), list(found.values()))
