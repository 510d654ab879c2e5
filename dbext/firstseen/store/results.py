"""The table behind `once`. It is only a cache: any failure here costs a repeat of the work."""

import hashlib
import logging
import threading
import time
from collections.abc import Sequence
from typing import Any

from firstseen.errors import StoreError
from firstseen.store.database import Database, connect

# How long other processes wait for one that claimed an identity, and may have died since.
CLAIM_SECONDS = 30.0
# After a failure the database is left alone, so that every call does not wait for a timeout.
REST_SECONDS = 5.0
SWEEP_SECONDS = 60.0
LOCK_SECONDS = 5.0

_TABLE = """CREATE TABLE firstseen_once (
    identity TEXT PRIMARY KEY, value TEXT, made BIGINT, expires BIGINT, seal TEXT)"""
_WRITE = """INSERT INTO firstseen_once (identity, value, made, expires, seal) VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (identity) DO UPDATE
    SET value = excluded.value, made = excluded.made, expires = excluded.expires,
        seal = excluded.seal"""
_CLAIM = f"{_WRITE} WHERE coalesce(firstseen_once.seal, '') = ? RETURNING 1"

log = logging.getLogger(__name__)


class Results:
    """A row is a kept value, or without one a process's claim that it is at work."""

    def __init__(self, db: str) -> None:
        self._db = db
        self._database: Database | None = None
        self._lock = threading.Lock()
        self._claims: dict[str, str] = {}
        self._rest_until = self._sweep_at = 0.0

    def find_or_claim(self, key: str, ttl: float) -> str | None:
        """The kept JSON, waiting for it if another process is at work. None: do the work."""
        pause = 0.005
        give_up = time.monotonic() + CLAIM_SECONDS
        while time.monotonic() < give_up:
            rows = self._execute(
                "SELECT value, made, expires, seal FROM firstseen_once WHERE identity = ?", [key]
            )
            if rows is None:
                return None
            value, made, expires, seal = rows[0] if rows else (None, 0, 0, None)
            now = _now()
            if seal != _seal(key, value, made, expires) or now >= min(expires, made + ttl * 1e6):
                claim = _row(key, None, CLAIM_SECONDS)
                won = self._execute(_CLAIM, [*claim, seal or ""])
                if won != []:
                    self._claims[key] = claim[-1]
                    return None
            elif value is not None:
                return str(value)
            time.sleep(pause)
            pause = min(2 * pause, 0.25)
        return None

    def settle(self, key: str, value: str | None, ttl: float) -> None:
        """Keep the value, or without one give up the claim."""
        seal = self._claims.pop(key, "")
        if value is None:
            self._execute("DELETE FROM firstseen_once WHERE identity = ? AND seal = ?", [key, seal])
        else:
            self._execute(_WRITE, _row(key, value, ttl))
        if time.monotonic() >= self._sweep_at:
            self._sweep_at = time.monotonic() + SWEEP_SECONDS
            self._execute("DELETE FROM firstseen_once WHERE expires <= ?", [_now()])

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _execute(self, sql: str, values: Sequence[Any]) -> list[Any] | None:
        """None if the database failed."""
        with self._lock:
            if time.monotonic() < self._rest_until:
                return None
            try:
                if self._database is None:
                    self._database = connect(self._db, lock_timeout=LOCK_SECONDS)
                    _create_table(self._database)
                return list(self._database.execute(sql, values))
            except StoreError as error:
                log.warning("once: working without the database for now: %s", error)
                self._rest_until = time.monotonic() + REST_SECONDS
                self._disconnect()
                return None

    def _disconnect(self) -> None:
        database, self._database = self._database, None
        if database is not None:
            database.close()


def _create_table(database: Database) -> None:
    if database.has_table("firstseen_once"):
        return
    database.refuse_if_foreign()
    try:
        with database.transaction():
            database.execute(_TABLE)
            database.execute("CREATE INDEX firstseen_once_expires ON firstseen_once (expires)")
    except StoreError:
        if not database.has_table("firstseen_once"):  # or another process was first
            raise


def _now() -> int:
    return time.time_ns() // 1000


def _row(key: str, value: str | None, seconds: float) -> list[Any]:
    made = _now()
    expires = made + round(seconds * 1e6)
    return [key, value, made, expires, _seal(key, value, made, expires)]


def _seal(*columns: object) -> str:
    """Shows damage that left the row well-formed."""
    return hashlib.sha256(ascii(columns).encode()).hexdigest()[:16]
