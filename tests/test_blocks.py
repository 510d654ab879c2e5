"""The blocks that an index loads stay in step with the entries, whatever happens to them."""

import random
import sqlite3
import threading
from contextlib import closing

import pytest

import firstseen
import texts
from firstseen._core import ffi, lib

FIXED = ffi.offsetof("fs_head", "outline")


def numbers_in(heads):
    at = 0
    while at < len(heads):
        head = ffi.new("fs_head *")
        ffi.memmove(head, heads[at : at + FIXED], FIXED)
        yield head.number
        at += ffi.offsetof("fs_head", "keys") + 4 * head.key_count if head.key_count else FIXED


def assert_in_step(db):
    blocks = db.execute("SELECT last, heads FROM firstseen_blocks ORDER BY last")
    held = [(last, number) for last, heads in blocks for number in numbers_in(heads)]
    entries = db.execute("SELECT number FROM firstseen_entries ORDER BY number")
    assert [(number,) for _, number in held] == entries
    assert all(heads for _, heads in blocks)
    assert all(last >> lib.FS_BLOCK_BITS == number >> lib.FS_BLOCK_BITS for last, number in held)
    return len(entries)


@pytest.mark.parametrize("identity", [None, "id"])
def test_sweeping_and_forgetting_leave_a_head_for_each_entry(db, identity):
    rng = random.Random(5)
    documents = [
        d | {"id": rng.randrange(300), "tenant": rng.choice("aaab"), "at": 1_600_000_000 + at}
        for at, d in enumerate(texts.stream(5000, reach=100, words=30))
    ]
    settings = {"fields": "body", "scope_field": "tenant", "time_field": "at", "window": 200}
    with firstseen.open(db, identity=identity, **settings) as seen:
        at = 0
        while batch := documents[at : at + rng.choice([1, 7, 90, 1500])]:
            seen.add(batch)
            seen.forget(batch[0]["id"], batch[0]["tenant"])
            at += len(batch)
        assert 0 < assert_in_step(seen.db) < len(documents)
        with firstseen.open(db, identity=identity, **settings) as fresh:
            verdicts = fresh.check(documents[-150:])
        assert verdicts == seen.check(documents[-150:])
        assert not all(verdict.novel for verdict in verdicts)
        seen.drop()
        assert assert_in_step(seen.db) == 0


def test_check_sees_each_change_since_the_last_check(db):
    with firstseen.open(db) as seen, firstseen.open(db) as other:

        def novel():
            return [verdict.novel for verdict in seen.check(["a", "b", "c"])]

        seen.add(["a"])
        assert novel() == novel() == [False, True, True]
        [stored] = other.add(["b"])
        assert novel() == novel() == [False, False, True]
        seen.add(["c"])
        assert novel() == [False, False, False]
        other.forget(stored.id)
        assert novel() == [False, True, False]
        other.drop()
        assert novel() == [True, True, True]


def test_only_a_sole_writer_checkpoints_after_each_large_commit(tmp_path):
    path = tmp_path / "seen.db"

    def size_after_adding(word):
        before = set(threading.enumerate())
        seen.add([f"{word} {n}" for n in range(2000)])
        for thread in set(threading.enumerate()) - before:
            thread.join()
        return path.stat().st_size

    with firstseen.open(path) as seen, closing(sqlite3.connect(path)) as other:
        empty = path.stat().st_size
        alone = size_after_adding("one")
        other.executescript("CREATE TABLE theirs (a)")
        assert empty < alone == size_after_adding("two") < size_after_adding("three")
