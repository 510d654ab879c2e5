"""The entries' heads (csrc/decide/entry.h), which are all that an index loads.

They are stored apart from the entries and many to a row, so that a worker starts without reading
sketches. A block is named by the number of the last entry that was committed in it.
"""

from collections.abc import Iterator, Mapping, Sequence

from firstseen._core import ffi, lib
from firstseen.errors import damaged
from firstseen.store.database import Database, Row

PAGE = 20_000  # entries


class Blocks:
    def __init__(self, db: Database) -> None:
        self._db = db

    def append(self, blocks: Mapping[int, bytes], token: int) -> None:
        heads = list(map(self._db.blob, blocks.values()))
        columns: dict[str, Sequence[object]] = {
            "last": list(blocks),
            "token": [token] * len(heads),
            "heads": heads,
        }
        self._db.insert_columns("firstseen_blocks", columns)

    def tokens(self, numbers: Sequence[int]) -> dict[int, int]:
        """For each of the numbers that names a block, the token of the commit that made it."""
        return dict(self._named("token", numbers))

    def heads(self, numbers: Sequence[int]) -> bytes:
        """The blocks that any of the numbers name, end to end."""
        return _joined(self._named("heads", numbers))

    def pages(self, after: int, last: int) -> Iterator[bytes]:
        """The blocks of a range, which may have long gaps, about a PAGE of entries at a time."""
        sql = "SELECT min(last) FROM firstseen_blocks WHERE last > ? AND last <= ?"
        while after < last and (first := self._db.execute(sql, (after, last))[0][0]):
            after = min(first + PAGE, last)
            yield _joined(
                self._db.execute(
                    "SELECT last, heads FROM firstseen_blocks "
                    "WHERE last >= ? AND last <= ? ORDER BY last",
                    (first, after),
                )
            )

    def remove(self, numbers: Sequence[int], fronts: Mapping[int, int]) -> None:
        """Takes out the heads of entries that are about to be deleted.

        `fronts` has, by scope id, the number at which its window starts. An empty block within the
        window stays, since a worker that cannot find its last token reloads its index.
        """
        among, values = self._db.among(numbers)
        rows = self._db.execute(
            f"""
            SELECT last, heads FROM firstseen_blocks WHERE last IN (
                SELECT (SELECT min(last) FROM firstseen_blocks WHERE last >= number)
                FROM firstseen_entries WHERE number {among}
            )
            """,
            (values,),
        )
        gone = ffi.new("uint64_t[]", sorted(numbers))
        left = {}
        for row in rows:
            heads = bytearray(_joined([row]))
            size = lib.fs_heads_remove(ffi.from_buffer(heads), len(heads), gone, len(gone))
            if size < 0:
                raise damaged()
            left[row[0]] = heads[:size]
        empty = [last for last, heads in left.items() if not heads]
        empty += self._empty(min(fronts) << lib.FS_SEQUENCE_BITS, max(fronts.values()))
        spent = {last for last in empty if last < fronts.get(last >> lib.FS_SEQUENCE_BITS, 0)}
        self._db.execute_many(
            "UPDATE firstseen_blocks SET heads = ? WHERE last = ?",
            [(heads, last) for last, heads in left.items() if last not in spent],
        )
        if spent:
            among, values = self._db.among(list(spent))
            self._db.execute(f"DELETE FROM firstseen_blocks WHERE last {among}", (values,))

    def _empty(self, after: int, before: int) -> list[int]:
        sql = "SELECT last FROM firstseen_blocks WHERE length(heads) = 0 AND last > ? AND last < ?"
        return [last for (last,) in self._db.execute(sql, (after, before))]

    def _named(self, column: str, numbers: Sequence[int]) -> list[Row]:
        among, values = self._db.among(numbers)
        sql = f"SELECT last, {column} FROM firstseen_blocks WHERE last {among} ORDER BY last"
        return self._db.execute(sql, (values,))


def _joined(rows: Sequence[Row]) -> bytes:
    try:
        return b"".join([heads for _, heads in rows])
    except TypeError:  # SQLite stores anything in any column
        raise damaged() from None
