"""Deleting entries that have left the window.

Matching never depends on this: two documents a window or more apart do not match, swept or not.
"""

from . import times
from .sources import Sources
from .store import Scope, Store

#: A scope is swept each time it has grown by this many entries, and they set its clock.
STEP = 256
#: Entries examined for each one appended. With 4, at most a third more than the window stays.
PACE = 4


def sweep(store: Store, sources: Sources, window: int, before: Scope, scope: Scope) -> Scope:
    """Examines the next stretch of a locked scope, if it has grown enough since `before`."""
    steps = scope.sequence // STEP - before.sequence // STEP
    if not steps:
        return scope
    # The lower quartile, so that neither far-future stamps nor a few stale ones set the clock.
    recent = sorted(time for _, time in store.span("time", scope.last - STEP, scope.last, STEP))
    clock = min(recent[len(recent) // 4], times.now())
    if (slowest := sources.slowest_clock()) is not None:
        clock = min(clock, slowest)
    # A quarter of a window is left for documents that arrive out of order.
    horizon = clock - window - window // 4

    limit = steps * STEP * PACE
    rows = store.span(
        "time, kind, parent, source, position", scope.start + scope.swept, scope.last - STEP, limit
    )
    undelivered: dict[str, list[range]] = {}
    for _, name, first, end, *_ in sources.ranges():
        undelivered.setdefault(name, []).append(range(first, end))
    expired: list[int] = []
    for number, time, kind, parent, source, position in rows:
        if time < horizon and not (
            source in undelivered and any(position in r for r in undelivered[source])
        ):
            # What a forget entry hides must not outlive it.
            expired += (number, parent) if kind == "forget" else (number,)
    return scope._replace(
        entries=scope.entries - (store.delete(expired) if expired else 0),
        swept=rows[-1][0] - scope.start if len(rows) == limit else 0,
    )
