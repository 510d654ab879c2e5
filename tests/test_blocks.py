"""The blocks that an index loads stay in step with the entries, whatever happens to them."""

import random
from itertools import chain

import pytest

import firstseen
import texts
from firstseen._core import ffi, lib
from firstseen.store.blocks import Blocks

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
    # An empty block stays only within a window, so no scope starts with one.
    firsts = {last >> lib.FS_SEQUENCE_BITS: heads for last, heads in reversed(blocks)}
    assert all(firsts.values())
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


def test_a_load_goes_on_when_another_worker_sweeps_its_first_page(db, monkeypatch):
    for module in ("store.blocks", "deciding.index"):
        monkeypatch.setattr(f"firstseen.{module}.PAGE", 70)
    pages = Blocks.pages
    monkeypatch.setattr(Blocks, "pages", lambda *given: chain([b""], pages(*given)))
    lines = [f"line {n}" for n in range(300)]
    with firstseen.open(db) as writer, firstseen.open(db) as follower:
        writer.add(lines)
        assert not any(verdict.novel for verdict in follower.check(lines))
