"""Restores rows that a backfill marked."""

import os
from collections.abc import Iterable
from contextlib import closing

from firstseen.backfill import runs
from firstseen.backfill.key import Key
from firstseen.backfill.marks import MARKS, Marks
from firstseen.documents import label
from firstseen.errors import UsageError
from firstseen.sql.tables import Table, connect_existing


def restore(
    db: str | os.PathLike[str],
    table: str | None = None,
    *,
    rows: Iterable[object] = (),
    run: int | None = None,
) -> int:
    """Restores the rows with these ids, or all that a run marked, and says how many.

    It is all or nothing. The table may be left out with a run, or when only one table has marks.
    """
    ids = [label(str(id)) for id in ([rows] if isinstance(rows, str) else rows)]
    with closing(connect_existing(db)) as database:
        with database.transaction():
            known = runs.recorded(database)
            found = Table(database, table) if table is not None else None
            chosen = [r for r in known if not found or r.table == found.sql]
            listed = ", ".join(f"{r.number} ({r.table}, {r.state})" for r in chosen[-20:]) or "none"
            chosen = [r for r in chosen if run in (None, r.number)]
            if bool(ids) == (run is not None):
                raise UsageError(f"name either rows (--row) or a run (--run). The runs: {listed}")
            if not chosen:
                raise UsageError(f"no such backfill has run. The runs: {listed}")
            if len({r.table for r in chosen}) > 1:
                raise UsageError(f"name the table of the rows (--table). The runs: {listed}")
            last = chosen[-1]
            found = found or Table(database, last.table)
            if not found.has_beside(MARKS):
                raise UsageError(f"table {found.name!r} has no marks any more")
            marks = Marks(found, Key(last.plan["key"]))
            if run is not None:
                last.advanced(database, state="restored")
                count = marks.restore("run", [run], runs.now())
            else:
                if unmarked := set(ids) - marks.ids_among(ids):
                    raise UsageError(
                        f"no row of table {found.name!r} with the id {min(unmarked)!r} has a mark: "
                        f"the ids are in {found.name_beside(MARKS)!r}"
                    )
                count = marks.restore("id", ids, runs.now())
        runs.drop_scratch(db, database)
        return count
