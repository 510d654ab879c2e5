"""Deleting entries that have left the window.

The sweep goes round all of a keyspace's scopes, a stretch in each batch's transaction. It waits
for no lock. Two documents a window or more apart do not match, swept or not.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from firstseen import times
from firstseen.store import catalog
from firstseen.store.database import Row
from firstseen.store.log import SEQUENCE_BITS, Scope, Store
from firstseen.store.sources import Sources

#: A worker sweeps each time it has appended this many entries.
STEP = 256
#: Entries examined for each one appended. With 4, about a third more than the window stays.
PACE = 4
#: How many of its latest stamps set the clock of the keyspace, and of one scope.
STAMPS, SCOPE_STAMPS = 256, 16

_SCOPES_AT_ONCE = 256
_JUDGED = ("novel", "dropped")
_COLUMNS = "time, kind, parent, position, source_id, lasting"
# Places in a row, which starts with its number. Named tuples would slow a windowed add by a tenth.
_NUMBER, _TIME, _KIND, _PARENT, _POSITION, _SOURCE = range(6)


class Sweeper:
    def __init__(self, store: Store, sources: Sources, window: int) -> None:
        self._store, self._sources, self._window = store, sources, window
        # A quarter of a window is left for documents that arrive out of order.
        self._reach = window * 5 // 4
        self._owed = STEP  # so that a short run does its share
        self._stamps: deque[int] = deque(maxlen=STAMPS)

    def sweep(self, appended: int, stamps: Iterable[int]) -> list[Scope]:
        """Call it once a batch's scopes are saved. Returns the scopes that it has changed."""
        self._owed += appended
        self._stamps.extend(stamps)
        db, keyspace = self._store.db, self._store.keyspace
        if self._owed < STEP or not (state := catalog.take_sweep(db, keyspace)):
            return []
        place, furthest, latest = state
        latest = [*latest, *self._stamps][-STAMPS:]
        self._stamps.clear()
        # What is owed from batches that found another worker sweeping is paid off gradually.
        paid = min(self._owed, 2 * max(appended, STEP))
        self._owed -= paid
        changed: list[Scope] = []
        if len(latest) == STAMPS:
            clock = min(times.clock(latest), times.now())
            furthest = clock if furthest is None else max(furthest, clock)
            if (slowest := self._sources.slowest_clock()) is not None:
                clock = min(clock, slowest)
            scopes, rows, place = self._stretch(place, paid * PACE)
            changed = self._expire(scopes, rows, clock, furthest)
        catalog.save_sweep(db, keyspace, catalog.Sweep(place, furthest, latest))
        return changed

    def _stretch(self, place: int, count: int) -> tuple[list[Scope], list[Row], int]:
        """Locks the scopes of about `count` entries after `place`. Also returns the next place."""
        store = self._store
        scopes: list[Scope] = []
        rows: list[Row] = []
        while count > 0:
            ahead = store.scopes_from(place >> SEQUENCE_BITS, _SCOPES_AT_ONCE)
            if not ahead:
                return scopes, rows, 0
            whole = 0
            for scope in ahead:
                if scope.start < place or scope.entries >= count:
                    break
                whole, count = whole + 1, count - scope.entries - 1
            taken = ahead[: whole or 1]
            locked = store.lock_free_scopes(taken)
            scopes += locked
            after, place = max(place, taken[0].start), taken[-1].id + 1 << SEQUENCE_BITS
            if whole:
                rows += store.entries_of(_COLUMNS, locked) if locked else []
            elif locked:
                part = store.span(_COLUMNS, after, locked[0].last, count)
                rows += part
                count -= len(part)
                if not count:
                    place = part[-1][_NUMBER]
        return scopes, rows, place

    def _expire(
        self, scopes: Sequence[Scope], rows: Sequence[Row], clock: int, furthest: int
    ) -> list[Scope]:
        """A scope may lag behind the others, so it goes by its own clock until it is idle."""
        store = self._store
        since = {s.id: furthest if s.quiet_since is None else s.quiet_since for s in scopes}
        idle = {id for id, quiet in since.items() if clock - quiet >= self._window}
        aged = {_scope_of(row) for row in rows if row[_TIME] < clock - self._reach} - idle
        clocks = self._clocks([scope for scope in scopes if scope.id in aged])
        expired: list[Row] = []
        fronts = {scope.id: scope.last + 1 for scope in scopes}
        for id, group in groupby(rows, _scope_of):
            own, reached = list(group), min(clocks.get(id, clock), clock)
            horizon = reached - self._reach
            live = (row[_NUMBER] for row in own if horizon <= row[_TIME] <= reached + self._reach)
            fronts[id] = next(live, fronts[id] if id in idle else own[-1][_NUMBER] + 1)
            if id in aged and id not in clocks:  # It has only been forgetting lately.
                own = [row for row in own if row[_KIND] not in _JUDGED]
            expired += _expired(own, horizon, id in idle)
        gone = store.delete(self._deletable(expired), fronts)
        kept, ended = [], []
        for before in scopes:
            left = before.entries - gone[before.id]
            scope = before._replace(entries=left, quiet_since=since[before.id])
            if scope.id in idle and not left:
                ended.append(scope)
            elif scope != before:
                kept.append(scope)
        store.save_scopes(kept)
        store.delete_scopes(ended)
        return kept + ended

    def _clocks(self, scopes: Sequence[Scope]) -> dict[int, int]:
        newest = [
            number
            for scope in scopes
            for number in range(scope.last, max(scope.last - SCOPE_STAMPS, scope.start), -1)
        ]
        rows = self._store.entries("time, kind", newest) if newest else []
        far = times.far_ahead()
        judged = (row for row in rows if row[_KIND] in _JUDGED and row[_TIME] < far)
        return {
            id: times.clock(row[_TIME] for row in own) for id, own in groupby(judged, _scope_of)
        }

    def _deletable(self, expired: Sequence[Row]) -> list[int]:
        """Nothing undelivered goes. A forget entry and what it hides go together."""
        ranges = {id: range(first, end) for id, first, end, *_ in self._sources.ranges()}
        hidden = [row[_PARENT] for row in expired if row[_KIND] == "forget"]
        others = self._store.entries(_COLUMNS, hidden) if hidden and ranges else []
        held = {
            row[_NUMBER]
            for row in (*expired, *others)
            if row[_POSITION] in ranges.get(row[_SOURCE], ())
        }
        numbers: list[int] = []
        for number, _, kind, parent, *_ in expired:
            together = (number, parent) if kind == "forget" else (number,)
            if held.isdisjoint(together):
                numbers += together
        return numbers


def _scope_of(row: Row) -> int:
    return int(row[_NUMBER] >> SEQUENCE_BITS)


def _expired(rows: Sequence[Row], horizon: int, idle: bool) -> Iterator[Row]:
    """Of one scope's entries. One stamped far ahead expires with the next ordinary one."""
    far = times.far_ahead()
    ordinary = -math.inf if idle else math.inf
    for row in reversed(rows):
        _, stamp, kind, _, _, _, lasting = row
        if stamp < far and kind != "forget":
            ordinary = stamp
        if (stamp if stamp < far else ordinary) < horizon and not lasting:
            yield row
