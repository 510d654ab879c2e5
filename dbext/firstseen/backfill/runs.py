"""The record of runs, which is how one is resumed and how it is found to be undone."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from firstseen.backfill import key
from firstseen.errors import StoreError
from firstseen.keyspace import open as open_keyspace
from firstseen.store import catalog
from firstseen.store.database import Database

RUNNING = "running"
_COLUMNS = "run, table_name, keyspace, plan, judge, state, last_key, counts"


@dataclass(frozen=True)
class Run:
    number: int
    table: str  # as SQL
    keyspace: str
    plan: dict[str, Any]  # what must be the same for the run to be resumed
    judge: str  # the keyspace whose verdicts become marks: the user's own, or a scratch one
    state: str
    last_key: Sequence[object] | None
    counts: Counter[str]

    @property
    def scratch(self) -> str:
        return f"firstseen-backfill-{self.number}"

    def advanced(self, db: Database, **changes: Any) -> "Run":
        """In a transaction, before any mark: saves the changes, unless someone else got there."""
        new = replace(self, **changes)
        if not db.execute(
            "UPDATE firstseen_backfills SET judge = ?, state = ?, last_key = ?, counts = ? "
            "WHERE run = ? AND judge = ? AND state = ? AND last_key = ? AND counts = ? RETURNING 1",
            [*new._progress(), self.number, *self._progress()],
        ):
            raise StoreError(
                f"another process has continued, replaced or restored run {self.number}: "
                "run one backfill of a table at a time"
            )
        return new

    def _progress(self) -> tuple[str, ...]:
        return self.judge, self.state, key.dump(self.last_key), json.dumps(self.counts)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def recorded(db: Database) -> list[Run]:
    """Oldest first."""
    if not db.has_table("firstseen_backfills"):
        return []
    rows = db.execute(f"SELECT {_COLUMNS} FROM firstseen_backfills ORDER BY run")
    return [
        Run(n, table, name, json.loads(plan), judge, state, key.load(last), Counter(json.loads(c)))
        for n, table, name, plan, judge, state, last, c in rows
    ]


def start(db: Database, table: str, keyspace: str, plan: dict[str, Any], direct: bool) -> Run:
    db.execute(
        """CREATE TABLE IF NOT EXISTS firstseen_backfills (
            run integer PRIMARY KEY, table_name text NOT NULL, keyspace text NOT NULL,
            plan text NOT NULL, judge text NOT NULL, state text NOT NULL, last_key text NOT NULL,
            counts text NOT NULL, started_at text NOT NULL
        )"""
    )
    [(number,)] = db.execute("SELECT coalesce(max(run), 0) + 1 FROM firstseen_backfills")
    run = Run(number, table, keyspace, plan, keyspace, RUNNING, None, Counter())
    run = run if direct else replace(run, judge=run.scratch)
    db.execute(
        f"INSERT INTO firstseen_backfills ({_COLUMNS}, started_at) VALUES ({', '.join('?' * 9)})",
        [number, table, keyspace, json.dumps(plan), *run._progress(), now()],
    )
    return run


def drop_scratch(address: str | os.PathLike[str], db: Database) -> None:
    """Deletes the scratch keyspaces of runs that have ended, in whatever way."""
    ended = {run.scratch for run in recorded(db) if run.state != RUNNING}
    for name in ended.intersection(catalog.names(db)):
        with open_keyspace(address, name) as scratch:
            scratch.drop()
