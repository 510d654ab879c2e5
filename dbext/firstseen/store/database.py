"""What firstseen needs of a database. SQL is written once, with `?` placeholders."""

import os
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self

from firstseen.errors import StoreError, StoreUnavailable, UsageError

Row = tuple[Any, ...]

_ADDRESS = re.compile(r"://|^postgres(ql)?:/|(^| )(host|password|dbname) *=", re.IGNORECASE)


class LockFreed(StoreUnavailable):
    """A lock was held by a frozen worker, which has now been cut off: try again at once."""


class Database(ABC):
    """One connection. Threads may share it; a transaction is one thread's until it ends."""

    dialect: str
    #: The SQLite file, or ":memory:".
    path: str | None = None
    #: Whether a commit can take effect even though the call for it failed.
    commit_can_be_unknown: bool
    #: The forms of NULL and of bytes that the driver sends fastest.
    null: object = None
    blob: type[bytes | bytearray] = bytes
    #: What makes a query lock its rows, and the same leaving out those that others hold. They are
    #: empty where a transaction locks everything.
    for_update = for_update_if_free = ""

    def __init__(self, address: str, lock_timeout: float) -> None:
        self.mutex = threading.RLock()
        self._opened_with = address, lock_timeout

    def another(self) -> Self:
        """A second connection to the same database."""
        return type(self)(*self._opened_with)

    @property
    @abstractmethod
    def connection(self) -> Any:
        """The driver's own connection."""

    @property
    @abstractmethod
    def in_transaction(self) -> bool: ...

    @abstractmethod
    def execute(self, sql: str, params: Sequence[Any] = ()) -> list[Row]: ...

    @abstractmethod
    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    @abstractmethod
    def insert_columns(self, table: str, columns: Mapping[str, Sequence[Any]]) -> None:
        """Appends rows as fast as the database allows. Names go into the SQL as they are."""

    def insert(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """The same, given a row at a time."""
        if values := list(zip(*rows, strict=True)):
            self.insert_columns(table, dict(zip(columns, values, strict=True)))

    @abstractmethod
    def among(self, values: Sequence[int] | Sequence[str]) -> tuple[str, Any]:
        """SQL that tests whether what precedes it is one of the values, and its one parameter."""

    @abstractmethod
    def has_table(self, name: str) -> bool: ...

    def version(self) -> object:
        """A value that changes with the database's contents, or None if that costs a query."""
        return None

    def refuse_if_foreign(self) -> None:  # noqa: B027
        """Raises StoreError if it looks like another program's own file."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _begin(self) -> None: ...

    def _committed(self) -> None:  # noqa: B027
        """Must not fail."""

    @contextmanager
    def transaction(self, commit: bool = True) -> Iterator[None]:
        """A writing transaction. It is durable once the block has ended without an error."""
        with self.mutex:
            if self.in_transaction:
                raise UsageError("a transaction is open: do not use the keyspace from its chooser")
            try:
                self._begin()
                yield
                if not self.in_transaction:
                    raise StoreError(
                        "the transaction failed or was ended early, so its lock is lost"
                    )
                if commit:
                    self.execute("COMMIT")
                    self._committed()
            finally:
                with suppress(StoreError):
                    self._roll_back()

    def _roll_back(self) -> None:
        if self.in_transaction:
            self.execute("ROLLBACK")


def is_postgres(db: str | os.PathLike[str]) -> bool:
    """Whether `db` is a Postgres URL rather than a path."""
    if isinstance(db, str) and db.startswith(("postgresql://", "postgres://")):
        return True
    if _ADDRESS.search(os.fspath(db)):  # not quoted: it may hold a password
        raise UsageError(
            "give the database as a file's path, or as a URL that starts postgresql://"
        )
    return False


def connect(db: str | os.PathLike[str], lock_timeout: float = 30.0) -> Database:
    """Opens an SQLite file, creating it if need be, or a Postgres URL."""
    if is_postgres(db):
        from firstseen.store.postgres import Postgres

        return Postgres(os.fspath(db), lock_timeout)

    from firstseen.store.sqlite import SQLite

    return SQLite(os.fspath(db), lock_timeout)
