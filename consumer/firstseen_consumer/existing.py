"""Opens a keyspace to look at, without making a database or its tables."""

import os
from contextlib import closing

from firstseen.errors import UsageError
from firstseen.keyspace import Keyspace
from firstseen.store import catalog
from firstseen.store.database import connect, is_postgres
from firstseen_consumer.options import KeyspaceOptions


def _keyspaces(db: str) -> list[str]:
    if not is_postgres(db) and not (os.path.exists(db) and os.path.getsize(db)):
        raise UsageError(f"there is no database at {db}. Check --db.")
    with closing(connect(db)) as database:
        return catalog.names(database)


def open_existing(keyspace: KeyspaceOptions) -> Keyspace:
    names = _keyspaces(keyspace.db)
    if keyspace.name not in names:
        advice = f"Name one with --keyspace: {', '.join(names)}" if names else "Check --db."
        raise UsageError(f"the database has no keyspace {keyspace.name!r}. {advice}")
    return keyspace.open()
