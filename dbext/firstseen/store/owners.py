"""Telling whether the run that owns undelivered entries is still alive."""

import fcntl
import glob
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from typing import IO

from firstseen.errors import StoreError
from firstseen.store.database import Database

LEASE_SECONDS = 10.0


class Owners(ABC):
    @abstractmethod
    def claim(self, owner: int, needed: Callable[[], bool]) -> None:
        """In a writing transaction: shows the owner as alive, at least while `needed` says so."""

    @abstractmethod
    def release(self, owner: int) -> None: ...

    @abstractmethod
    def alive(self, owners: Collection[int]) -> set[int]: ...


class InProcess(Owners):
    """For a database in memory."""

    def __init__(self) -> None:
        self._alive: set[int] = set()

    def claim(self, owner: int, needed: Callable[[], bool]) -> None:
        self._alive.add(owner)

    def release(self, owner: int) -> None:
        self._alive.discard(owner)

    def alive(self, owners: Collection[int]) -> set[int]:
        return self._alive.intersection(owners)


class FileLocks(Owners):
    """An owner holds a lock on a file beside the database. The kernel frees it when it dies."""

    def __init__(self, path: str) -> None:
        self._prefix = f"{path}-run-"
        self._held: dict[int, IO[bytes]] = {}

    def _path(self, owner: int) -> str:
        return f"{self._prefix}{owner:016x}"

    def claim(self, owner: int, needed: Callable[[], bool]) -> None:
        if owner in self._held:
            return
        try:
            # The transaction keeps others from tidying away our file before we have locked it.
            for path in glob.glob(glob.escape(self._prefix) + "[0-9a-f]" * 16):
                if not _is_locked(path):
                    _remove(path)
            self._held[owner] = open(self._path(owner), "wb")  # noqa: SIM115
            fcntl.flock(self._held[owner], fcntl.LOCK_EX)
        except OSError as error:
            raise StoreError(f"cannot lock {self._path(owner)}: {error.strerror}") from error

    def release(self, owner: int) -> None:
        if file := self._held.pop(owner, None):
            _remove(self._path(owner))
            file.close()

    def alive(self, owners: Collection[int]) -> set[int]:
        return {owner for owner in owners if _is_locked(self._path(owner))}


def _is_locked(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _remove(path: str) -> None:
    with suppress(OSError):
        os.remove(path)


class Leases(Owners):
    """An owner renews a lease on the server's clock. A pooler would strand a session lock."""

    _NOW = "extract(epoch FROM clock_timestamp())::float8"

    def __init__(self, db: Database) -> None:
        self._db = db
        self._renewing: dict[int, threading.Event] = {}
        self._mutex = threading.Lock()

    def claim(self, owner: int, needed: Callable[[], bool]) -> None:
        self._db.execute(
            f"INSERT INTO firstseen_leases VALUES (?, {self._NOW} + ?) "
            "ON CONFLICT (owner) DO UPDATE SET expires = excluded.expires",
            [owner, LEASE_SECONDS],
        )
        with self._mutex:
            if owner not in self._renewing:
                released = self._renewing[owner] = threading.Event()
                threading.Thread(
                    target=self._renew, args=(owner, needed, released), daemon=True
                ).start()

    def _renew(self, owner: int, needed: Callable[[], bool], released: threading.Event) -> None:
        while not released.wait(LEASE_SECONDS / 4):
            with self._mutex:
                if not needed():
                    self._renewing.pop(owner, None)
                    return
            # On a connection of its own, since the owner's may be waiting for a lock.
            with suppress(StoreError), closing(self._db.another()) as db:
                sql = f"UPDATE firstseen_leases SET expires = {self._NOW} + ? WHERE owner = ?"
                db.execute(sql, [LEASE_SECONDS, owner])

    def release(self, owner: int) -> None:
        with self._mutex:
            if released := self._renewing.pop(owner, None):
                released.set()
        sql = f"DELETE FROM firstseen_leases WHERE owner = ? OR expires < {self._NOW} - 86400"
        self._db.execute(sql, [owner])

    def alive(self, owners: Collection[int]) -> set[int]:
        # Nobody could renew while the server was down, so a restart counts as a renewal.
        among, values = self._db.among(list(owners))
        rows = self._db.execute(
            f"SELECT owner FROM firstseen_leases WHERE owner {among} AND {self._NOW} < "
            "greatest(expires, extract(epoch FROM pg_postmaster_start_time())::float8 + ?)",
            [values, LEASE_SECONDS],
        )
        return {owner for (owner,) in rows}


def owners_of(db: Database) -> Owners:
    if db.path is None:
        return Leases(db)
    return InProcess() if db.path == ":memory:" else FileLocks(db.path)
