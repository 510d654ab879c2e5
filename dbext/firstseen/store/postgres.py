"""Postgres as a Database.

Nothing outlives a transaction on the server (no session lock, setting or prepared statement),
so it works behind a pooler in transaction mode.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import count
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from firstseen.errors import StoreError, StoreUnavailable, UsageError
from firstseen.store.database import Database, LockFreed, Row

_CONNECTION_DEFAULTS = {
    "connect_timeout": 10,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
_QUOTED_OR_PLACEHOLDER = re.compile(r"""'[^']*'|"[^"]*"|\?""")

# The server ends a worker that freezes between statements. One that freezes in the middle of a
# statement is still "active" and deaf to every timeout, so whoever waits for it has to end it.
_END_FROZEN_WORKERS = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE application_name = 'firstseen transaction' AND datname = current_database()
      AND state = 'active' AND wait_event_type = 'Client'
      AND query_start < now() - make_interval(secs => ?)
"""


@lru_cache(maxsize=256)
def _numbered(sql: str) -> str:
    numbers = count(1)
    return _QUOTED_OR_PLACEHOLDER.sub(lambda m: f"${next(numbers)}" if m[0] == "?" else m[0], sql)


def _parameters(url: str) -> dict[str, Any]:
    # The driver's messages quote the URL, or the part of a password that it took for a host.
    with suppress(psycopg.Error, UnicodeError):
        given: dict[str, Any] = conninfo_to_dict(url)
        if not any("@" in given.get(part, "") for part in ("host", "port", "dbname")):
            return {**_CONNECTION_DEFAULTS, **given, "client_encoding": "UTF8"}
    raise UsageError(
        "cannot read the Postgres URL: write postgresql://user:password@host:port/database, "
        "with any @ / ? or % in the password percent-encoded"
    )


class Postgres(Database):
    dialect = "postgres"
    commit_can_be_unknown = True
    for_update = "FOR UPDATE"
    for_update_if_free = "FOR UPDATE SKIP LOCKED"

    def __init__(self, url: str, lock_timeout: float) -> None:
        super().__init__(url, lock_timeout)
        self._parameters = _parameters(url)
        # Half, so that a frozen worker is gone before those who wait for it give up.
        self._frozen_after = lock_timeout / 2
        self._begin_sql = f"""
            BEGIN ISOLATION LEVEL READ COMMITTED;
            SET LOCAL application_name = 'firstseen transaction';
            SET LOCAL jit = off;
            SET LOCAL lock_timeout = {round(lock_timeout * 1000)};
            SET LOCAL idle_in_transaction_session_timeout = {round(self._frozen_after * 1000)};
            SELECT set_config('synchronous_commit', 'on', true)
            WHERE current_setting('synchronous_commit') = 'off'
        """
        self._column_types: dict[tuple[str, ...], list[int]] = {}
        self._begun = self._closed = False
        self._connection = self._connect()

    def _connect(self) -> psycopg.Connection[Row]:
        try:
            return psycopg.connect(autocommit=True, prepare_threshold=None, **self._parameters)
        except psycopg.Error as error:
            raise StoreUnavailable(f"cannot connect to Postgres: {_first_line(error)}") from None

    @property
    def connection(self) -> psycopg.Connection[Row]:
        """A lost connection is replaced, but never in the middle of a transaction."""
        if self._connection.closed and not (self._begun or self._closed):
            self._connection = self._connect()
        return self._connection

    @property
    def in_transaction(self) -> bool:
        return self._connection.info.transaction_status == TransactionStatus.INTRANS

    @contextmanager
    def _cursor(self) -> Iterator[psycopg.RawCursor[Row]]:
        with self.mutex:
            try:
                with psycopg.RawCursor(self.connection) as cursor:
                    yield cursor
            except psycopg.Error as error:
                raise self._failure(error) from error
            except ValueError as error:
                # Cut off in a COPY behind a pooler, the driver gets two errors and expects one.
                if not self._connection.closed:
                    raise
                raise StoreUnavailable(
                    "Postgres is unavailable: the connection was lost"
                ) from error

    def execute(self, sql: str, params: Sequence[Any] = ()) -> list[Row]:
        with self._cursor() as cursor:
            if params:
                cursor.execute(_numbered(sql), params, binary=True)
            else:
                cursor.execute(sql)
            return cursor.fetchall() if cursor.rownumber is not None else []

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._cursor() as cursor:
            cursor.executemany(_numbered(sql), rows)

    def insert_columns(self, table: str, columns: Mapping[str, Sequence[Any]]) -> None:
        listed = ", ".join(columns)
        with self._cursor() as cursor:
            if not (types := self._column_types.get((table, *columns))):
                cursor.execute(f"SELECT {listed} FROM {table} LIMIT 0")
                types = [column.type_code for column in cursor.description or ()]
                self._column_types[table, *columns] = types
            with cursor.copy(f"COPY {table} ({listed}) FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(types)
                for row in zip(*columns.values(), strict=True):
                    copy.write_row(row)

    def among(self, values: Sequence[int] | Sequence[str]) -> tuple[str, Any]:
        if values and isinstance(values[0], int):
            return "= ANY(?::bigint[])", "{" + ",".join(map(str, values)) + "}"
        return "= ANY(?)", list(values)

    def has_table(self, name: str) -> bool:
        # Not to_regclass: its cache can miss a table committed while we waited for a lock.
        sql = """
            SELECT 1 FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relname = ? AND nspname = ANY(current_schemas(false))
        """
        return bool(self.execute(sql, [name]))

    def close(self) -> None:
        with self.mutex:
            self._closed = True
            self._connection.close()

    def _begin(self) -> None:
        self.execute(self._begin_sql)
        self._begun = True

    def _roll_back(self) -> None:
        self._begun = False
        status = self._connection.info.transaction_status
        if status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
            self.execute("ROLLBACK")
        elif status != TransactionStatus.IDLE:
            self._connection.close()

    def _failure(self, error: psycopg.Error) -> StoreError:
        cause = _first_line(error)
        if self._closed:
            return StoreError("the database has been closed")
        if isinstance(error, psycopg.errors.LockNotAvailable):
            with suppress(StoreError):
                self._roll_back()
                if self.execute(_END_FROZEN_WORKERS, [self._frozen_after]):
                    return LockFreed("a frozen worker held the lock, and has been cut off")
        if isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
            self._connection.close()  # after a failover, the same address may reach the new primary
        if isinstance(error, psycopg.OperationalError) or self._connection.closed:
            return StoreUnavailable(f"Postgres is unavailable: {cause}")
        return StoreError(f"Postgres refused: {cause}")


def _first_line(error: Exception) -> str:
    return " ".join(str(error).strip().partition("\n")[0].split())
