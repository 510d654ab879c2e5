"""SQLite as a Database."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from firstseen.errors import StoreError, StoreUnavailable, UsageError
from firstseen.store.checkpoints import Checkpoints
from firstseen.store.database import Database, Row

_OLDEST = (3, 35)  # RETURNING
_PASSING = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_PROTOCOL")
_DAMAGED = ("SQLITE_NOTADB", "SQLITE_CORRUPT")
_PARAMETERS_PER_STATEMENT = 960


class SQLite(Database):
    dialect = "sqlite"
    commit_can_be_unknown = False
    # sqlite3 looks for an adapter for each None and bytes, at several times the cost of binding
    # them. It binds floats and bytearrays directly, and SQLite stores NaN as NULL.
    null = float("nan")
    blob = bytearray

    def __init__(self, path: str, lock_timeout: float) -> None:
        super().__init__(path, lock_timeout)
        if not path:
            raise UsageError("the database's path is empty: give a file's path or postgresql://...")
        if sqlite3.sqlite_version_info < _OLDEST:
            raise StoreError(f"SQLite {sqlite3.sqlite_version} is too old: use 3.35 or later")
        self.name = path
        self.path = real = path if path == ":memory:" else os.path.realpath(path)
        try:
            self._connection = sqlite3.connect(
                real, timeout=lock_timeout, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise StoreError(
                f"cannot open {path}: check that its folder exists and can be written to"
            ) from error
        self._checkpoints = Checkpoints(self._connection)
        try:
            self.execute("PRAGMA synchronous = FULL")
            self.execute("PRAGMA fullfsync = ON")
            if self.execute("PRAGMA page_count") == [(0,)]:
                self._lay_out(time.monotonic() + lock_timeout)
        except BaseException:
            self._connection.close()
            raise

    def _lay_out(self, deadline: float) -> None:
        """Only for a new file: one that exists keeps the journal mode that its owner chose."""
        self.execute("PRAGMA page_size = 32768")
        while True:
            try:
                self.execute("PRAGMA journal_mode = WAL")
                return
            except StoreUnavailable:
                # Of two first starts, SQLite refuses one at once, whatever the busy timeout.
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    @property
    def connection(self) -> sqlite3.Connection:
        self._checkpoints.wait()
        return self._connection

    @property
    def in_transaction(self) -> bool:
        try:
            return bool(self._connection.in_transaction)
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def execute(self, sql: str, params: Sequence[Any] = ()) -> list[Row]:
        try:
            with self.mutex:
                rows: list[Row] = self.connection.execute(sql, params).fetchall()
                return rows
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        try:
            with self.mutex:
                self.connection.executemany(sql, rows)
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def insert_columns(self, table: str, columns: Mapping[str, Sequence[Any]]) -> None:
        width = len(columns)
        values: list[Any] = [None] * sum(map(len, columns.values()))
        for place, column in enumerate(columns.values()):
            values[place::width] = column
        # Many rows a statement: stepping one costs as much as binding half a dozen values.
        # OR FAIL spares SQLite a statement journal; the caller's transaction does the undoing.
        start = f"INSERT OR FAIL INTO {table} ({', '.join(columns)}) VALUES "
        row, done = f"({', '.join('?' * width)})", 0
        for rows in (max(1, _PARAMETERS_PER_STATEMENT // width), 1):
            step = rows * width
            firsts = range(done, len(values) - step + 1, step)
            if firsts:
                statement = start + ", ".join([row] * rows)
                self.execute_many(statement, (values[first : first + step] for first in firsts))
                done = firsts[-1] + step

    def among(self, values: Sequence[int] | Sequence[str]) -> tuple[str, Any]:
        if len(values) == 1:
            return "= ?", values[0]
        return "IN (SELECT value FROM json_each(?))", json.dumps(values, ensure_ascii=False)

    def has_table(self, name: str) -> bool:
        return bool(self.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]))

    def version(self) -> object:
        # The first counts the commits of other connections, and the second what this one did.
        return self.execute("PRAGMA data_version"), self._connection.total_changes

    def refuse_if_foreign(self) -> None:
        if self.has_table("firstseen_format") or not self.execute("SELECT 1 FROM sqlite_master"):
            return
        import sqlite_utils  # Not at every start: it loads NumPy and pandas.

        try:
            tables = sqlite_utils.Database(self._connection, execute_plugins=False).table_names()
        except sqlite3.Error as error:
            raise self._failure(error) from error
        if tables and not any(name.startswith("firstseen_") for name in tables):
            raise StoreError(
                f"{self.name} is another program's database (it has the table {tables[0]!r}): name "
                "another file, or pass --adopt (adopt=True) to keep the keyspace in this one"
            )

    def close(self) -> None:
        with self.mutex:
            self.connection.close()

    def _begin(self) -> None:
        self.execute("BEGIN IMMEDIATE")

    def _committed(self) -> None:
        self._checkpoints.start_if_due()

    def _failure(self, error: Exception) -> StoreError:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(_DAMAGED):
            return StoreError(
                f"{self.name} is damaged or is not an SQLite database ({error}): "
                "restore it from a backup, or name another file"
            )
        if code.startswith(_PASSING):
            return StoreUnavailable(f"cannot use {self.name} now: {error}")
        return StoreError(f"{self.name}: {error}")
