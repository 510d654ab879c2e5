"""The tables, and the migrations that bring a database up to this release's format."""

from firstseen.errors import StoreError
from firstseen.sql import views
from firstseen.store.database import Database

_TYPES = {
    "sqlite": {"key": "INTEGER", "counter": "INTEGER", "bytes": "BLOB", "uncompressed": ""},
    "postgres": {
        "key": "bigint",
        "counter": "bigint GENERATED ALWAYS AS IDENTITY",
        "bytes": "bytea",
        # Hashes do not compress, and trying takes longer than storing them.
        "uncompressed": """
            ALTER TABLE firstseen_entries ALTER sketch SET STORAGE EXTERNAL;
            ALTER TABLE firstseen_blocks ALTER heads SET STORAGE EXTERNAL;
        """,
    },
}
_POSTGRES_LOCK = int.from_bytes(b"1stseen")

#: Format n is the result of the first n. A released one never changes.
MIGRATIONS = [
    """
    CREATE TABLE firstseen_format (version integer NOT NULL);
    INSERT INTO firstseen_format VALUES (0);

    CREATE TABLE firstseen_keyspaces (
        name text PRIMARY KEY,
        scheme integer NOT NULL,
        recipe text NOT NULL,
        parsers text NOT NULL,
        destination text,
        dimension integer,
        swept bigint NOT NULL DEFAULT 0,
        clock bigint,
        stamps {bytes}
    );

    CREATE TABLE firstseen_scopes (
        id {counter} PRIMARY KEY,
        keyspace text NOT NULL,
        name text NOT NULL,
        sequence bigint NOT NULL DEFAULT 0,
        token bigint NOT NULL DEFAULT 0,
        entries bigint NOT NULL DEFAULT 0,
        quiet_since bigint,
        UNIQUE (keyspace, name)
    );
    CREATE INDEX firstseen_scopes_order ON firstseen_scopes (keyspace, id);

    CREATE TABLE firstseen_entries (
        number {key} PRIMARY KEY,
        time bigint NOT NULL,
        position bigint NOT NULL,
        source_id bigint NOT NULL,
        simhash bigint,
        parent bigint,
        key_hash bigint,
        similarity double precision,
        distance double precision,
        lasting integer,
        kind text NOT NULL,
        id text NOT NULL,
        source text NOT NULL,
        rule text,
        parent_id text,
        digest {bytes},
        sketch {bytes},
        vector {bytes}
    );
    CREATE INDEX firstseen_entries_parent ON firstseen_entries (parent) WHERE parent IS NOT NULL;
    CREATE INDEX firstseen_entries_key ON firstseen_entries (key_hash) WHERE key_hash IS NOT NULL;

    CREATE TABLE firstseen_blocks (
        last {key} PRIMARY KEY,
        token bigint NOT NULL,
        heads {bytes} NOT NULL
    );
    CREATE INDEX firstseen_blocks_empty ON firstseen_blocks (last) WHERE length(heads) = 0;
    {uncompressed}

    CREATE TABLE firstseen_sources (
        keyspace text NOT NULL,
        id bigint NOT NULL,
        name text NOT NULL,
        consumer_group text,
        owner bigint NOT NULL,
        first_undelivered bigint NOT NULL,
        end_undelivered bigint NOT NULL,
        clock bigint NOT NULL,
        lagging integer NOT NULL,
        seen_at bigint NOT NULL,
        PRIMARY KEY (keyspace, id)
    );

    CREATE TABLE firstseen_leases (owner bigint PRIMARY KEY, expires double precision NOT NULL)
    """,
]


def _version(db: Database) -> int:
    if not db.has_table("firstseen_format"):
        return 0
    version: int = db.execute("SELECT max(version) FROM firstseen_format")[0][0] or 0
    if version > len(MIGRATIONS):
        raise StoreError(
            f"the database is in format {version}, and this release reads up to format "
            f"{len(MIGRATIONS)}: upgrade firstseen"
        )
    return version


def migrate(db: Database) -> None:
    """Applies what is pending, all or nothing. Writes nothing to a database that is up to date."""
    if _version(db) == len(MIGRATIONS):
        return
    with db.transaction():
        if db.dialect == "postgres":
            db.execute(f"SELECT pg_advisory_xact_lock({_POSTGRES_LOCK})")
        for migration in MIGRATIONS[_version(db) :]:
            for statement in migration.format_map(_TYPES[db.dialect]).split(";"):
                db.execute(statement)
        views.create(db)
        db.execute("UPDATE firstseen_format SET version = ?", [len(MIGRATIONS)])
