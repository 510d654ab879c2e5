"""Backfill and the user's table: flags, restoring, dry runs, names and keys."""

import pytest

from firstseen import UsageError
from firstseen.backfill import backfill, dry_run, restore, rows
from firstseen.sql.tables import quote
from own_tables import FIELDS, lettered, own  # noqa: F401

# ruff: noqa: F811


def objects(own):
    if own.dialect == "sqlite":
        return own.execute("SELECT name FROM sqlite_master")
    return own.execute("SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace")


def test_a_flag_loses_one_bit_and_gets_it_back(own):
    own.create(lettered("aaaaa"))
    for id, flags in enumerate([5, 6, -1, None, 1], 1):
        own.execute("UPDATE docs SET flags = ? WHERE id = ?", [flags, id])
    assert own.backfill(flag_column="flags", flag_bit=1)["skipped"] == 3
    assert own.marks() == {"3": "2"}  # The application hides row 1, so it is no parent.
    assert own.flags() == [5, 6, -3, None, 1]
    own.execute("UPDATE docs SET flags = 8 WHERE id = 3")
    assert restore(own.db, run=1) == 1
    assert own.flags() == [5, 6, 10, None, 1]


@pytest.mark.parametrize(
    ("kind", "bit", "on", "off"),
    [("boolean", None, True, False), ("integer", None, 1, 0), ("bigint", 63, -1, (1 << 63) - 1)],
)
def test_booleans_and_the_top_bit(own, kind, bit, on, off):
    own.execute(f"CREATE TABLE docs (id integer PRIMARY KEY, title text, body text, flags {kind})")
    own.insert("docs", [(1, "a", "", on), (2, "a", "", on)])
    own.backfill()
    assert own.flags() == [on, on]
    assert own.backfill(flag_column="flags", flag_bit=bit)["marked"] == 1
    assert own.backfill(flag_column="flags", flag_bit=bit)["marked"] == 0
    assert own.flags() == [on, off]
    restore(own.db, run=2)
    assert own.flags() == [on, on]


def test_restored_rows_stay_restored(own):
    own.create(lettered("aaabb"))
    flag = {"flag_column": "flags", "flag_bit": 0}
    own.backfill(**flag)
    with pytest.raises(UsageError, match="id '4' has a mark"):
        restore(own.db, "docs", rows=[2, 4])
    assert [restore(own.db, "docs", rows=[2]) for _ in range(2)] == [1, 0]
    own.add(lettered("a", 6))
    assert own.backfill(**flag)["restored"] == 1
    assert own.kept() == [1, 2, 4]
    assert restore(own.db, run=1) == 2
    own.backfill(**flag)
    own.backfill(keyspace="other", preset="exact")
    assert own.kept() == [1, 2, 3, 4, 5]
    assert own.flags() == [7, 7, 7, 7, 7, 6]
    for wrong, message in [({}, r"either .* 1 \("), ({"run": 9}, "no such backfill")]:
        with pytest.raises(UsageError, match=message):
            restore(own.db, **wrong)
    with pytest.raises(UsageError, match="another flag"):
        own.backfill(flag_column="flags", flag_bit=1)


def test_a_dry_run_counts_over_the_whole_table_and_writes_nothing(own, monkeypatch):
    monkeypatch.setattr(rows, "BATCH_ROWS", 8)
    bodies = ["café noir", *(f"filler {n}" for n in range(20))]
    bodies += ["café noir", " cafe\u0301  noir", "CAFÉ noir!", "", ""]
    own.create({"id": n, "title": None, "body": body} for n, body in enumerate(bodies))
    expected = {"rows": 26, "repeats": 3, "restored": 0, "skipped": 0, "unjudged": 2}
    expected |= {"repeats_by_rule": {"exact": 2, "near": 1}}
    expected |= {"collapse": {"raw": 1, "normalised": 2}}
    before = objects(own)
    assert dry_run(own.db, "docs", fields=FIELDS, flag_column="flags", flag_bit=0) == expected
    assert (objects(own), set(own.flags())) == (before, {7})
    own.backfill()
    changes = "PRAGMA data_version" if own.dialect == "sqlite" else "SELECT pg_current_snapshot()"
    before = own.execute(changes)
    assert dry_run(own.db, "docs") == expected
    assert own.execute(changes) == before


@pytest.mark.parametrize("table", ['a "b".c; -- ?%s $1\'', "Select", "é" * 30])
def test_awkward_names(own, table):
    key, body, flag = "run", 'the "body". ? %(x)s', "on; DROP TABLE --"
    columns = f"{key} text PRIMARY KEY, {quote(body)} text, {quote(flag)} integer, row_key text"
    own.execute(f"CREATE TABLE {quote(table)} ({columns})")
    own.insert(quote(table), [("'); --", "same", 1, ""), ('x"?', "same", 1, "")])
    view = backfill(own.db, table, fields=[body], flag_column=flag)["view"]
    assert own.execute(f"SELECT run FROM {quote(view)}") == [("'); --",)]
    assert restore(own.db, rows='x"?') == 1
    assert own.execute(f"SELECT {quote(flag)} FROM {quote(view)}") == [(1,), (1,)]


def test_a_composite_key_of_any_types(own, monkeypatch):
    monkeypatch.setattr(rows, "BATCH_ROWS", 8)
    blob = "blob" if own.dialect == "sqlite" else "bytea"
    own.execute(
        f"CREATE TABLE t (body text, n numeric, b {blob}, day date, shown boolean, "
        "PRIMARY KEY (day, b, n))"
    )
    keys = [
        (n, bytes([b]), f"2020-01-0{d}") for d in (1, 2) for b in (0, 255) for n in (2, 9.5, 10)
    ]
    own.insert("t", [("same", *key, True) for key in reversed(keys)])
    assert backfill(own.db, "t", fields="body", flag_column="shown")["marked"] == 11
    assert own.execute("SELECT n, b FROM t_kept") == own.execute("SELECT n, b FROM t WHERE shown")
    assert own.execute("SELECT n, b FROM t_kept") == [(2, b"\0")]
    assert restore(own.db, "t", rows=[max(own.marks("t"))]) == 1
    assert own.execute("SELECT n, b FROM t_kept WHERE n > 2 AND shown") == [(9.5, b"\xff")]


def test_a_table_needs_a_key_that_tells_its_rows_apart(own):
    own.execute("CREATE TABLE t (name text, body text)")
    own.insert("t", [(None, "same"), ("b", "same")])
    for key in [(), "name"]:
        with pytest.raises(UsageError, match="CREATE UNIQUE INDEX"):
            backfill(own.db, "t", fields="body", key=key)
    own.execute("CREATE UNIQUE INDEX names ON t (name)")
    with pytest.raises(UsageError, match="null or the same"):
        backfill(own.db, "t", fields="body")
    own.execute("UPDATE t SET name = 'c' WHERE name IS NULL")
    backfill(own.db, "t", fields="body")
    assert own.marks("t") == {"c": "b"}


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_sqlite_rowids_collations_and_invalid_text(own):
    own.execute("CREATE TABLE t (name text COLLATE NOCASE, body)")
    own.execute("CREATE UNIQUE INDEX names ON t (name COLLATE BINARY)")
    own.execute("INSERT INTO t VALUES ('a', CAST(x'ff' AS TEXT)), ('A', CAST(x'fe' AS TEXT))")
    own.execute("INSERT INTO t VALUES ('b', CAST(x'ff' AS TEXT))")
    with pytest.raises(UsageError, match="null or the same"):
        backfill(own.db, "t", fields="body")
    backfill(own.db, "t", fields="body", key="rowid")
    assert own.execute("SELECT id, parent FROM t_marks") == [("3", "1")]
    with pytest.raises(UsageError, match="use the key rowid"):
        backfill(own.db, "t", key="name")


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_postgres_schemas_and_types(own, pgbouncer_url):
    own.execute(
        """CREATE SCHEMA "Old news"; CREATE TYPE mood AS ENUM ('glad');
        CREATE TABLE "Old news".t (id uuid PRIMARY KEY, data jsonb, mood mood, until timestamptz);
        INSERT INTO "Old news".t SELECT md5(n::text)::uuid, jsonb_build_object('text', n % 10),
            'glad', 'infinity' FROM generate_series(1, 30) AS n"""
    )
    backfill(pgbouncer_url, "Old news.t", fields=["data.text", "mood", "until"])
    assert own.execute('SELECT count(*) FROM "Old news".t_kept') == [(10,)]
    assert restore(pgbouncer_url, run=1) == 20


def test_a_mistake_is_named_and_writes_nothing(own):
    own.create(lettered("aa"))
    own.execute("CREATE TABLE t (id integer PRIMARY KEY, data text)")
    own.execute("""INSERT INTO t VALUES (1, '{"text": "a"}')""")
    own.execute("CREATE TABLE u (id integer PRIMARY KEY)")
    own.execute("CREATE TABLE u_marks (student text)")
    before = objects(own)
    for table, options, message in [
        ("doc", {}, "no table 'doc'"),
        ("docs", {"fields": None}, "has: id, title, body, flags"),
        ("docs", {"fields": "bdy"}, "no column 'bdy'"),
        ("t", {"fields": "data.txt"}, "has the field 'data.txt'"),
        ("u", {}, "needs the name 'u_marks'"),
        ("docs", {"key": "title"}, "name id with --key"),
        ("docs", {"flag_bit": 1}, "needs --flag-column"),
        ("docs", {"flag_column": "flags"}, "name a --flag-bit"),
        ("docs", {"flag_column": "flags", "flag_bit": 64}, "bits 0 to"),
        ("docs", {"flag_column": "title"}, "integer"),
        ("docs", {"flag_column": "id", "flag_bit": 0}, "cannot be the flag"),
    ]:
        with pytest.raises(UsageError, match=message):
            backfill(own.db, table, **{"fields": FIELDS} | options)
    assert objects(own) == before


def test_an_empty_table(own):
    own.execute("CREATE TABLE docs (id integer PRIMARY KEY, title text, body text)")
    assert dry_run(own.db, "docs", fields=FIELDS)["collapse"] == {"raw": 0, "normalised": 0}
    assert (own.backfill()["rows"], own.kept()) == (0, [])


def test_a_view_that_followed_a_renamed_table_is_refused(own):
    own.create(lettered("aa"))
    own.backfill()
    own.execute("ALTER TABLE docs RENAME TO old")
    own.create(lettered("abb"))
    with pytest.raises(UsageError, match="shows another table"):
        own.backfill()
    with pytest.raises(UsageError, match="shows another table"):
        restore(own.db, run=1)
    own.execute("DROP VIEW docs_kept")
    if own.dialect == "sqlite":
        own.execute("DROP TRIGGER docs_marks_follow")
    own.execute("DROP TABLE docs_marks")
    own.backfill()
    assert own.kept() == [1, 2]
