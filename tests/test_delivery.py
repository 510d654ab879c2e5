"""A document is dropped only for one that was, or will be, delivered."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import numpy
import pytest

import firstseen
from firstseen.delivery import Origins
from firstseen.documents import TOMBSTONE, UNSENDABLE, Unjudged
from firstseen.store import owners


def add(run, documents, first=0, keys=None):
    count = len(documents)
    batch = run.prepare(documents, Origins(["in/0"] * count, range(first, first + count), keys))
    return batch, [verdict.novel for verdict in run.add(batch)]


@pytest.mark.parametrize("delivers", [True, False])
@pytest.mark.parametrize("group", [None, "group"])
def test_a_copy_waits_for_a_live_owner_and_passes_if_it_never_delivers(db, delivers, group):
    with firstseen.open(db) as one, firstseen.open(db) as other, ThreadPoolExecutor() as pool:
        with one.run(group) as run:
            batch, _ = add(run, ["story"])
            assert other.add(["unrelated"])[0].novel
            assert not one.explain("in/0:0")[0]["delivered"]
            copy = pool.submit(other.add, ["story"])
            assert not wait([copy], timeout=0.2).done
            if delivers:
                run.delivered(batch)
        assert copy.result()[0].novel != delivers
        assert not one.add(["story"])[0].novel


OWNER = """
import sys, firstseen
from firstseen.store import owners
from firstseen.delivery import Origins
owners.LEASE_SECONDS = 2
run = firstseen.open(sys.argv[1]).run()
run.add(run.prepare(["story"], Origins(["file"], [1])))
print(flush=True)
sys.stdin.read()
"""


def test_an_owner_is_alive_past_its_lease_until_it_is_killed(db, monkeypatch):
    monkeypatch.setattr(owners, "LEASE_SECONDS", 2)
    command = [sys.executable, "-c", OWNER, db]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        owner.stdout.readline()
        with firstseen.open(db) as seen, ThreadPoolExecutor() as pool:
            copy = pool.submit(seen.add, ["story"])
            waited = not wait([copy], timeout=3 if seen.db.path is None else 0.2).done
            owner.kill()
            assert waited
            assert copy.result()[0].novel


def test_a_run_drops_copies_of_its_own_undelivered_documents_and_leaves_nothing_behind(db):
    with firstseen.open(db) as seen:
        with seen.run() as run:
            first, second = add(run, ["story"]), add(run, ["story", "more"], 1)
            assert second[1] == [False, True]
            run.delivered(first[0])
            run.delivered(second[0])
        for table in ("sources", "leases"):
            assert seen.db.execute(f"SELECT * FROM firstseen_{table}") == []
        assert not seen.add(["more"])[0].novel


def test_replay_needs_the_same_group_origin_and_digest(db):
    with firstseen.open(db) as seen, seen.run("one") as run, seen.run("two") as other:
        batch, first = add(run, ["a", "a", "b"])
        run.delivered(batch)
        assert add(run, ["a", "a", "b"])[1] == first == [True, False, True]
        assert seen.stats()["dropped"] == 1
        batch, recreated = add(run, ["b", "c", "a"])
        assert recreated == [False, True, False]
        run.delivered(batch)
        assert add(other, ["a", "a", "b"])[1] == [False] * 3


def test_a_group_gives_up_waiting_so_that_it_can_keep_its_membership(db):
    with firstseen.open(db, lock_timeout=0.5) as seen, seen.run() as slow, seen.run("g") as run:
        batch, _ = add(slow, ["story"])
        with pytest.raises(firstseen.StoreUnavailable, match="yet to deliver"):
            add(run, ["story"])
        slow.delivered(batch)
        assert add(run, ["story"])[1] == [False]


def test_a_tombstone_is_applied_once_and_names_the_copies(db):
    with firstseen.open(db) as seen, seen.run("group") as run:
        for _ in range(2):
            batch, novel = add(run, ["a", "a", TOMBSTONE, "a"], keys=[b"k", b"j", b"k", b"k"])
            assert novel == [True, False, True, True]
            if seen.unjudged["tombstone"] == 1:
                assert batch.orphans == {2: ["in/0:1"]}
        assert add(run, ["a"], 4)[1] == [False]


def test_a_stored_record_that_turns_out_unsendable_is_no_parent(db):
    story = {"text": "story", "tenant": "red"}
    with firstseen.open(db, fields="text", scope_field="tenant") as seen, seen.run("g") as run:
        add(run, [story])
        assert add(run, [Unjudged(UNSENDABLE, story), story, story])[1] == [True, True, False]


RACER = """
import sys, firstseen, texts
with firstseen.open(sys.argv[1], fields=["title", "body"], scope_field="tenant") as seen:
    variant, stories = int(sys.argv[2]), list(texts.documents(400))
    copies = [texts.near_copy(d, variant) | {"tenant": n % 7} for n, d in enumerate(stories)]
    print(flush=True)
    sys.stdin.read()
    for at in range(0, 400, 10):
        batch = copies[at : at + 10][:: (-1) ** variant]
        print(*(verdict.id for verdict in seen.add(batch) if verdict.novel))
"""


def race(db, request):
    folder = request.path.parent
    racers = [
        subprocess.Popen(
            [sys.executable, "-c", RACER, db, str(variant)],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        for variant in range(3)
    ]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.close()
    winners = []
    for racer in racers:
        with racer:
            winners += racer.stdout.read().split()
        assert racer.returncode == 0
    assert sorted(map(int, winners)) == list(range(400))


def test_processes_that_start_together_give_one_winner(db, request):
    race(db, request)


def test_the_same_behind_pgbouncer(pgbouncer_url, request):
    race(pgbouncer_url, request)


def test_a_recreated_topics_tombstone_is_no_replay_of_another_keys(db):
    with firstseen.open(db) as seen, seen.run("group") as run:
        add(run, [TOMBSTONE, "story"], keys=[b"other", b"key"])
        assert add(run, [TOMBSTONE, "new", "story"], keys=[b"key"] * 3)[1] == [True] * 3


def test_delivering_a_batch_covers_the_earlier_ones_and_no_later_one(db):
    with firstseen.open(db) as seen:
        with seen.run() as run:
            texts = {"a": "one", "b": "two", "c": "", "d": "four"}
            batches = [run.prepare([text], Origins([name], [0])) for name, text in texts.items()]
            batches.append(run.prepare(["five"], Origins(["b"], [0])))
            for batch in batches:
                run.add(batch)
            run.delivered(batches[2])
            with pytest.raises(firstseen.UsageError, match="2 values"):
                run.prepare(["a", "b"], Origins(["a"] * 2, [1]))
        assert [v.novel for v in seen.add(["one", "four", "five"])] == [False, True, True]


def test_a_group_that_had_delivered_after_all_stops_holding_others_up(db):
    with firstseen.open(db, lock_timeout=0.5) as seen, seen.run("group") as run:
        add(run, ["story"])
        run.caught_up(["in/0"])
        with pytest.raises(firstseen.StoreUnavailable, match="yet to deliver"):
            seen.add(["story"])
        run.rewind()
        run.caught_up(["in/0"])
        assert not seen.add(["story"])[0].novel


def test_a_lease_is_renewed_while_its_owners_connection_is_busy(postgres_url, monkeypatch):
    monkeypatch.setattr(owners, "LEASE_SECONDS", 2)
    with firstseen.open(postgres_url) as seen, seen.run() as run:
        add(run, ["story"])
        with (
            seen.db.mutex,
            firstseen.open(postgres_url, lock_timeout=3) as other,
            pytest.raises(firstseen.StoreUnavailable, match="yet to deliver"),
        ):
            other.add(["story"])


def test_numpy_positions_and_times_are_stored_as_numbers(db):
    origins = Origins(["in/0"] * 2, numpy.arange(7, 9), None, numpy.array([1000, 2000]))
    with firstseen.open(db) as seen:
        with seen.run("group") as run:
            run.add(run.prepare(["one", "two"], origins))
        [told] = seen.explain("in/0:8")
        assert (told["origin"], told["delivered"]) == ("in/0:8", False)
        sql = "SELECT first_undelivered, end_undelivered, clock FROM firstseen_sources"
        assert seen.db.execute(sql) == [(7, 9, 1000)]
