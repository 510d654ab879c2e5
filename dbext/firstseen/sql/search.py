"""Indexes a column of fingerprints for search by Hamming distance.

postgres/plain.sql explains the method and is all that Postgres needs. This gives SQLite the same
three indexes, on built-in operators only, so that a writer needs none of our functions.
"""

import os
from contextlib import closing
from itertools import combinations

from firstseen.errors import UsageError
from firstseen.sql.functions import BUILT
from firstseen.sql.tables import Table, connect_existing, quote
from firstseen.sql.views import HEX_DIGEST
from firstseen.store.database import Database

_BLOCKS = ((40, 24), (20, 20), (0, 20))  # shift and width
_SERVED = 8  # past this radius a search scans


def index_table(db: str | os.PathLike[str], table: str, column: str) -> str:
    """Indexes a column of 64-bit fingerprints, and returns the query that searches it."""
    with closing(connect_existing(db)) as database, database.transaction():
        found = Table(database, table)
        return _index(found, found.column(column), found.name, found.sql)


def index_keyspaces(db: str | os.PathLike[str]) -> str:
    """Indexes the id, digest and simhash of every keyspace, and returns the query for simhashes."""
    with closing(connect_existing(db)) as database, database.transaction():
        if not database.has_table("firstseen_entries"):
            raise UsageError(
                "the database has no keyspace to index: add documents first, or name a table"
            )
        for name, indexed in (("id", "id"), ("digest", HEX_DIGEST[database.dialect])):
            database.execute(
                f"CREATE INDEX IF NOT EXISTS firstseen_entries_{name} "
                f"ON firstseen_entries ({indexed})"
            )
        view = "firstseen_documents"
        return _index(Table(database, "firstseen_entries"), "simhash", view, view)


def _index(table: Table, column: str, name: str, shown: str) -> str:
    """A search gives rows of `shown`, which is the table or a view of it, and is called `name`."""
    db = table.db
    if db.dialect == "sqlite":
        return _index_sqlite(table, column, f"{name}_by_{column}", shown)
    if table.columns[column] != "bigint":
        raise _no_fingerprints(column, f"is {table.columns[column]}, not bigint")
    if not db.execute("SELECT 1 WHERE to_regproc('firstseen_index') > 0"):
        db.execute((BUILT / "plain.sql").read_text("utf-8"))
    db.execute("SELECT firstseen_index(?::text::regclass, ?)", [table.sql, column])
    return f"SELECT * FROM {shown} WHERE hamming_within({quote(column)}, :fingerprint, 3)"


def _no_fingerprints(column: str, cause: str) -> UsageError:
    return UsageError(
        f"column {column!r} {cause}: name a column of signed 64-bit integers, as simhash() gives"
    )


def _index_sqlite(table: Table, column: str, view: str, shown: str) -> str:
    db, stored = table.db, quote(column)
    others = f"typeof({stored}) NOT IN ('integer', 'null')"
    for (kind,) in db.execute(f"SELECT typeof({stored}) FROM {table.sql} WHERE {others} LIMIT 1"):
        raise _no_fingerprints(column, f"holds {kind} values")
    _create_probes(db)
    for block in range(len(_BLOCKS)):
        # With the fingerprint in the index, a candidate that is too far costs no read of its row.
        index = table.beside(f"{column}_block{block}")
        _create(db, f"CREATE INDEX {index} ON {table.sql} ({_block(stored, block)}, {stored})")
    _create(db, f"CREATE VIEW {quote(view)} AS{_search(table.sql, stored, shown)}")
    return f"SELECT * FROM {quote(view)} WHERE near = :fingerprint AND radius = 3"


def _create(db: Database, statement: str) -> None:
    """Unlike IF NOT EXISTS, fails if something else has the name."""
    if not db.execute("SELECT 1 FROM sqlite_master WHERE sql = ?", [statement]):
        db.execute(statement)


def _block(fingerprint: str, block: int) -> str:
    shift, width = _BLOCKS[block]
    return f"({fingerprint} >> {shift} & {(1 << width) - 1})"


def _create_probes(db: Database) -> None:
    """A probe flips some bits of one block, and is needed from some radius up."""
    if db.has_table("firstseen_probes"):
        return
    db.execute("CREATE TABLE firstseen_radii (radius INTEGER PRIMARY KEY)")
    db.insert("firstseen_radii", ["radius"], [[radius] for radius in range(65)])
    db.execute(
        "CREATE TABLE firstseen_probes (block INTEGER, radius INTEGER, flips INTEGER, "
        "PRIMARY KEY (block, radius, flips)) WITHOUT ROWID"
    )
    probes = []
    for radius in range(_SERVED + 1):
        flipped, block = divmod(radius, len(_BLOCKS))
        for bits in combinations(range(_BLOCKS[block][1]), flipped):
            probes.append((block, radius, sum(1 << bit for bit in bits)))
    db.insert("firstseen_probes", ["block", "radius", "flips"], probes)


def _search(table: str, column: str, shown: str) -> str:
    """A view cannot take an argument, but json_each can, and `near = x` reaches it as one.

    Without one it has no rows. The outer join, which `near = x` makes an inner one, turns that
    silence into a null, and the first condition turns the null into an error.
    """
    candidates = f"SELECT {_block(f'c.{column}', 0)} FROM"
    close = f"hamming(c.{column}, q.value) <= r.radius"
    lookups = [
        f"{candidates} firstseen_probes p CROSS JOIN {table} c "
        f"WHERE r.radius <= {_SERVED} AND p.block = {block} AND p.radius <= r.radius "
        f"AND {_block(f'c.{column}', block)} = ({own} | p.flips) - ({own} & p.flips) AND {close}"
        for block in range(len(_BLOCKS))
        for own in [_block("q.value", block)]
    ]
    lookups.append(f"{candidates} {table} c WHERE r.radius > {_SERVED} AND {close}")
    found = "\n    UNION ALL ".join(lookups)
    return f"""
SELECT q.json AS near, r.radius, hamming(t.{column}, q.value) AS hamming, t.*
FROM (SELECT 1) LEFT JOIN (SELECT json, value FROM json_each) q
    JOIN firstseen_radii r JOIN {shown} t
WHERE hamming(coalesce(q.value, 'near is missing'), 0) >= 0
AND hamming(t.{column}, q.value) <= r.radius AND {_block(f"t.{column}", 0)} IN (
    {found}
)"""
