"""Which rows a backfill marks: on a first run, on later ones, and beside a stream."""

import json
import multiprocessing
import os
import signal
import struct
import subprocess
import sys

import pytest

import firstseen
import texts
from firstseen.backfill import backfill, dry_run, judge, marks, restore, rows
from own_tables import FIELDS, lettered, own, repeats_of  # noqa: F401

# ruff: noqa: F811

STREAM = list(texts.stream(130, copies=0.15, near=0.15))


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(rows, "BATCH_ROWS", 50)


def drops(own):
    return dict(own.execute("SELECT id, parent FROM firstseen_drops"))


def test_a_window_needs_no_order_of_time_and_no_second_reading(own, caplog):
    # Each story comes twice, a second apart. Its time is in `flags`.
    stories = [(f"story {n}", 10**9 + n * 7919 % 600 * 1000) for n in range(600)] * 2
    own.create(lettered("a", start=5000))
    own.insert(
        "docs", [(id, str(at), text, at + id // 600) for id, (text, at) in enumerate(stories)]
    )
    own.backfill(scope_field="title", time_field="flags", window=1000)
    assert own.marks() == {str(600 + n): str(n) for n in range(600)}
    assert not caplog.text


def test_it_marks_the_repeats_leaves_the_rows_and_seeds_the_keyspace(own):
    own.create([*reversed(STREAM), {"id": 998, "title": None, "body": " "}])
    own.add([{"id": 999, "title": "", "body": None}])
    before, expected, told = own.execute("SELECT * FROM docs"), repeats_of(STREAM), []
    result = own.backfill(progress=lambda *figures: told.append(figures))
    assert own.marks() == drops(own) == expected
    assert own.kept() == [*(n for n in range(130) if str(n) not in expected), 998, 999]
    assert own.execute("SELECT * FROM docs") == before
    assert (result["rows"], result["marked"], result["unjudged"]) == (132, len(expected), 2)
    assert [figures[:2] for figures in told] == [(50, 132), (100, 132), (132, 132)]
    with firstseen.open(own.db) as seen, seen.run(group="consumers"):
        verdicts = seen.add([STREAM[0] | {"id": "again"}, texts.document(7000)])
    assert [verdict.parent for verdict in verdicts] == ["0", None]


def test_a_second_run_changes_nothing_and_then_takes_in_new_rows(own):
    own.create(STREAM[:100])
    own.backfill()
    assert own.backfill(fields=None)["marked"] == 0
    assert own.marks() == drops(own) == repeats_of(STREAM[:100])
    own.add(STREAM[100:])
    own.backfill()
    assert own.marks() == drops(own) == repeats_of(STREAM)
    assert own.execute("SELECT count(*) FROM firstseen_documents") == [(130,)]
    assert own.keyspaces() == ["default"]


def test_a_later_run_shows_rows_that_are_repeats_no_longer(own):
    own.create(lettered("aaabbccd"))
    own.backfill(flag_column="flags", flag_bit=1)
    own.execute("DELETE FROM docs WHERE id IN (1, 7)")
    own.execute("UPDATE docs SET body = 'Another matter' WHERE id = 5")
    assert own.backfill()["lifted"] == 2
    assert own.marks() == {"3": "2"}
    assert own.flags() == [7, 5, 7, 7, 7, 7]


def test_a_new_row_does_not_inherit_the_mark_of_a_deleted_one(tmp_path):
    with firstseen.open(tmp_path / "own.db") as seen:
        seen.db.execute("CREATE TABLE docs (id INTEGER PRIMARY KEY, body)")
        seen.db.execute("INSERT INTO docs (body) VALUES ('one'), ('one')")
        backfill(tmp_path / "own.db", "docs", fields="body")
        seen.db.execute("DELETE FROM docs WHERE id IN (SELECT row_key FROM docs_marks)")
        seen.db.execute("INSERT INTO docs (body) VALUES ('two')")
        assert seen.db.execute("SELECT * FROM docs_kept") == [(1, "one"), (2, "two")]


@pytest.mark.parametrize("when", ["before", "during"])
def test_a_document_that_is_only_in_the_stream_hides_no_row(own, when):
    own.create([*STREAM[:60], *lettered("aab", 201)])
    pending = [lettered("ab")]  # whose ids are those of unrelated rows

    def stream(*_):
        with firstseen.open(own.db, fields=FIELDS, adopt=True) as seen:
            seen.add(pending.pop() if pending else [])

    if when == "before":
        stream()
    result = own.backfill(progress=stream, flag_column="flags", flag_bit=0)
    assert (result["skipped"], result["repeats"]) == (0, len(own.marks()))
    assert own.marks() == repeats_of(STREAM[:60]) | {"202": "201"}
    with firstseen.open(own.db) as seen:
        assert not any(verdict.novel for verdict in seen.check(STREAM[:60]))
    assert own.keyspaces() == ["default"]


def test_without_seeding_no_keyspace_is_left(own):
    own.create(lettered("aba"))
    own.backfill(seed=False)
    assert (own.marks(), own.keyspaces()) == ({"3": "1"}, [])


def test_the_marks_of_another_keyspace_stand_and_are_no_parents(own):
    own.create(lettered("abc"))
    own.execute("UPDATE docs SET title = 'Same' WHERE id < 3")
    own.execute("UPDATE docs SET body = 'Same' WHERE id > 1")
    own.backfill(keyspace="titles", fields="title")
    assert own.backfill(keyspace="bodies", fields="body")["skipped"] == 1
    assert own.marks() == {"2": "1"}


# Where to kill a run, and how many turns of that step to let pass first.
STEPS = {
    "undelivered": (firstseen.delivery.Run, "delivered", 1),
    "seeding": (firstseen.delivery.Run, "delivered", 3),
    "judged": (judge, "_mark", 1),
    "marking": (marks.Marks, "add", 1),
    "finishing": (marks.Marks, "prune", 0),
}


def kill_at(own, step, **options):
    """Runs a backfill in a process that gets SIGKILL."""

    def work():
        holder, name, passing = STEPS[step]
        real, turns = getattr(holder, name), [None] * passing

        def deadly(*args):
            if not turns:
                os.kill(os.getpid(), signal.SIGKILL)
            turns.pop()
            return real(*args)

        setattr(holder, name, deadly)
        own.backfill(**options)

    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL


@pytest.mark.parametrize(
    ("keyspace", "step"),
    [("new", step) for step in ("undelivered", "judged", "marking")]
    + [("in use", step) for step in ("seeding", "marking", "finishing")],
)
def test_a_killed_run_goes_on_where_it_stopped(own, step, keyspace, caplog):
    own.create(STREAM)
    if keyspace == "in use":
        with firstseen.open(own.db, fields=FIELDS, adopt=True) as seen:
            seen.add(lettered("z", 900))
    flag, told = {"flag_column": "flags", "flag_bit": 0}, []
    kill_at(own, step, **flag)
    result = own.backfill(**flag, progress=lambda done, *_: told.append(done))
    assert (result["run"], result["rows"]) == (1, 130)
    assert own.marks() == drops(own) == repeats_of(STREAM)
    assert own.flags() == [6 if d["id"] in repeats_of(STREAM) else 7 for d in STREAM]
    assert told[-2:] == told
    assert own.keyspaces() == ["default"]
    assert [record for record in caplog.records if record.levelname == "WARNING"] == []


@pytest.mark.parametrize("seed", [True, False])
def test_rows_that_changed_while_it_was_dead_are_not_their_own_parents(own, seed):
    own.create(STREAM)
    kill_at(own, "judged", seed=seed)
    gone = next(parent for parent in repeats_of(STREAM).values() if 50 <= int(parent) < 100)
    own.execute(f"DELETE FROM docs WHERE id = {gone}")
    own.backfill(seed=seed)
    assert own.marks() == repeats_of([d for d in STREAM if d["id"] != gone])


def test_other_settings_replace_an_unfinished_run(own):
    own.create(STREAM)
    kill_at(own, "judged", seed=False)
    assert own.backfill(preset="exact")["run"] == 2
    assert own.execute("SELECT DISTINCT rule FROM docs_marks") == [("exact",)]
    assert own.keyspaces() == ["default"]


def test_a_run_stops_when_it_is_restored_from_elsewhere(own):
    own.create(STREAM)
    with pytest.raises(firstseen.StoreError, match="another process"):
        own.backfill(progress=lambda *_: restore(own.db, run=1))
    assert own.marks() == {}


def test_recipes_of_links_scopes_windows_and_nested_fields(own):
    own.execute("CREATE TABLE t (id integer PRIMARY KEY, url text, who text, at date, data text)")
    own.insert(
        "t",
        [
            (1, "https://example.org/a", "ann", "2020-01-01", '{"text": "one"}'),
            (2, "http://www.example.org/a/?utm_source=x", "bob", "2020-01-02", '{"text":"one"}'),
            (3, "https://example.org/b", "ann", "2020-03-01", '{"text": "one", "more": 1}'),
            (4, "nonsense", "ann", "2020-03-02", "{broken"),
        ],
    )
    for recipe, expected in [
        ({"preset": "links", "url_field": "URL"}, {"2": "1"}),
        ({"fields": "data.text"}, {"2": "1", "3": "1"}),
        ({"fields": "data.text", "scope_field": "who"}, {"3": "1"}),
        ({"fields": "data.text", "time_field": "at", "window": "7d"}, {"2": "1"}),
    ]:
        assert backfill(own.db, "t", seed=False, **recipe)["unjudged"] == 1
        assert own.marks("t") == expected


def test_vectors_as_the_database_holds_them(own):
    vectors = [[1, 0], [0, 1], [1, 0.01]]
    if own.dialect == "sqlite":
        kind, vectors = "", [struct.pack("<2f", *vectors[0]), *map(json.dumps, vectors[1:])]
    else:
        kind, vectors = "real[]", [list(map(float, vector)) for vector in vectors]
    own.execute(f"CREATE TABLE t (id integer PRIMARY KEY, body text, v {kind})")
    own.insert("t", list(zip([1, 2, 3], "abc", vectors, strict=True)))
    backfill(own.db, "t", fields="body", vector_field="v", vector_model="m", vector_drop=True)
    assert own.execute("SELECT id, parent, rule FROM t_marks") == [("3", "1", "vector")]


def test_a_chooser_sees_the_whole_row_and_the_table(own):
    own.create(lettered("aabb"))
    own.execute("UPDATE docs SET flags = 1 WHERE id = 4")

    def choose(transaction, row, hits):
        [(flags,)] = transaction.execute(f"SELECT flags FROM docs WHERE id = {int(hits[0].id)}")
        return hits[0] if flags == row["flags"] else None

    assert dry_run(own.db, "docs", fields=FIELDS, choose=choose)["repeats"] == 1
    for _ in range(2):
        own.backfill(choose=choose)
        assert own.marks() == {"2": "1"}


def test_a_batch_is_bounded_by_its_bytes(own, monkeypatch):
    monkeypatch.setattr(rows, "BATCH_BYTES", 100_000)
    own.create({"id": n, "title": str(n), "body": "word " * 2000} for n in range(40))
    told = []
    own.backfill(progress=lambda done, *_: told.append(done))
    assert told == [10, 20, 30, 40]


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_the_commands(own):
    own.create(lettered("abab"))

    def run(*words):
        command = [sys.executable, "-m", "firstseen_consumer", *words, "--db", own.db]
        return subprocess.run(command, capture_output=True, text=True)

    words = ["backfill", "--table", "docs", "--field", "body", "--progress-interval", "1e-9"]
    assert json.loads(run(*words, "--dry-run").stdout)["collapse"] == {"raw": 2, "normalised": 2}
    done = run(*words, "--flag-column", "flags", "--flag-bit", "2")
    assert json.loads(done.stdout)["marked"] == 2
    assert "4 of 4 rows, 2 repeats" in done.stderr
    assert run("restore", "--row", "3").stdout == "restored 1 row\n"
    assert own.flags() == [7, 7, 7, 3]
