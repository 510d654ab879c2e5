"""What the keyspace knows of each source: what is undelivered, and how far its time has come."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from firstseen import times
from firstseen.documents import label
from firstseen.store.database import Database, Row
from firstseen.store.owners import owners_of

NO_CLOCK = -(1 << 62)
#: A source that nobody has reported on for this long stops holding back the sweep.
SILENT_MILLISECONDS = 7 * 86_400_000


class Reader(NamedTuple):
    """A run, and its consumer group if it has one."""

    owner: int
    group: str | None


class Span(NamedTuple):
    """The part of one source that is in a batch."""

    id: int
    name: str
    first: int
    end: int
    clock: int


class Sources:
    def __init__(self, db: Database, keyspace: str) -> None:
        self._db, self._keyspace = db, keyspace
        self.owners = owners_of(db)

    def take(self, reader: Reader, spans: Iterable[Span]) -> None:
        """In the batch's own transaction: widens each source's undelivered range to cover it."""
        waiting = "s.first_undelivered < s.end_undelivered"
        self._upsert(
            reader,
            spans,
            f"""
            owner = excluded.owner, clock = excluded.clock,
            first_undelivered = CASE
                WHEN {waiting} AND s.first_undelivered < excluded.first_undelivered
                THEN s.first_undelivered ELSE excluded.first_undelivered END,
            end_undelivered = CASE
                WHEN {waiting} AND s.end_undelivered > excluded.end_undelivered
                THEN s.end_undelivered ELSE excluded.end_undelivered END,
            """,
        )

    def expect(self, reader: Reader, ids: Mapping[str, int]) -> None:
        with self._db.transaction():
            self._upsert(reader, [Span(id, name, 0, 0, NO_CLOCK) for name, id in ids.items()], "")

    def _upsert(self, reader: Reader, spans: Iterable[Span], changes: str) -> None:
        now = times.now()
        self._db.execute_many(
            f"""
            INSERT INTO firstseen_sources AS s VALUES (?, ?, ?, ?, ?, ?, ?, ?, 1, ?)
            ON CONFLICT (keyspace, id) DO UPDATE
            SET {changes} lagging = 1, seen_at = excluded.seen_at
            """,
            [
                (
                    self._keyspace,
                    s.id,
                    label(s.name),
                    reader.group,
                    reader.owner,
                    s.first,
                    s.end,
                    s.clock,
                    now,
                )
                for s in sorted(spans)
            ],
        )

    def delivered(self, firsts: Mapping[int, int]) -> None:
        """Takes, for each source, the position from which it may still be undelivered."""
        rows = [(first, self._keyspace, id) for id, first in sorted(firsts.items())]
        self._update("first_undelivered = ?", "", rows)

    def caught_up(self, ids: Iterable[int]) -> None:
        self._update(
            "first_undelivered = end_undelivered, lagging = 0",
            "AND (lagging = 1 OR first_undelivered < end_undelivered)",
            [(self._keyspace, id) for id in sorted(ids)],
        )

    def _update(self, changes: str, condition: str, rows: list[Row]) -> None:
        if rows:
            with self._db.transaction():
                self._db.execute_many(
                    f"UPDATE firstseen_sources SET {changes} "
                    f"WHERE keyspace = ? AND id = ? {condition}",
                    rows,
                )

    def finish(self, owner: int) -> None:
        """Removes the rows of a run that delivered everything, and spent ones of killed runs."""
        with self._db.transaction():
            self._db.execute(
                "DELETE FROM firstseen_sources WHERE keyspace = ? AND consumer_group IS NULL AND "
                "(owner = ? OR first_undelivered >= end_undelivered AND seen_at < ?)",
                [self._keyspace, owner, times.now() - SILENT_MILLISECONDS],
            )

    def ranges(self) -> list[Row]:
        """The id, first, end, owner and group of every source with something undelivered."""
        return self._db.execute(
            "SELECT id, first_undelivered, end_undelivered, owner, consumer_group "
            "FROM firstseen_sources WHERE keyspace = ? AND first_undelivered < end_undelivered",
            (self._keyspace,),
        )

    def undelivered(self, reader: Reader | None) -> list[tuple[int, int, int, bool]]:
        """The ranges that are neither this reader's nor its group's to deliver."""
        dead: set[int] = set()
        while True:
            others = [
                (id, first, end, owner)
                for id, first, end, owner, group in self.ranges()
                if not reader
                or (owner != reader.owner and (group is None or group != reader.group))
            ]
            unsure = {owner for *_, owner in others} - dead
            # An owner that is gone may have delivered just before it went, so look again.
            if not unsure or not (gone := unsure - self.owners.alive(unsure)):
                return [(id, first, end, owner not in dead) for id, first, end, owner in others]
            dead |= gone

    def slowest_clock(self) -> int | None:
        """The earliest event time that a source which is still being read has come to."""
        rows = self._db.execute(
            "SELECT clock, owner, consumer_group FROM firstseen_sources "
            "WHERE keyspace = ? AND lagging = 1 AND seen_at > ?",
            [self._keyspace, times.now() - SILENT_MILLISECONDS],
        )
        runs = {owner for _, owner, group in rows if group is None}
        alive = self.owners.alive(runs) if runs else runs
        return min(
            (clock for clock, owner, group in rows if group is not None or owner in alive),
            default=None,
        )
