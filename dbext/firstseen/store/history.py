"""Reading the log back, for people."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any

from firstseen.store import catalog
from firstseen.store.log import ENTRIES_OF_KEYSPACE, Store
from firstseen.store.sources import Sources
from firstseen.verdict import stored_verdict

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEARS_1_TO_9999 = range(-62_135_596_800_000, 253_402_300_800_000)


def _time(milliseconds: int | None) -> str | None:
    if milliseconds is None or milliseconds not in _YEARS_1_TO_9999:
        return None
    return (_EPOCH + timedelta(milliseconds=milliseconds)).isoformat(timespec="milliseconds")


def explain(store: Store, sources: Sources, id: str) -> list[dict[str, Any]]:
    """Every verdict on documents with this id, oldest first within each scope."""
    rows = store.db.execute(
        f"""
        SELECT e.number, s.name, e.kind, e.rule, e.parent_id, e.similarity, e.distance, e.source,
               e.position, e.time, e.digest, e.simhash, e.source_id, p.source, p.position,
               EXISTS (SELECT 1 FROM firstseen_entries f
                       WHERE f.parent = e.number AND f.kind = 'forget')
        FROM {ENTRIES_OF_KEYSPACE} LEFT JOIN firstseen_entries p ON p.number = e.parent
        WHERE e.id = ? AND e.kind IN ('novel', 'dropped') ORDER BY e.number
        """,
        [store.keyspace, id],
    )
    copies: dict[int, list[str]] = {}
    for parent, copy in store.copies_of([row[0] for row in rows]) if rows else ():
        copies.setdefault(parent, []).append(copy)
    undelivered = sources.ranges()
    found = []
    for (
        number,
        scope,
        kind,
        *said,
        source,
        position,
        time,
        digest,
        simhash,
        own,
        p_source,
        p_position,
        gone,
    ) in rows:
        verdict = stored_verdict(id, kind == "dropped", *said)._asdict()
        del verdict["judged"]
        found.append(
            verdict
            | {
                "scope": scope or None,
                "origin": f"{source}:{position}",
                "parent_origin": None if p_source is None else f"{p_source}:{p_position}",
                "time": _time(time),
                "digest": digest.hex(),
                "simhash": simhash,
                "delivered": not any(r[0] == own and r[1] <= position < r[2] for r in undelivered),
                "forgotten": bool(gone),
                "copies": copies.get(number, []),
            }
        )
    return found


def stats(store: Store) -> dict[str, Any]:
    """What the keyspace holds. With a window, swept entries are no longer counted."""
    groups = store.db.execute(
        f"SELECT e.kind, e.rule, count(*), min(e.time), max(e.time) FROM {ENTRIES_OF_KEYSPACE} "
        "GROUP BY e.kind, e.rule ORDER BY count(*) DESC, e.rule",
        [store.keyspace],
    )
    stored = catalog.row(store.db, store.keyspace)

    def total(wanted: str) -> int:
        return sum(count for kind, _, count, *_ in groups if kind == wanted)

    def by_rule(wanted: str) -> dict[str, int]:
        return {rule: count for kind, rule, count, *_ in groups if kind == wanted and rule}

    return {
        "keyspace": store.keyspace,
        "scheme": stored.scheme if stored else None,
        "recipe": json.loads(stored.recipe) if stored else None,
        "parsers": json.loads(stored.parsers) if stored else {},
        "destination": stored.destination if stored else None,
        "scopes": len(store.scope_names()),
        "novel": total("novel"),
        "dropped": total("dropped"),
        "forgotten": total("forget"),
        "dropped_by_rule": by_rule("dropped"),
        "novel_by_rule": by_rule("novel"),
        "oldest": _time(min((group[3] for group in groups), default=None)),
        "newest": _time(max((group[4] for group in groups), default=None)),
    }
