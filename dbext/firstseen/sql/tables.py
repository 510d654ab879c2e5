"""The user's own tables: finding them, their columns and their keys, whatever they are called."""

import hashlib
import os
from collections.abc import Iterable

from firstseen.errors import UsageError
from firstseen.store.database import Database, Row, connect, is_postgres

_LONGEST_NAME = 63  # bytes; Postgres cuts a longer one short

# Each gives the schema, which is empty in SQLite, the name, and whether the bare name reaches it.
_TABLES = {
    "sqlite": "SELECT '', name, 1 FROM sqlite_master WHERE type = 'table' ORDER BY name",
    "postgres": """
        SELECT nspname, relname, pg_table_is_visible(c.oid)
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE relkind IN ('r', 'p') AND nspname !~ '^(pg_|information_schema$)' ORDER BY 1, 2
    """,
}
_COLUMNS = {
    "sqlite": "SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1",
    "postgres": """
        SELECT attname, format_type(atttypid, NULL) FROM pg_attribute
        WHERE attrelid = ?::text::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum
    """,
}
# Each gives an index, empty for the primary key, and one of its columns, null for an expression.
_UNIQUE = {
    "sqlite": """
        SELECT '', name, pk FROM pragma_table_info(?1) WHERE pk
        UNION ALL SELECT i.name, c.name, c.seqno
        FROM pragma_index_list(?1) i, pragma_index_info(i.name) c
        WHERE i."unique" AND NOT i.partial AND i.origin != 'pk' ORDER BY 1, 3
    """,
    "postgres": """
        SELECT CASE WHEN indisprimary THEN '' ELSE indexrelid::text END, attname, place
        FROM pg_index CROSS JOIN unnest(indkey) WITH ORDINALITY AS k (number, place)
        LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number
        WHERE indrelid = ?::text::regclass AND indisunique AND indisvalid AND indpred IS NULL
            AND place <= indnkeyatts ORDER BY 1, 3
    """,
}


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _qualified(schema: str, name: str) -> str:
    return f"{quote(schema)}.{quote(name)}" if schema else quote(name)


def connect_existing(db: str | os.PathLike[str], lock_timeout: float = 30.0) -> Database:
    if not is_postgres(db) and not (os.path.isfile(db) and os.path.getsize(db)):
        raise UsageError(f"there is no database at {os.fspath(db)}: check the path")
    return connect(db, lock_timeout)


def _meant(given: str, names: Iterable[str]) -> str | None:
    """The name as given, else the only one that differs from it just in letter case."""
    alike = [name for name in names if name.lower() == given.lower()]
    return given if given in alike else alike[0] if len(alike) == 1 else None


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, list(names)[:40])) or "none"


class Table:
    """`given` is a name as it is, in Postgres also `schema.table`, or else the table's `sql`."""

    def __init__(self, db: Database, given: str) -> None:
        self.db = db
        tables = db.execute(_TABLES[db.dialect])
        bare = {name: (schema, name) for schema, name, visible in tables if visible}
        known = {_qualified(schema, name): (schema, name) for schema, name, _ in tables}
        known |= {f"{schema}.{name}": (schema, name) for schema, name, _ in tables if schema} | bare
        if (found := _meant(given, known)) is None:
            theirs = (name for name in bare if "firstseen_" not in name)
            raise UsageError(f"the database has no table {given!r}. It has: {_listed(theirs)}")
        self._schema, self.name = known[found]
        self.sql = _qualified(self._schema, self.name)
        self._reference = [self.sql if self._schema else self.name]
        #: The type of each column.
        self.columns: dict[str, str] = dict(self._about(_COLUMNS))

    def _about(self, queries: dict[str, str]) -> list[Row]:
        return self.db.execute(queries[self.db.dialect], self._reference)

    def name_beside(self, suffix: str) -> str:
        """The name of an object of ours that belongs to this table."""
        name = f"{self.name}_{suffix}"
        if self._schema and len(name.encode()) > _LONGEST_NAME:
            end = f"_{hashlib.sha256(self.name.encode()).hexdigest()[:8]}_{suffix}"
            name = self.name.encode()[: _LONGEST_NAME - len(end)].decode(errors="ignore") + end
        return name

    def beside(self, suffix: str) -> str:
        """The same as SQL, in the table's schema."""
        return _qualified(self._schema, self.name_beside(suffix))

    def has_beside(self, suffix: str) -> bool:
        if self._schema:
            return bool(self.db.execute("SELECT 1 WHERE to_regclass(?) > 0", [self.beside(suffix)]))
        sql = "SELECT 1 FROM sqlite_master WHERE name = ? COLLATE NOCASE"
        return bool(self.db.execute(sql, [self.name_beside(suffix)]))

    def column(self, given: str) -> str:
        if (found := _meant(given, self.columns)) is None:
            raise UsageError(
                f"table {self.name!r} has no column {given!r}. It has: {_listed(self.columns)}"
            )
        return found

    def unique_keys(self) -> dict[str, list[str]]:
        """The columns of each unique index; those of the primary key are under the empty name."""
        keys: dict[str, list[str]] = {}
        for index, column, _ in self._about(_UNIQUE):
            keys.setdefault(index, []).append(column)
        return {index: columns for index, columns in keys.items() if all(columns)}
