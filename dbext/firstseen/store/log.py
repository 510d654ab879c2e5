"""The keyspace's log: scopes, and the entries appended to each."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from firstseen._core import lib
from firstseen.store.blocks import Blocks
from firstseen.store.database import Database, Row

SEQUENCE_BITS: int = lib.FS_SEQUENCE_BITS

#: SQL that joins each entry `e` of the keyspace named by a parameter to its scope `s`.
ENTRIES_OF_KEYSPACE = f"""
    firstseen_scopes s JOIN firstseen_entries e ON s.keyspace = ?
    AND e.number > s.id << {SEQUENCE_BITS} AND e.number < (s.id + 1) << {SEQUENCE_BITS}
"""


class Scope(NamedTuple):
    name: str
    id: int
    sequence: int  # of its last entry
    token: int  # of the commit that appended that entry
    entries: int  # how many are on disk
    swept: int  # the sequence at which the sweep goes on

    @property
    def start(self) -> int:
        """The number before its first entry's."""
        return self.id << SEQUENCE_BITS

    @property
    def last(self) -> int:
        return (self.id << SEQUENCE_BITS) + self.sequence


class Store:
    def __init__(self, db: Database, keyspace: str) -> None:
        self.db, self.keyspace = db, keyspace
        self.blocks = Blocks(db)

    def scopes(self, names: Sequence[str], lock: bool = False) -> list[Scope]:
        """Those that exist. Locks are taken in one order, so that workers cannot deadlock."""
        among, values = self.db.among(names)
        locking = " ORDER BY id FOR UPDATE" if lock and self.db.dialect == "postgres" else ""
        rows = self.db.execute(
            "SELECT name, id, sequence, token, entries, swept FROM firstseen_scopes "
            f"WHERE keyspace = ? AND name {among}{locking}",
            (self.keyspace, values),
        )
        return list(map(Scope._make, rows))

    def create_scopes(self, names: Sequence[str]) -> None:
        with self.db.transaction():
            self.db.execute_many(
                "INSERT INTO firstseen_scopes (keyspace, name) VALUES (?, ?) "
                "ON CONFLICT DO NOTHING",
                [(self.keyspace, name) for name in sorted(names)],
            )

    def save_scopes(self, scopes: Sequence[Scope]) -> None:
        self.db.execute_many(
            "UPDATE firstseen_scopes SET sequence = ?, token = ?, entries = ?, swept = ? "
            "WHERE id = ?",
            [(s.sequence, s.token, s.entries, s.swept, s.id) for s in scopes],
        )

    def scope_names(self) -> list[str]:
        sql = "SELECT name FROM firstseen_scopes WHERE keyspace = ?"
        return [name for (name,) in self.db.execute(sql, [self.keyspace])]

    def scopes_holding(self, key_hashes: Sequence[int]) -> list[str]:
        among, values = self.db.among(key_hashes)
        rows = self.db.execute(
            "SELECT name FROM firstseen_scopes WHERE keyspace = ? AND id IN "
            f"(SELECT number >> {SEQUENCE_BITS} FROM firstseen_entries WHERE key_hash {among})",
            [self.keyspace, values],
        )
        return [name for (name,) in rows]

    def entries(self, columns: str, numbers: Sequence[int]) -> list[Row]:
        """The number and these columns of each entry that is still there, in order."""
        among, values = self.db.among(numbers)
        return self.db.execute(
            f"SELECT number, {columns} FROM firstseen_entries WHERE number {among} ORDER BY number",
            (values,),
        )

    def span(self, columns: str, after: int, last: int, limit: int) -> list[Row]:
        """The same for the first entries of a range."""
        return self.db.execute(
            f"SELECT number, {columns} FROM firstseen_entries "
            "WHERE number > ? AND number <= ? ORDER BY number LIMIT ?",
            (after, last, limit),
        )

    def append(self, columns: Mapping[str, Sequence[Any]]) -> None:
        self.db.insert_columns("firstseen_entries", columns)

    def delete(self, numbers: Sequence[int]) -> int:
        """Returns how many of the entries were still there."""
        self.blocks.remove(numbers)
        among, values = self.db.among(numbers)
        sql = f"DELETE FROM firstseen_entries WHERE number {among} RETURNING 1"
        return len(self.db.execute(sql, (values,)))

    def delete_all(self, scopes: Sequence[Scope]) -> None:
        for table, key in (("entries", "number"), ("blocks", "last")):
            self.db.execute_many(
                f"DELETE FROM firstseen_{table} WHERE {key} > ? AND {key} <= ?",
                [(scope.start, scope.last) for scope in scopes],
            )

    def copies_of(self, parents: Sequence[int]) -> list[Row]:
        """The parent and id of each document dropped for one of these, but for its own repeats."""
        among, values = self.db.among(parents)
        return self.db.execute(
            f"SELECT parent, id FROM firstseen_entries WHERE parent {among} "
            "AND kind = 'dropped' AND id <> parent_id ORDER BY number",
            (values,),
        )
