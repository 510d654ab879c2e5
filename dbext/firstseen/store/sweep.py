"""Deleting entries that have left the window.

Matching never depends on this: two documents a window or more apart do not match, swept or not.
"""

from firstseen import times
from firstseen.settings import Settings
from firstseen.store.log import Scope, Store
from firstseen.store.sources import Sources

#: A scope is swept each time it has grown by this many entries, and they set its clock.
STEP = 256
#: Entries examined for each one appended. With 4, at most a third more than the window stays.
PACE = 4


def sweep(store: Store, sources: Sources, settings: Settings, before: Scope, scope: Scope) -> Scope:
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
    horizon = clock - settings.window * 5 // 4

    limit = steps * STEP * PACE
    cursor = scope.start + scope.swept
    rows = store.span("time, kind, parent, position, source_id", cursor, scope.last - STEP, limit)
    undelivered = {id: range(first, end) for id, first, end, *_ in sources.ranges()}
    # Without its current version, a change to an identity could be dropped as a copy of another.
    kept = "novel" if settings.identity else None
    expired: list[int] = []
    for number, time, kind, parent, position, source in rows:
        if time >= horizon or kind == kept or position in undelivered.get(source, ()):
            continue
        # What a forget entry hides must not outlive it.
        expired += (number, parent) if kind == "forget" else (number,)
    return scope._replace(
        entries=scope.entries - (store.delete(expired) if expired else 0),
        swept=rows[-1][0] - scope.start if len(rows) == limit else 0,
    )
