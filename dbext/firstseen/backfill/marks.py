"""The side table of marks, the view of the rows that remain, and the flags that marks cleared.

A mark stands until it is restored. A restored one is kept, so that no later run marks the row.
"""

from collections.abc import Sequence
from typing import Any

from firstseen.backfill.flag import Flag
from firstseen.backfill.key import Key
from firstseen.documents import label
from firstseen.errors import UsageError
from firstseen.sql.tables import Table
from firstseen.verdict import Verdict

MARKS, KEPT = "marks", "kept"

# What a row's mark and flag say before it is judged; None if they say nothing.
SKIPPED = "skipped"  # hidden by another keyspace or by the application, so it must be no parent
RESTORED = "restored"
MARKED = "marked"
FLAGGED = "flagged"  # marked, and its flag cleared

_STANDS = "m.restored_at IS NULL"
_COLUMNS = {
    "id": "text",
    "parent": "text",
    "rule": "text",
    "similarity": "double precision",
    "distance": "double precision",
    "keyspace": "text",
    "run": "integer",
    "flag_column": "text",
    "flag_mask": "bigint",
}


class Marks:
    def __init__(self, table: Table, key: Key) -> None:
        self._table, self._key, self._db = table, key, table.db
        self.sql = table.beside(MARKS)
        self._of_row = key.matches(key.in_table())
        self._of_key = key.matches(["?"] * len(key.columns))
        if table.has_beside(KEPT) and self._view_followed_a_rename():
            raise UsageError(
                f"the view {table.name_beside(KEPT)!r} shows another table, which was called "
                f"{table.name!r} before. Drop it, and in SQLite the trigger "
                f"{table.name_beside('marks_follow')!r}. Unless the new table has the same rows, "
                f"drop {table.name_beside(MARKS)!r} too"
            )

    def _view_followed_a_rename(self) -> bool:
        table = self._table
        if self._db.dialect == "postgres":
            return not self._db.execute(
                "SELECT 1 FROM pg_rewrite r JOIN pg_depend d ON d.objid = r.oid "
                "AND d.classid = 'pg_rewrite'::regclass "
                "WHERE r.ev_class = ?::text::regclass AND d.refobjid = ?::text::regclass",
                [table.beside(KEPT), table.sql],
            )
        return not self._db.execute(
            "SELECT 1 FROM sqlite_master WHERE name = ? COLLATE NOCASE "
            "AND instr(lower(sql), lower(?))",
            [table.name_beside(KEPT), f"FROM {table.sql} t"],
        )

    def create(self) -> None:
        table, key, db = self._table, self._key, self._db
        if not table.has_beside(MARKS):
            # Selecting gives the key its own types, so that the view's join can use both indexes.
            keys = map("{} AS {}".format, key.in_table(), key.in_marks())
            kinds = _COLUMNS | {"restored_at": "text"}
            others = (f"CAST(NULL AS {kind}) AS {name}" for name, kind in kinds.items())
            db.execute(
                f"CREATE TABLE {self.sql} AS "
                f"SELECT {', '.join([*keys, *others])} FROM {table.sql} t LIMIT 0"
            )
            index = table.beside("marks_key") if db.dialect == "sqlite" else ""
            db.execute(f"CREATE UNIQUE INDEX {index} ON {self.sql} ({', '.join(key.in_marks())})")
        if not table.has_beside(KEPT):
            db.execute(
                f"CREATE VIEW {table.beside(KEPT)} AS SELECT t.* FROM {table.sql} t "
                f"WHERE NOT EXISTS (SELECT 1 FROM {self.sql} m WHERE {self._of_row} AND {_STANDS})"
            )
        if db.dialect == "sqlite":
            # SQLite gives a deleted last row's number to the next row, which must not be hidden.
            same = " AND ".join(map("{} = {}".format, key.in_marks(), key.in_table("old")))
            db.execute(
                f"CREATE TRIGGER IF NOT EXISTS {table.beside('marks_follow')} AFTER DELETE "
                f"ON {table.sql} BEGIN DELETE FROM {self.sql} WHERE {same}; END"
            )

    def state(self, flag: Flag | None, keyspace: str) -> tuple[str, list[str]]:
        """SQL for the state of row t, and its parameters."""
        hidden = f"WHEN NOT {flag.is_set() if flag else 'true'} THEN '{SKIPPED}'"
        if not self._table.has_beside(MARKS):
            return f"CASE {hidden} END", []
        # Not a join, which Postgres could merge from the first mark on for every page of rows.
        marked = f"""
            SELECT CASE WHEN {_STANDS} AND m.keyspace != ? THEN '{SKIPPED}'
                WHEN {_STANDS} AND m.flag_column IS NOT NULL THEN '{FLAGGED}'
                {hidden} WHEN {_STANDS} THEN '{MARKED}' ELSE '{RESTORED}' END
            FROM {self.sql} m WHERE {self._of_row}"""
        return f"coalesce(({marked}), CASE {hidden} END)", [keyspace]

    def refuse_another(self, flag: Flag, keyspace: str) -> None:
        for other in self._flags("m.keyspace = ?", [keyspace]):
            if other != flag:
                raise UsageError(
                    f"the marks of keyspace {keyspace!r} cleared another flag, in column "
                    f"{other.column!r}: name the same flag, or restore them first"
                )

    def add(
        self,
        repeats: Sequence[tuple[Sequence[Any], Verdict]],
        keyspace: str,
        run: int,
        flag: Flag | None,
    ) -> None:
        """A mark that stands gets the new parent. It passes to this run only to take the flag."""
        keys = self._key.in_marks()
        ours = (keyspace, run, *(flag or (None, None)))
        self._db.execute_many(
            f"""
            INSERT INTO {self.sql} AS m ({", ".join([*keys, *_COLUMNS])})
            VALUES ({", ".join("?" * (len(keys) + len(_COLUMNS)))})
            ON CONFLICT ({", ".join(keys)}) DO UPDATE SET
                parent = excluded.parent, rule = excluded.rule,
                similarity = excluded.similarity, distance = excluded.distance,
                run = CASE WHEN m.flag_column IS NULL AND excluded.flag_column IS NOT NULL
                    THEN excluded.run ELSE m.run END,
                flag_column = coalesce(m.flag_column, excluded.flag_column),
                flag_mask = coalesce(m.flag_mask, excluded.flag_mask)
            WHERE {_STANDS} AND m.keyspace = excluded.keyspace
            """,
            [
                (*key, label(v.id), label(v.parent or ""), v.rule, v.similarity, v.distance, *ours)
                for key, v in repeats
            ],
        )
        if flag:
            self._db.execute_many(
                self._flagging(flag, False, f"{self._of_key} AND m.run = {run}"),
                [(*key, flag.column) for key, _ in repeats],
            )

    def lift(self, keys: Sequence[Sequence[Any]]) -> None:
        """Removes the marks of rows that are repeats no longer."""
        for key in keys:
            self._show(self._of_key, key)
            self._db.execute(f"DELETE FROM {self.sql} AS m WHERE {self._of_key} AND {_STANDS}", key)

    def prune(self) -> None:
        """Removes the marks of rows that are gone."""
        self._db.execute(
            f"DELETE FROM {self.sql} AS m "
            f"WHERE NOT EXISTS (SELECT 1 FROM {self._table.sql} t WHERE {self._of_row})"
        )

    def restore(self, column: str, values: Sequence[int] | Sequence[str], now: str) -> int:
        """Restores the marks that stand and have one of these values, and says how many."""
        among, listed = self._db.among(values)
        count = self._count(f"m.{column} {among}", listed)
        self._show(f"m.{column} {among}", [listed])
        self._db.execute(
            f"UPDATE {self.sql} AS m SET restored_at = ? WHERE m.{column} {among} AND {_STANDS}",
            [now, listed],
        )
        return count

    def ids_among(self, ids: Sequence[str]) -> set[str]:
        among, listed = self._db.among(ids)
        return {
            id
            for (id,) in self._db.execute(f"SELECT id FROM {self.sql} WHERE id {among}", [listed])
        }

    def made_by(self, run: int) -> int:
        return self._count("m.run = ?", run)

    def _count(self, which: str, value: object) -> int:
        sql = f"SELECT count(*) FROM {self.sql} m WHERE {which} AND {_STANDS}"
        return int(self._db.execute(sql, [value])[0][0])

    def _flags(self, which: str, params: Sequence[Any]) -> list[Flag]:
        rows = self._db.execute(
            f"SELECT DISTINCT flag_column, flag_mask FROM {self.sql} m "
            f"WHERE {which} AND {_STANDS} AND flag_column IS NOT NULL",
            params,
        )
        return [Flag(*row) for row in rows]

    def _show(self, which: str, params: Sequence[Any]) -> None:
        for flag in self._flags(which, params):
            self._db.execute(self._flagging(flag, True, which), [*params, flag.column])

    def _flagging(self, flag: Flag, on: bool, which: str) -> str:
        """Sets or clears the flag of the rows whose marks name it. Its column is a parameter."""
        return f"""
            UPDATE {self._table.sql} AS t SET {flag.assignment(on)}
            WHERE {flag.is_set()} != {on} AND ({", ".join(self._key.in_table())}) IN (
                SELECT {", ".join(self._key.in_marks())} FROM {self.sql} m WHERE {which}
                AND {_STANDS} AND flag_column = ? AND coalesce(flag_mask, 0) = {flag.mask or 0}
            )"""
