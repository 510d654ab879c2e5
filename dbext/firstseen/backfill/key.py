"""The key that orders a table's rows and ties a mark to one of them."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from firstseen.errors import UsageError
from firstseen.sql.tables import Table, quote


class Key(NamedTuple):
    columns: list[str]

    @classmethod
    def of(cls, table: Table, given: Sequence[str]) -> "Key":
        """The columns given, else the primary key, else the one unique index."""
        sqlite = table.db.dialect == "sqlite"
        if sqlite and list(given) == ["rowid"] and "rowid" not in table.columns:
            return cls(["rowid"])
        unique = table.unique_keys()
        columns = [table.column(name) for name in given]
        if not columns and ("" in unique or len(unique) == 1):
            columns = unique[min(unique)]
        if columns not in unique.values():
            known = " or ".join(", ".join(key) for key in unique.values())
            advice = f"name {known} with --key" if known else "add one (CREATE UNIQUE INDEX)"
            if sqlite and not known:
                advice += ", or pass --key rowid, which VACUUM or a dump may renumber"
            raise UsageError(
                f"the rows of table {table.name!r} need a primary key or a unique index: {advice}"
            )
        return cls(columns)

    def count_rows(self, table: Table) -> int:
        """Also checks the key: a unique index allows nulls, and may use another collation."""
        missing = " OR ".join(f"{column} IS NULL" for column in self.in_table())
        [(rows, most)] = table.db.execute(
            f"SELECT sum(n), max(CASE WHEN missing THEN 2 ELSE n END) FROM ("
            f"SELECT count(*) AS n, {missing} AS missing FROM {table.sql} t "
            f"GROUP BY {', '.join(self.in_table())}) AS keys"
        )
        if rows and most > 1:
            raise UsageError(
                f"the key ({', '.join(self.columns)}) is null or the same in some rows of table "
                f"{table.name!r}: correct them, or name another key with --key"
            )
        return int(rows or 0)

    def in_table(self, alias: str = "t") -> list[str]:
        return [f"{alias}.{quote(column)}" for column in self.columns]

    def in_marks(self) -> list[str]:
        """Not the table's own names, which could be those of a mark's other columns."""
        return ["row_key", *(f"row_key_{n + 1}" for n in range(1, len(self.columns)))]

    def matches(self, values: Sequence[str]) -> str:
        """SQL that is true of the mark whose key has these values."""
        return " AND ".join(f"m.{a} = {b}" for a, b in zip(self.in_marks(), values, strict=True))


def dump(values: Sequence[object] | None) -> str:
    """A key's values as JSON, in which a blob is a list that holds its hex."""
    return json.dumps(values, default=lambda blob: [blob.hex()])


def load(text: str) -> list[object] | None:
    values = json.loads(text)
    return values and [bytes.fromhex(v[0]) if isinstance(v, list) else v for v in values]
