"""The boolean, or the bit of an integer, by which the user's application shows a row."""

from typing import NamedTuple

from firstseen.errors import UsageError
from firstseen.sql.tables import Table, quote

_WIDTHS = {"smallint": 16, "integer": 32, "bigint": 64}


class Flag(NamedTuple):
    column: str
    mask: int | None  # None for a Postgres boolean

    @classmethod
    def of(cls, table: Table, given: str, bit: int | None) -> "Flag":
        column = table.column(given)
        kind, width = table.columns[column], 64
        if table.db.dialect == "sqlite":
            unfit = f"typeof({quote(column)}) NOT IN ('integer', 'null')"
            if _any(table, unfit):
                raise UsageError(f"flag column {column!r} holds values that are not integers")
        elif kind == "boolean" and bit is None:
            return cls(column, None)
        elif not (width := _WIDTHS.get(kind, 0)):
            raise UsageError(
                f"flag column {column!r} is {kind}: name an integer, or a boolean with no bit"
            )
        if bit is None and _any(table, f"{quote(column)} NOT IN (0, 1)"):
            raise UsageError(f"flag column {column!r} is not all 0 and 1: name a --flag-bit")
        bit = bit or 0
        if not 0 <= bit < width:
            raise UsageError(f"flag column {column!r} has the bits 0 to {width - 1}, not {bit}")
        return cls(column, -(1 << bit) if bit == width - 1 else 1 << bit)

    def is_set(self) -> str:
        value = f"t.{quote(self.column)}"
        test = value if self.mask is None else f"{value} & ({self.mask}) != 0"
        return f"coalesce({test}, false)"

    def assignment(self, on: bool) -> str:
        column = quote(self.column)
        if self.mask is None:
            return f"{column} = {on}"
        return f"{column} = {column} " + (f"| ({self.mask})" if on else f"& ({~self.mask})")


def _any(table: Table, condition: str) -> bool:
    return bool(table.db.execute(f"SELECT 1 FROM {table.sql} WHERE {condition} LIMIT 1"))
