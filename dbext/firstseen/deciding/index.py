"""A worker's index of the scopes it has met. It follows the log and never leads it."""

import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter
from typing import TYPE_CHECKING

from firstseen._core import ffi, lib
from firstseen.errors import StoreError
from firstseen.store.database import Row
from firstseen.store.log import PAGE, Scope, Store, head_field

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
        raise StoreError("an entry of the keyspace is damaged: restore the database from a backup")


class Index:
    def __init__(self, store: Store, distance: int, vector_distance: float | None) -> None:
        """`distance` is -1 unless the simhash preset is in use."""
        self._store, self._distance, self._vector_distance = store, distance, vector_distance
        self._columns = "head" if vector_distance is None else "head, vector"
        self.clear()

    def clear(self) -> None:
        self.scopes: dict[str, Scope] = {}
        self._met_at: dict[str, float] = {}
        self._review_at = _SLACK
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

    def learn(
        self, scopes: Iterable[Scope], heads: bytes, vectors: Iterable[tuple[int, bytes]]
    ) -> None:
        """Takes in what this worker has just committed, as `follow` would have read it."""
        try:
            self._load(heads, vectors)
            self.scopes.update((scope.name, scope) for scope in scopes)
        except BaseException as error:
            self.clear()
            if not isinstance(error, Exception):  # else the verdicts stand, and must be delivered
                raise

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
            if known and (known.id != scope.id or known.sequence > scope.sequence):
                raise Diverged
            if known and known.sequence:
                expected[known.last] = known.token
        if expected:
            rows = self._store.entries("head", list(expected))
            if expected != {number: head_field(head, "token") for number, head in rows}:
                raise Diverged

    def _read(self, scopes: Sequence[Scope]) -> None:
        few: list[int] = []
        for scope in scopes:
            known = self.scopes.get(scope.name)
            after = known.last if known else scope.start
            if scope.last - after <= _FEW:
                few += range(after + 1, scope.last + 1)
                continue
            pages = self._store.pages(self._columns, after, scope.last)
            self._load_rows(next(pages, []))
            if scope.last - after > PAGE and len(self):
                if not known:
                    succeed(
                        lib.fs_index_reserve(self.core, max(scope.entries - PAGE, 0) / len(self))
                    )
                self._load_pages(pages)
        for at in range(0, len(few), PAGE):
            self._load_rows(self._store.entries(self._columns, few[at : at + PAGE]))
        self.scopes.update((scope.name, scope) for scope in scopes)

    def _load_pages(self, pages: Iterable[list[Row]]) -> None:
        """Indexes each page, in C and without the GIL, while the next is being read."""
        with ThreadPoolExecutor(1) as thread:
            loading = thread.submit(self._load_rows, [])
            for rows in pages:
                loading.result()
                loading = thread.submit(self._load_rows, rows)
            loading.result()

    def _load_rows(self, rows: list[Row]) -> None:
        try:
            heads = b"".join(map(itemgetter(1), rows))
        except TypeError:
            heads = b"?"
        self._load(heads, ((row[0], row[2]) for row in rows if row[2]))

    def _load(self, heads: bytes, vectors: Iterable[tuple[int, bytes]]) -> None:
        succeed(lib.fs_index_load(self.core, heads, len(heads)))
        if self.neighbours is not None and (found := dict(vectors)):
            self.neighbours.add(list(found), list(found.values()))
