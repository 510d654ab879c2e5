"""Forgetting on event time."""

import json
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import psycopg
import pytest

import command
import firstseen
from firstseen import times
from firstseen.delivery import Origins
from firstseen.documents import TOMBSTONE

START = 1_600_000_000
WINDOWED = {"fields": "text", "time_field": "at", "preset": "exact", "window": 1000}


def at(second, text=None):
    return {"text": text or f"text {second}", "at": START + second}


def novel(verdicts):
    return [verdict.novel for verdict in verdicts]


def deliver_all(run, documents, origins):
    batch = run.prepare(documents, origins)
    verdicts = run.add(batch)
    run.delivered(batch)
    return verdicts


def pass_time(seen, start, **fields):
    """Four windows of unrelated documents."""
    for first in range(start, start + 4000, 500):
        seen.add(at(second) | fields for second in range(first, first + 500))


def feed(run, source, seconds, deliver=True):
    for first in range(seconds.start, seconds.stop, 500):
        part = range(first, min(first + 500, seconds.stop))
        documents = [at(second, f"{source} {second}") for second in part]
        batch = run.prepare(documents, Origins([source] * len(part), part))
        run.add(batch)
        if deliver:
            run.delivered(batch)


@pytest.mark.parametrize(
    "value",
    [
        "2020-01-06T00:00:00Z",
        "2020-01-06t00:00:00z",
        "2020-01-06T05:30:00+05:30",
        " 2020-01-06 ",
        "2020-01-06 00:00:00 UTC",
        "2020/01/06",
        "20200106",
        "20200106000000",
        "Mon, 06 Jan 2020 00:00:00 GMT",
        "Sun, 5 Jan 2020 19:00:00 EST",
        "Mon, 06 Jan 2020 01:00:00 +0100 (CET)",
        "Mon Jan 06 2020 01:00:00 GMT+0100 (Central European Standard Time)",
        "2020-01-06 09:00 UTC+9",
        "2020-01-06 00:00:00 +0000 UTC",
        "2020-01-06T01:00+01:00[Europe/Paris]",
        "202001060000",
        20200106,
        20200106000000,
        "January 6, 2020",
        "6 jan 2020",
        "06-Jan-2020",
        1578268800,
        "1578268800",
        1578268800.0,
        Decimal(1578268800),
        1578268800000,
        "1578268800000",
        1578268800000000,
        datetime(2020, 1, 6, tzinfo=UTC),
        datetime(2020, 1, 6),
        date(2020, 1, 6),
    ],
)
def test_spellings_of_one_time(value):
    assert times.instant(value) == 1578268800000


@pytest.mark.parametrize(
    "value",
    [
        "06/01/2020",
        "January 6",
        "Monday",
        "09:15",
        "soon",
        "6 Jan 2020 00:00 IST",
        True,
        [],
        float("nan"),
        1e300,
        10**400,
        "9" * 999,
    ],
)
def test_what_is_no_time_or_could_be_two(value):
    assert times.instant(value) is None


def test_spellings_of_one_window():
    spellings = ["7d", "7D", " 7 days", "1w", "168h", "10080m", "604800", 604800, timedelta(days=7)]
    assert {times.duration(spelling) for spelling in spellings} == {604_800_000}


def test_a_repeat_does_not_extend_the_window_and_an_unswept_entry_expires(db):
    with firstseen.open(db, **WINDOWED) as seen:
        verdicts = seen.add([at(second, "story") for second in (0, 999, 1000, 1999, 500)])
        assert novel(verdicts) == [True, False, True, False, False]
        [unreadable] = seen.add([{"text": "story", "at": "06/01/2020"}])
        assert (unreadable.novel, unreadable.rule) == (True, "bad-time")


def test_time_comes_from_the_field_else_kafka_else_the_clock():
    stamps = [START * 1000, START * 1000, (START + 5000) * 1000, -1, -1]
    documents = [at(5000, "story"), *[{"text": "story"}] * 4]
    with firstseen.open(":memory:", **WINDOWED) as seen, seen.run("group") as run:
        verdicts = run.add(run.prepare(documents, Origins(["in/0"] * 5, range(5), times=stamps)))
        assert novel(verdicts) == [True, True, False, True, False]


def test_disk_and_memory_level_off_and_far_future_stamps_move_nothing(db):
    with firstseen.open(db, **WINDOWED) as seen:
        stored, held = [], []
        for first in range(0, 24_000, 500):
            future = [at(years * 31_536_000, f"future {first} {years}") for years in (2, 80)]
            seen.add([at(second) for second in range(first, first + 500)] + future)
            assert first < 500 or not any(
                novel(seen.check([at(first + 499, f"text {first - 499}")]))
            )
            stored.append(seen.stats()["novel"])
            held.append(seen.size)
        assert max(stored) < 2500
        assert max(held) < 14_000


def test_a_fast_source_does_not_expire_what_a_lagging_one_needs(db):
    with firstseen.open(db, **WINDOWED) as seen, seen.run("group") as run:
        run.expect(["fast", "slow"])
        feed(run, "fast", range(4000))
        assert seen.stats()["novel"] == 4000
        feed(run, "slow", range(2000, 2010))
        feed(run, "fast", range(4000, 6000))
        assert novel(seen.check([at(2010, "fast 1020"), at(10, "fast 10")])) == [False, True]
        run.caught_up(["slow"])
        feed(run, "fast", range(6000, 9000))
        assert seen.stats()["novel"] < 2500


def test_nothing_undelivered_is_swept(db):
    with firstseen.open(db, **WINDOWED) as seen:
        with seen.run() as killed:
            feed(killed, "file", range(3), deliver=False)
        with seen.run() as run:
            feed(run, "other", range(5000))
        assert [len(seen.explain(id)) for id in ("file:2", "other:2")] == [1, 0]


def test_a_rewound_group_gets_the_live_verdicts_after_a_sweep(db):
    documents = [at(second, f"text {second % 700}") for second in range(5000)]
    with firstseen.open(db, **WINDOWED) as seen, seen.run("group") as run:
        readings = [[], []]
        for verdicts in readings:
            for first in range(0, 5000, 250):
                origins = Origins(["in/0"] * 250, range(first, first + 250))
                verdicts += deliver_all(run, documents[first : first + 250], origins)
            assert not seen.explain("in/0:0") or verdicts is readings[1]
        assert readings[0] == readings[1]
        assert novel(readings[0]).count(True) == 2800


def test_runs_that_reuse_a_source_name_still_sweep(db):
    with firstseen.open(db, **WINDOWED) as seen:
        for day in range(12):
            documents = [at(day * 86_400 + n) for n in range(500)]
            with seen.run() as run:
                deliver_all(run, documents, Origins(["stdin"] * 500, range(500)))
        assert seen.stats()["novel"] <= 1000


SCOPED = WINDOWED | {"scope_field": "tenant"}


@pytest.mark.parametrize(
    "tenant", [lambda second: second % 100, lambda second: second // 5], ids=["slow", "short-lived"]
)
def test_small_scopes_level_off(db, tenant):
    with firstseen.open(db, **SCOPED) as seen:
        for first in range(0, 20_000, 500):
            documents = [at(s) | {"tenant": tenant(s)} for s in range(first, first + 500)]
            assert all(novel(seen.add(documents)))
            oldest = [at(s, f"text {s - 999}") | {"tenant": tenant(s - 999)} for s in [first + 499]]
            assert first < 500 or novel(seen.check(oldest)) == [False]
            counts = seen.stats()
            assert counts["novel"] < 3500
            assert counts["scopes"] < 700
            assert seen.size < 14_000
        back = [at(20_000, "story") | {"tenant": 0}] * 2
        assert novel(seen.add(back)) == [True, False]


def test_runs_of_a_few_documents_sweep_too(db):
    for first in range(0, 12_000, 200):
        with firstseen.open(db, **SCOPED) as seen:
            seen.add(at(s) | {"tenant": s // 100} for s in range(first, first + 200, 10))
            counts = seen.stats()
    assert counts["novel"] < 500


def test_a_scope_that_lags_keeps_its_window_while_it_grows(db):
    with firstseen.open(db, **SCOPED) as seen:
        for first in range(0, 6000, 300):
            seen.add(at(10**7 + s) | {"tenant": "live"} for s in range(first, first + 300))
            seen.add(at(s) | {"tenant": "past"} for s in range(first, first + 300, 10))
            copy = at(first + 290, f"text {max(first - 700, 0)}") | {"tenant": "past"}
            assert novel(seen.check([copy])) == [False]
        assert seen.stats()["novel"] < 2500


def test_a_burst_of_placeholder_stamps_leaves_other_scopes_alone(db):
    with firstseen.open(db, **SCOPED) as seen:
        seen.add(at(s) | {"tenant": "a"} for s in range(600))
        seen.add(at(s) | {"tenant": "b", "at": "9999-12-31"} for s in range(600))
        assert not any(novel(seen.check(at(s) | {"tenant": "a"} for s in range(600))))


@pytest.mark.parametrize("forgets", [0, 20])
def test_a_lagging_scope_outlasts_its_forgetting_and_a_partitions_first_record(db, forgets):
    lagging = [at(s) | {"tenant": "past", "id": s} for s in range(100)]
    with firstseen.open(db, **SCOPED) as seen, seen.run("group") as run:
        run.expect(["in/0", "in/1"])
        seen.add(lagging)
        for id in range(forgets):
            seen.forget(id, "past")
        for first, source in zip(range(0, 1200, 300), ["in/0", "in/1"] * 2, strict=True):
            live = [at(10**6, f"text {first + n}") | {"tenant": "live"} for n in range(300)]
            deliver_all(run, live, Origins([source] * 300, range(first, first + 300)))
        assert not any(novel(seen.check(lagging[forgets:])))


def test_a_scope_that_never_stored_anything_is_deleted(db):
    with firstseen.open(db, **SCOPED) as seen:
        for first in range(0, 9000, 300):
            blank = [{"tenant": first + n} for n in range(10)]
            seen.add([*blank, *(at(s) | {"tenant": "busy"} for s in range(first, first + 300))])
        assert seen.stats()["scopes"] < 100


def test_sweeping_a_stale_document_makes_no_other_worker_reload(db, caplog):
    caplog.set_level("INFO")
    with firstseen.open(db, **WINDOWED) as one, firstseen.open(db, **WINDOWED) as other:
        for first in range(0, 12_000, 400):
            one.add(at(s) for s in range(first, first + 100))
            one.add([at(-(10**6), f"stale {first}") | {"id": first}])
            other.add(at(s) for s in range(first + 100, first + 400))
        assert not one.explain(10_800)
        assert one.db.execute("SELECT count(*) FROM firstseen_blocks")[0][0] < 25
    assert "afresh" not in caplog.text


def test_a_forgotten_entry_is_kept_while_it_is_undelivered(db):
    old = at(0, "story") | {"id": "old"}
    with firstseen.open(db, **WINDOWED) as seen, seen.run("group") as run:
        documents = [old, *(at(s) for s in range(5000, 5300))]
        origins = Origins(["in/0"] * 301, range(301))
        run.add(run.prepare(documents, origins))
        seen.forget("old")
        seen.add(at(s) for s in range(5300, 5900))
        run.add(run.prepare(documents, origins))
        assert [entry["forgotten"] for entry in seen.explain("old")] == [True]


@pytest.mark.parametrize("restart", [False, True])
def test_an_identity_without_a_version_is_new_again_after_a_window(db, restart):
    def read(seen, first, documents, keys):
        places, stamps = range(first, first + len(keys)), [START * 1000] * len(keys)
        with seen.run("group") as run:
            origins = Origins(["in/0"] * len(keys), places, keys, stamps)
            return novel(deliver_all(run, documents, origins))

    keyed = WINDOWED | {"identity": "key"}
    with firstseen.open(db, **keyed) as seen, firstseen.open(db, **keyed) as fresh:
        history = [at(0, "one"), at(0, "one"), TOMBSTONE, at(0, "two")]
        read(seen, 0, history, [b"deleted", b"copy", b"deleted", b"live"])
        for first in range(0, 4000, 500):
            read(seen, 10 + first, [at(first + s) for s in range(500)], [None] * 500)
        keys = [b"new", b"deleted", b"copy", b"live"]
        verdicts = read(fresh if restart else seen, 5000, [at(4000, "three")] * 4, keys)
        assert verdicts == [True, False, False, True]


def test_keyspaces_sweep_only_their_own_scopes(db):
    with firstseen.open(db, "a", **SCOPED) as a, firstseen.open(db, "b", **SCOPED) as b:
        for first in range(0, 6000, 300):
            a.add(at(s) | {"tenant": first} for s in range(first, first + 300))
            b.add([at(0) | {"tenant": first}])
        assert a.stats()["novel"] < 3000
        assert b.stats()["novel"] == 20


@pytest.mark.parametrize("held", ["scopes WHERE name = 'held'", "keyspaces"])
def test_the_sweep_waits_for_no_lock(postgres_url, held):
    with firstseen.open(postgres_url, lock_timeout=2, **SCOPED) as seen:
        seen.add([at(0) | {"tenant": "held", "id": "old"}, at(0) | {"tenant": "busy"}])
        with psycopg.connect(postgres_url) as other:
            other.execute(f"SELECT 1 FROM firstseen_{held} FOR UPDATE")
            pass_time(seen, 1, tenant="busy")
            assert seen.explain("old")
        pass_time(seen, 4001, tenant="busy")
        assert not seen.explain("old")


@pytest.mark.parametrize("odd", ["9999-12-31", "1999-12-31"])
def test_a_few_odd_stamps_neither_pile_up_nor_stop_the_sweep(db, odd):
    with firstseen.open(db, **WINDOWED) as seen:
        for first in range(0, 20_000, 500):
            seen.add(at(s) | ({} if s % 6 else {"at": odd}) for s in range(first, first + 500))
        assert seen.stats()["novel"] < 2500


def test_forgetting_does_not_move_the_clock(db):
    with firstseen.open(db, **WINDOWED) as seen, seen.run("group") as run:
        seen.add(at(s) for s in range(500))
        tombstones = Origins(["in/0"] * 600, range(600), [b"key"] * 600)
        run.add(run.prepare([TOMBSTONE] * 600, tombstones))
        assert not any(novel(seen.check(at(500, f"text {s}") for s in range(500))))


def test_a_finished_file_does_not_hold_the_sweep_back(db, tmp_path):
    files = [tmp_path / f"{day}.jsonl" for day in range(12)]
    for day, file in enumerate(files):
        file.write_text("".join(json.dumps(at(day * 1000 + s)) + "\n" for s in range(1000)))
    options = ["--db", db, "--field", "text", "--time-field", "at", "--window", "1000"]
    assert command.run("filter", *files, *options).out.count(b"\n") == 12_000
    with firstseen.open(db) as seen:
        assert seen.stats()["novel"] < 3000


def test_an_identity_keeps_an_unjudged_version_until_the_next(db):
    with firstseen.open(db, identity="id", **WINDOWED) as seen:
        seen.add(at(0) | {"id": "a", "text": text} for text in ("in stock", "", ""))
        pass_time(seen, 0)
        assert seen.stats()["novel"] < 2500  # Documents without an id are no one's version.
    with firstseen.open(db, identity="id", **WINDOWED) as seen:
        assert novel(seen.add(at(4000, "sold out") | {"id": id} for id in "ba")) == [True, True]
        pass_time(seen, 4000)
        assert not seen.db.execute("SELECT 1 FROM firstseen_entries WHERE kind = 'tombstone'")


def test_an_identity_keeps_its_current_version_and_no_other(db):
    with firstseen.open(db, identity="id", **WINDOWED) as seen:
        seen.add([at(0, "in stock") | {"id": "a"}])
        for first in range(0, 6000, 500):
            seen.add(at(second) | {"id": second % 7} for second in range(first, first + 500))
        assert seen.stats()["novel"] < 2500
    with firstseen.open(db, identity="id", **WINDOWED) as seen:
        assert novel(seen.add(at(6000, "sold out") | {"id": id} for id in "ba")) == [True, True]
