"""The database goes away, goes back in time, or is held by a worker that has frozen."""

import sqlite3
from contextlib import closing

import psycopg
import pytest

import firstseen
import servers
import texts
from firstseen.delivery import Origins


def novel(seen, *texts):
    return [verdict.novel for verdict in seen.add(texts)]


def test_while_postgres_is_away_there_are_no_verdicts_and_afterwards_it_reconnects():
    with servers.Postgres() as server, firstseen.open(server.url(server.create_database())) as seen:
        seen.add(["old"])
        server.stop()
        for call in (seen.add, seen.add, seen.check):
            with pytest.raises(firstseen.StoreUnavailable, match="Postgres"):
                call(["new"])
        server.start()
        assert novel(seen, "old", "new") == [False, True]


def lose_the_answer_to_a_commit(db, took_effect):
    execute = db.execute

    def failing(sql, params=()):
        if sql != "COMMIT":
            return execute(sql, params)
        del db.execute
        execute("COMMIT" if took_effect else "ROLLBACK")
        db.connection.close()
        raise firstseen.StoreUnavailable("the connection was cut")

    db.execute = failing


@pytest.mark.parametrize("took_effect", [True, False])
def test_a_commit_whose_outcome_is_unknown_loses_nothing(postgres_url, took_effect):
    with firstseen.open(postgres_url) as seen:
        seen.add(["old"])
        lose_the_answer_to_a_commit(seen.db, took_effect)
        with pytest.raises(firstseen.StoreUnavailable):
            seen.add(["new"])
        assert novel(seen, "new", "new", "old") == [True, False, False]

        with seen.run("group") as run:
            batch = run.prepare(["more", "more"], Origins(["in/0"] * 2, [0, 1]))
            lose_the_answer_to_a_commit(seen.db, took_effect)
            with pytest.raises(firstseen.StoreUnavailable):
                run.add(batch)
            assert [verdict.novel for verdict in run.add(batch)] == [True, False]


def test_a_full_disk_leaves_nothing_in_the_index(tmp_path):
    many = [f"text {n}" for n in range(2000)]
    with firstseen.open(tmp_path / "seen.db") as seen:
        seen.add(["old"])
        seen.db.execute("PRAGMA max_page_count = 1")
        with pytest.raises(firstseen.StoreUnavailable, match="full"):
            seen.add(many)
        seen.db.execute("PRAGMA max_page_count = 100000")
        assert all(novel(seen, *many))


@pytest.fixture
def backup(db, tmp_path):
    """Call it to take a backup; call what it returns to restore that."""

    def copy_file(source, target):
        with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
            old.backup(new)

    def copy_tables(*statements):
        with psycopg.connect(db) as connection:
            for table in ("keyspaces", "scopes", "entries", "blocks", "sources"):
                for statement in statements:
                    connection.execute(
                        statement.format(live=f"firstseen_{table}", kept=f"kept_{table}")
                    )

    def take():
        if not db.startswith("postgresql://"):
            copy_file(db, tmp_path / "backup.db")
            return lambda: copy_file(tmp_path / "backup.db", db)
        copy_tables("CREATE TABLE {kept} AS TABLE {live}")
        return lambda: copy_tables(
            "TRUNCATE {live}",
            "INSERT INTO {live} OVERRIDING SYSTEM VALUE TABLE {kept}",
            "SELECT setval('firstseen_scopes_id_seq', max(id)) FROM kept_scopes",
        )

    return take


@pytest.mark.parametrize("before", [[], ["kept"]])
@pytest.mark.parametrize("since", [0, 1, 2, 3])
def test_the_index_follows_a_restored_database(db, backup, before, since):
    with firstseen.open(db) as seen:
        seen.add(before)
        restore = backup()
        seen.add(["lost", "lost too"])
        restore()
        others = [f"other {n}" for n in range(since)]
        with firstseen.open(db) as other:
            other.add(others)
        expected = [True] + [False] * len(before + others)
        call = seen.check if since % 2 else seen.add
        assert [verdict.novel for verdict in call(["lost", *before, *others])] == expected


@pytest.mark.parametrize("undo", ["restore", "drop"])
@pytest.mark.parametrize("call", ["add", "check"])
def test_a_scope_that_takes_a_lost_ones_id_inherits_nothing(db, backup, undo, call):
    def story(tenant, number):
        return texts.document(number) | {"tenant": tenant}

    recipe = {"preset": "simhash", "fields": "body", "scope_field": "tenant"}
    with firstseen.open(db, **recipe) as seen, firstseen.open(db, **recipe) as other:
        other.add([story("old", 0)])
        restore = backup()
        seen.add([story("lost", 1)])
        restore() if undo == "restore" else other.drop()
        other.add([story("old", 0)])
        other.add([story("new", 2)])
        verdicts = getattr(seen, call)([story("new", 1), story("new", 2)])
        assert [verdict.novel for verdict in verdicts] == [True, False]


@pytest.mark.parametrize("frozen_in", ["a pause", "a COPY"])
@pytest.mark.parametrize("way", ["postgres_url", "pgbouncer_url"])
def test_a_frozen_worker_blocks_others_for_a_bounded_time_and_cannot_commit(
    request, way, frozen_in
):
    url = request.getfixturevalue(way)
    with firstseen.open(url, lock_timeout=1) as frozen, firstseen.open(url, lock_timeout=1) as live:
        frozen.add(["old"])
        live.add(["older"])
        insert, meanwhile = frozen.db.insert_columns, []

        def freeze(rows):
            meanwhile.extend(novel(live, "story"))
            yield from rows

        def slow_insert(table, columns):
            ids = freeze(columns["id"])
            insert(table, columns | {"id": ids if frozen_in == "a COPY" else list(ids)})

        frozen.db.insert_columns = slow_insert
        with pytest.raises(firstseen.StoreUnavailable):
            frozen.add(["story"])
        del frozen.db.insert_columns
        assert meanwhile + novel(frozen, "story") == [True, False]


def test_a_busy_sqlite_file_is_an_error_after_the_timeout(tmp_path):
    with firstseen.open(tmp_path / "seen.db", lock_timeout=0.1) as seen:
        with closing(sqlite3.connect(tmp_path / "seen.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(firstseen.StoreUnavailable, match="locked"):
                seen.add(["story"])
        assert novel(seen, "story") == [True]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:hunter2@127.0.0.1:{port}/db",
        "postgresql://ann:p@hunter2@127.0.0.1:{port}/db",
        "postgresql://ann:hunter2/x@127.0.0.1:{port}/db",
        "postgresql://ann:hunter2%zz@127.0.0.1:{port}/db",
        "postgresql://ann:hunter2@127.0.0.1:{port}/db?nonsense",
        "postgresql+psycopg://ann:hunter2@127.0.0.1:{port}/db",
        "host=127.0.0.1 port={port} password=hunter2",
        " postgresql://ann:hunter2@127.0.0.1:{port}/db",
    ],
)
def test_a_password_reaches_no_error_or_file_name(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(firstseen.Error) as raised:
        firstseen.open(url.format(port=servers.free_port()))
    assert "hunter2" not in f"{raised.value} {raised.value.__cause__}"
    assert not list(tmp_path.iterdir())
