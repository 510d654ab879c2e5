"""The keyspace's log: scopes, and the entries appended to each."""

from collections import Counter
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
    quiet_since: int | None  # the keyspace's clock at the first sweep since it last grew

    @property
    def start(self) -> int:
        """The number before its first entry's."""
        return self.id << SEQUENCE_BITS

    @property
    def last(self) -> int:
        return (self.id << SEQUENCE_BITS) + self.sequence

    @property
    def end(self) -> tuple[int, int]:
        """Equal only where the same was appended."""
        return self.last, self.token


_SCOPES = f"SELECT {', '.join(Scope._fields)} FROM firstseen_scopes WHERE keyspace = ?"


class Store:
    def __init__(self, db: Database, keyspace: str) -> None:
        self.db, self.keyspace = db, keyspace
        self.blocks = Blocks(db)

    def scopes(self, names: Sequence[str], lock: bool = False) -> list[Scope]:
        """Those that exist. Locks are taken in one order, so that workers cannot deadlock."""
        among, values = self.db.among(names)
        locking = f" ORDER BY id {self.db.for_update}" if lock else ""
        return self._scopes(f"name {among}{locking}", values)

    def scopes_from(self, id: int, limit: int) -> list[Scope]:
        return self._scopes("id >= ? ORDER BY id LIMIT ?", id, limit)

    def lock_free_scopes(self, scopes: Sequence[Scope]) -> list[Scope]:
        """Those that no other worker holds, as they are now."""
        among, values = self.db.among([scope.id for scope in scopes])
        return self._scopes(f"id {among} ORDER BY id {self.db.for_update_if_free}", values)

    def _scopes(self, condition: str, *values: object) -> list[Scope]:
        rows = self.db.execute(f"{_SCOPES} AND {condition}", (self.keyspace, *values))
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
            "UPDATE firstseen_scopes SET sequence = ?, token = ?, entries = ?, quiet_since = ? "
            "WHERE id = ?",
            [(s.sequence, s.token, s.entries, s.quiet_since, s.id) for s in scopes],
        )

    def delete_scopes(self, scopes: Sequence[Scope]) -> None:
        """With all that they hold."""
        if not scopes:
            return
        filled = [scope for scope in scopes if scope.entries]
        for table, key, some in (("entries", "number", filled), ("blocks", "last", scopes)):
            self.db.execute_many(
                f"DELETE FROM firstseen_{table} WHERE {key} > ? AND {key} <= ?",
                [(scope.start, scope.last) for scope in some],
            )
        among, values = self.db.among([scope.id for scope in scopes])
        self.db.execute(f"DELETE FROM firstseen_scopes WHERE id {among}", (values,))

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

    def entries_of(self, columns: str, scopes: Sequence[Scope]) -> list[Row]:
        """The same for whole scopes."""
        among, values = self.db.among([scope.id for scope in scopes])
        return self.db.execute(
            f"SELECT number, {columns} FROM {ENTRIES_OF_KEYSPACE} WHERE s.id {among} "
            "ORDER BY number",
            (self.keyspace, values),
        )

    def append(self, columns: Mapping[str, Sequence[Any]]) -> None:
        self.db.insert_columns("firstseen_entries", columns)

    def delete(self, numbers: Sequence[int], fronts: Mapping[int, int]) -> Counter[int]:
        """Returns, by scope id, how many were still there. `fronts` are as for `Blocks.remove`."""
        if not numbers:
            return Counter()
        self.blocks.remove(numbers, fronts)
        among, values = self.db.among(numbers)
        sql = f"DELETE FROM firstseen_entries WHERE number {among} RETURNING number"
        return Counter(number >> SEQUENCE_BITS for (number,) in self.db.execute(sql, (values,)))

    def copies_of(self, parents: Sequence[int]) -> list[Row]:
        """The parent and id of each document dropped for one of these, but for its own repeats."""
        among, values = self.db.among(parents)
        return self.db.execute(
            f"SELECT parent, id FROM firstseen_entries WHERE parent {among} "
            "AND kind = 'dropped' AND id <> parent_id ORDER BY number",
            (values,),
        )
