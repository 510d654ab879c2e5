"""Forgetting on event time."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest

import firstseen
from firstseen import times
from firstseen.delivery import Origins

START = 1_600_000_000
WINDOWED = {"fields": "text", "time_field": "at", "preset": "exact", "window": 1000}


def at(second, text=None):
    return {"text": text or f"text {second}", "at": START + second}


def novel(verdicts):
    return [verdict.novel for verdict in verdicts]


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
                batch = run.prepare(documents[first : first + 250], origins)
                verdicts += run.add(batch)
                run.delivered(batch)
            assert not seen.explain("in/0:0") or verdicts is readings[1]
        assert readings[0] == readings[1]
        assert novel(readings[0]).count(True) == 2800


def test_runs_that_reuse_a_source_name_still_sweep(db):
    with firstseen.open(db, **WINDOWED) as seen:
        for day in range(12):
            documents = [at(day * 86_400 + n) for n in range(500)]
            with seen.run() as run:
                batch = run.prepare(documents, Origins(["stdin"] * 500, range(500)))
                run.add(batch)
                run.delivered(batch)
        assert seen.stats()["novel"] <= 1000


def test_an_identity_keeps_its_current_version_and_no_other(db):
    with firstseen.open(db, identity="id", **WINDOWED) as seen:
        seen.add([at(0, "in stock") | {"id": "a"}])
        for first in range(0, 6000, 500):
            seen.add(at(second) | {"id": second % 7} for second in range(first, first + 500))
        assert seen.stats()["novel"] < 2500
    with firstseen.open(db, identity="id", **WINDOWED) as seen:
        assert novel(seen.add(at(6000, "sold out") | {"id": id} for id in "ba")) == [True, True]
