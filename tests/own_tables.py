"""A user's table for backfill to work on."""

from contextlib import closing

import pytest

from firstseen.backfill import backfill
from firstseen.store.database import connect

FIELDS = ["title", "body"]


class Own:
    """The table `docs`, whose ids are those of its documents and whose flags start as 7."""

    def __init__(self, db, database):
        self.db, self.execute, self.dialect = db, database.execute, database.dialect
        self._database = database

    def create(self, documents):
        self.execute(
            "CREATE TABLE docs (id integer PRIMARY KEY, title text, body text, flags integer)"
        )
        self.add(documents)

    def add(self, documents):
        rows = [(int(d["id"]), d["title"], d["body"], 7) for d in documents]
        self.insert("docs", rows)

    def insert(self, table, rows):
        with self._database.transaction():
            values = ", ".join("?" * len(rows[0]))
            self._database.execute_many(f"INSERT INTO {table} VALUES ({values})", rows)

    def backfill(self, **options):
        return backfill(self.db, "docs", **{"fields": FIELDS} | options)

    def marks(self, table="docs"):
        """The parent of each row whose mark stands."""
        return dict(self.execute(f"SELECT id, parent FROM {table}_marks WHERE restored_at IS NULL"))

    def kept(self):
        return [id for (id,) in self.execute("SELECT id FROM docs_kept ORDER BY id")]

    def flags(self):
        return [flags for (flags,) in self.execute("SELECT flags FROM docs ORDER BY id")]

    def keyspaces(self):
        return [name for (name,) in self.execute("SELECT name FROM firstseen_keyspaces ORDER BY 1")]


@pytest.fixture
def own(db):
    with closing(connect(db)) as database:
        yield Own(db, database)


def lettered(letters, start=1):
    """A document for each letter; equal letters are copies."""
    return [
        {"id": str(id), "title": f"Story {letter}", "body": f"All about {letter * 3}"}
        for id, letter in enumerate(letters, start)
    ]


def repeats_of(documents):
    """What the marks of a planted stream must be: each story's later documents, and its first."""
    first = {}
    parents = {d["id"]: first.setdefault(d["story"], d["id"]) for d in documents}
    return {id: parent for id, parent in parents.items() if id != parent}
