"""Indexed search equals a scan at every radius, stays right under writes, and uses its indexes."""

import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import apsw
import pytest

import firstseen
import texts
from firstseen.sql.functions import register_functions, sqlite_extension_path
from firstseen.sql.search import index_keyspaces, index_table
from firstseen.sql.tables import quote
from firstseen.store.database import connect
from sql_extensions import create_extension, shell_rows

EDGES = [0, -1, -(1 << 63), (1 << 63) - 1]


def flipped(fingerprint, bits):
    value = fingerprint % (1 << 64) ^ sum(1 << bit for bit in bits)
    return value - (value >> 63 << 64)


def around(centre, rng):
    """Values with every split of up to 9 flips among the blocks, and one at each distance."""
    blocks = [range(40, 64), range(20, 40), range(20)]
    splits = [(a, b, c) for a in range(10) for b in range(10 - a) for c in range(10 - a - b)]
    near = [
        [bit for n, b in zip(s, blocks, strict=True) for bit in rng.sample(b, n)] for s in splits
    ]
    far = [rng.sample(range(64), count) for count in range(65)]
    return [flipped(centre, bits) for bits in near + far + [[bit] for bit in range(64)]]


def opened(db):
    database = connect(db)
    if database.dialect == "sqlite":
        register_functions(database.connection)
    return database


@pytest.fixture(params=["sqlite", "plain", "extension"])
def db(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "own.db")
    if request.param == "extension":
        create_extension(*map(request.getfixturevalue, ["postgres", "postgres_database"]))
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def database(db):
    with closing(opened(db)) as database:
        yield database


def fill(database, fingerprints):
    database.execute("CREATE TABLE docs (id integer PRIMARY KEY, hash bigint)")
    with database.transaction():
        database.insert("docs", ["id", "hash"], list(enumerate(fingerprints)))


def search(dialect, near="?", radius="?"):
    if dialect == "sqlite":
        return f"SELECT id FROM docs_by_hash WHERE near = {near} AND radius = {radius}"
    return f"SELECT id FROM docs WHERE hamming_within(hash, {near}, {radius})"


def pairs(dialect, radius):
    join = {
        "sqlite": f"docs_by_hash b ON b.near = a.hash AND b.radius = {radius}",
        "postgres": f"docs b ON hamming_within(b.hash, a.hash, {radius})",
    }
    return f"SELECT a.id, b.id FROM docs a JOIN {join[dialect]} WHERE a.id < b.id"


def scan(rows, near, radius):
    return sorted((i,) for i, h in rows if h is not None and firstseen.hamming(h, near) <= radius)


def plan(database, query):
    explain = "EXPLAIN QUERY PLAN" if database.dialect == "sqlite" else "EXPLAIN"
    return "\n".join(row[-1] for row in database.execute(f"{explain} {query}"))


def assert_indexed(database, query):
    steps = plan(database, query)
    if database.dialect == "sqlite":
        assert all(f"_block{block} (<expr>=?)" in steps for block in range(3)), steps
        assert "SEARCH t USING" in steps or "SEARCH e USING" in steps, steps
    else:
        assert steps.count("Bitmap Index Scan") == 3, steps


def test_hamming_within_equals_a_scan_at_every_radius_and_after_writes(db, database):
    rng = random.Random(1)
    centres = [flipped(0, rng.sample(range(64), 32)), -(1 << 63)]
    fill(database, [*around(centres[0], rng), None, *EDGES, *EDGES])
    index_table(db, "docs", "hash")
    with closing(connect(db)) as writer, writer.transaction():  # It has none of our functions.
        writer.insert("docs", ["id", "hash"], list(enumerate(around(centres[1], rng), 1000)))
        writer.execute("UPDATE docs SET hash = ~hash WHERE id % 11 = 0")
        writer.execute("DELETE FROM docs WHERE id % 13 = 0")
    rows = database.execute("SELECT id, hash FROM docs")
    if database.dialect == "postgres":
        database.execute("SET enable_seqscan = off; SET jit = off")
        assert_indexed(database, search("postgres", 5, 8))
    for near in centres:
        for radius in range(65):
            found = database.execute(search(database.dialect), [near, radius])
            assert sorted(found) == scan(rows, near, radius), radius
    assert database.execute(search(database.dialect, "NULL", 3)) == []


@pytest.mark.parametrize("radius", [0, 3, 9])
def test_a_self_join_finds_every_near_pair_once(db, database, radius):
    fingerprints = [*around(-5, random.Random(2))[::3], *EDGES, *EDGES]
    fill(database, fingerprints)
    index_table(db, "docs", "hash")
    rows = list(enumerate(fingerprints))
    expected = [(a, b) for a, near in rows for (b,) in scan(rows[a + 1 :], near, radius)]
    assert sorted(database.execute(pairs(database.dialect, radius))) == expected


def test_firstseen_index_serves_the_plans_and_may_be_repeated(db, database):
    rng = random.Random(3)
    fill(database, [rng.getrandbits(64) - (1 << 63) for _ in range(10_000)])
    index_table(db, "docs", "hash")
    index_table(db, "DOCS", "Hash")
    assert_indexed(database, search(database.dialect, 12345, 3))
    assert_indexed(database, pairs(database.dialect, 3))
    if database.dialect == "postgres":
        database.execute(f"PREPARE near (bigint) AS {search('postgres', '$1', 3)}")
        plans = [plan(database, f"EXECUTE near ({n})") for n in range(6)]
        assert "$1" in plans[-1], "a prepared search is planned anew each time"
    catalog = (
        "sqlite_master WHERE tbl_name"
        if database.dialect == "sqlite"
        else "pg_indexes WHERE tablename"
    )
    assert database.execute(f"SELECT count(*) FROM {catalog} = 'docs'") == [(4,)]


def test_firstseen_probes_lists_each_flip_once(postgres_url):
    with closing(connect(postgres_url)) as database:
        fill(database, [])
        index_table(postgres_url, "docs", "hash")
        for reach in range(9):
            [(probes,)] = database.execute("SELECT firstseen_probes(5, 6, ?)", [reach])
            assert sorted(probes) == [n for n in range(64) if (n ^ 5).bit_count() <= reach // 3]


def test_awkward_names_and_the_command(db, database):
    table, column = 'a "b"; -- ?%s $1', "near's ?"
    database.execute(f"CREATE TABLE {quote(table)} ({quote(column)} bigint, radius text)")
    database.execute(f"INSERT INTO {quote(table)} VALUES (-1, 'kept'), (0, 'far')")
    command = [sys.executable, "-m", "firstseen_consumer", "index", "--db", db]
    query = subprocess.check_output([*command, "--table", table, "--column", column], text=True)
    [row] = database.execute(query.replace(":fingerprint", "-8"))
    assert row[-2:] == (-1, "kept")


def test_what_cannot_be_indexed_is_named(db, database, tmp_path):
    database.execute("CREATE TABLE docs (body text)")
    database.execute("INSERT INTO docs VALUES ('words')")
    for table, column, message in [
        ("doc", "body", "no table 'doc'. It has: 'docs'"),
        ("docs", "hash", "no column 'hash'. It has: 'body'"),
        ("docs", "body", "64-bit integers"),
    ]:
        with pytest.raises(firstseen.UsageError, match=message):
            index_table(db, table, column)
    with pytest.raises(firstseen.UsageError, match="no keyspace"):
        index_keyspaces(db)
    with pytest.raises(firstseen.UsageError, match="no database"):
        index_keyspaces(tmp_path / "missing.db")
    assert not (tmp_path / "missing.db").exists()


def test_the_sqlite_view_never_answers_without_its_fingerprint(tmp_path):
    """It leans on the query planner, so the shell and the newest SQLite are asked too."""
    path = tmp_path / "own.db"
    failures = (sqlite3.Error, apsw.Error, RuntimeError)
    with closing(opened(path)) as database:
        fill(database, [7, 6, -1, -2, 1 << 40])
        index_table(path, "docs", "hash")
        newest = apsw.Connection(str(path))
        newest.enable_load_extension(True)
        newest.load_extension(sqlite_extension_path())
        for rows in (
            lambda query: database.connection.execute(query).fetchall(),
            lambda query: newest.execute(query).fetchall(),
            lambda query: shell_rows(f"PRAGMA trusted_schema = OFF; {query};", path),
        ):
            assert sorted(rows(pairs("sqlite", 1))) == [(0, 1), (2, 3)]
            assert rows(f"SELECT count(*) FROM ({pairs('sqlite', 1)})") == [(2,)]
            near = "(SELECT hash FROM docs WHERE id = 3)"
            assert rows(f"{search('sqlite', near, 3)} ORDER BY hamming") == [(3,), (2,)]
            assert (
                len(rows(f"SELECT 1 FROM docs a WHERE 1 IN ({search('sqlite', 'a.hash', 1)})")) == 2
            )
            for unanswerable in (
                "SELECT * FROM docs_by_hash WHERE radius = 3",
                pairs("sqlite", 1).replace("JOIN", "LEFT JOIN").replace("WHERE", "AND"),
            ):
                with pytest.raises(failures, match=r"64-bit|function raised"):
                    rows(unanswerable)


def test_the_views_show_a_keyspace_and_use_its_indexes(db, database):
    stories = texts.documents(3000, words=30)
    first = texts.document(5000, words=200)
    copies = [first | {"id": "copy"}, texts.near_copy(first) | {"id": "edit"}]
    with firstseen.open(db, "news", fields=["title", "body"]) as seen:
        seen.add([*stories, first, *copies, stories[0] | {"id": "again"}])
        seen.forget("1")
    query = index_keyspaces(db)
    digest = firstseen.digest({"title": first["title"], "body": first["body"]})
    by_digest = f"SELECT id, novel FROM firstseen_documents WHERE digest = '{digest}'"
    by_id = "SELECT keyspace, forgotten FROM firstseen_documents WHERE id = '1'"
    assert sorted(database.execute(by_digest)) == [("5000", True), ("copy", False)]
    assert database.execute(by_id) == [("news", True)]
    assert "firstseen_entries_digest" in plan(database, by_digest)
    assert "firstseen_entries_id" in plan(database, by_id)
    assert database.execute("SELECT id, parent, rule FROM firstseen_drops ORDER BY id") == [
        ("again", "0", "exact"),
        ("copy", "5000", "exact"),
        ("edit", "5000", "near"),
    ]
    clusters = "SELECT parent, copies FROM firstseen_clusters ORDER BY copies DESC"
    assert database.execute(clusters) == [("5000", 2), ("0", 1)]
    near = firstseen.simhash(f"{stories[7]['title']}\n{stories[7]['body']}") ^ 5
    query = query.replace("*", "id").replace(":fingerprint", str(near))
    assert database.execute(query) == [("7",)]
    assert_indexed(database, query)
