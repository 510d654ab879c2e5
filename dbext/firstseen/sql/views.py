"""The views through which SQL reads a keyspace. docs/sql.md describes their columns."""

from firstseen._core import lib
from firstseen.store.database import Database

#: A digest as `content_digest()` spells it.
HEX_DIGEST = {"sqlite": "lower(hex(digest))", "postgres": "encode(digest, 'hex')"}

_TIME = {
    "sqlite": "strftime('%Y-%m-%d %H:%M:%f', e.time / 1000.0, 'unixepoch')",
    "postgres": "to_timestamp(e.time / 1000.0)",
}


def create(db: Database) -> None:
    """They call none of our functions, so any client can read them."""
    for name, query in _queries(db.dialect).items():
        create = "CREATE VIEW IF NOT EXISTS" if db.dialect == "sqlite" else "CREATE OR REPLACE VIEW"
        db.execute(f"{create} {name} AS {query}")


def _queries(dialect: str) -> dict[str, str]:
    return {
        "firstseen_documents": f"""
        SELECT s.keyspace, s.name AS scope, e.id, e.kind = 'novel' AS novel, e.rule,
            CASE WHEN e.parent IS NOT NULL THEN e.parent_id END AS parent,
            CASE WHEN e.parent IS NULL THEN e.parent_id END AS nearest,
            e.similarity, e.distance, {HEX_DIGEST[dialect]} AS digest, e.simhash,
            e.source || ':' || e.position AS origin, {_TIME[dialect]} AS time,
            EXISTS (
                SELECT 1 FROM firstseen_entries f WHERE f.parent = e.number AND f.kind = 'forget'
            ) AS forgotten,
            e.number, e.parent AS parent_number
        FROM firstseen_entries e
        JOIN firstseen_scopes s ON s.id = e.number >> {lib.FS_SEQUENCE_BITS}
        WHERE e.kind IN ('novel', 'dropped')
        """,
        "firstseen_drops": """
        SELECT keyspace, scope, id, parent, rule, similarity, distance, origin, time, parent_number
        FROM firstseen_documents WHERE parent_number > 0 AND NOT novel
        """,
        "firstseen_clusters": """
        SELECT keyspace, scope, parent, count(*) AS copies, max(time) AS last_copy, parent_number
        FROM firstseen_drops GROUP BY keyspace, scope, parent, parent_number
        """,
    }
