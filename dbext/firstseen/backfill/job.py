"""What a backfill is asked to do, checked against the table before anything is written."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

from firstseen import keyspace as keyspaces
from firstseen.backfill import runs
from firstseen.backfill.flag import Flag
from firstseen.backfill.key import Key
from firstseen.backfill.marks import KEPT, MARKS, Marks
from firstseen.backfill.rows import KEY_FIELD, Rows, Selection
from firstseen.errors import UsageError
from firstseen.sql.tables import Table, connect_existing

#: Is told how many rows have been read, of how many, and how many of them are repeats.
Progress = Callable[[int, int, int], None]


class Job:
    def __init__(
        self,
        db: str | os.PathLike[str],
        table: Table,
        *,
        keyspace: str = "default",
        key: str | Sequence[str] = (),
        flag_column: str | None = None,
        flag_bit: int | None = None,
        progress: Progress | None = None,
        **settings: Any,
    ) -> None:
        """`settings` are those of `firstseen.open`."""
        self.address, self.db, self.table, self.keyspace = db, table.db, table, keyspace
        self._progress = progress
        if flag_column is None and flag_bit is not None:
            raise UsageError("--flag-bit needs --flag-column")
        self.flag = None if flag_column is None else Flag.of(table, flag_column, flag_bit)
        self.key = self._settle_key([key] if isinstance(key, str) else key)
        self.marks = Marks(table, self.key)
        if self.flag and table.has_beside(MARKS):
            self.marks.refuse_another(self.flag, keyspace)

        # Opening would make our tables, which neither a mistake nor a dry run may do.
        where = db if self.db.has_table("firstseen_keyspaces") else ":memory:"
        settings["adopt"] = True
        with keyspaces.open(where, keyspace, **settings) as seen:
            self.recipe, self.keyspace_is_new = seen.recipe, seen.is_new
            self._fields, self._nested = self._columns(seen.reads, bool(settings.get("choose")))
            if self._nested and (first := next(self.batches(None), None)):
                seen.check_fields(first.documents)
        self.settings: dict[str, Any] = settings | self.recipe.settings()
        self.settings["id_field"] = settings.get("id_field") or KEY_FIELD
        self.total = self.key.count_rows(table)

    def _settle_key(self, given: Sequence[str]) -> Key:
        """Marks that exist keep their key."""
        table = self.table
        earlier = [run for run in runs.recorded(self.db) if run.table == table.sql]
        for suffix in (MARKS, KEPT):
            if table.has_beside(suffix) and not earlier:
                raise UsageError(
                    f"backfill needs the name {table.name_beside(suffix)!r}, which something "
                    "else in the database has: rename that"
                )
        if not table.has_beside(MARKS):
            return Key.of(table, given)
        used = earlier[-1].plan["key"]
        if (key := Key.of(table, given or used)).columns != used:
            raise UsageError(f"the table's marks use the key {', '.join(used)}: leave out --key")
        return key

    def _columns(self, paths: Sequence[str], whole: bool) -> tuple[dict[str, str], list[str]]:
        """The column of each field of a document, and the fields that paths reach into."""
        table = self.table
        if self.recipe.is_plain:
            raise UsageError(
                "name the columns that hold the content (--field, or --url-field for links). "
                f"Table {table.name!r} has: {', '.join(table.columns)}"
            )
        fields, nested = {}, []
        for path in paths:
            with suppress(UsageError):
                fields[path] = table.column(path)
                continue
            name = path.partition(".")[0]
            try:
                fields[name] = table.column(name)
                nested.append(name)
            except UsageError:
                if path not in self.recipe.optional_fields:
                    raise
        if self.flag and self.flag.column in (*self.key.columns, *fields.values()):
            raise UsageError(f"column {self.flag.column!r} is read, so it cannot be the flag too")
        if whole:
            fields = {column: column for column in table.columns} | fields
        return fields, nested

    def batches(self, after: Sequence[object] | None) -> Iterator[Selection]:
        state, vector = self.marks.state(self.flag, self.keyspace), self.recipe.vector_field
        return Rows(self.table, self.key, self._fields, self._nested, vector, state).after(after)

    def report(self, counts: Counter[str]) -> None:
        if self._progress:
            self._progress(counts["rows"], self.total, counts["repeats"])


@contextmanager
def opened(db: str | os.PathLike[str], table: str, options: dict[str, Any]) -> Iterator[Job]:
    with closing(connect_existing(db, options.get("lock_timeout", 30.0))) as database:
        if database.dialect == "sqlite":  # whose text can be any bytes
            database.connection.text_factory = partial(str, errors="surrogateescape")
        yield Job(db, Table(database, table), **options)


def summary(counts: Counter[str]) -> dict[str, int]:
    return {name: counts[name] for name in ("rows", "repeats", "restored", "skipped", "unjudged")}
