"""SQLite's log is copied into its file after each large commit, where that is safe."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import firstseen


def test_only_a_sole_writer_checkpoints_after_each_large_commit(tmp_path):
    path = tmp_path / "seen.db"

    def size_after_adding(word):
        seen.add([f"{word} {n}" for n in range(2000)])
        seen.stats()  # waits for the checkpoint
        return path.stat().st_size

    with firstseen.open(path) as seen, closing(sqlite3.connect(path)) as other:
        first, alone = size_after_adding("one"), size_after_adding("two")
        other.executescript("CREATE TABLE theirs (a)")
        assert first < alone == size_after_adding("three") < size_after_adding("four")


FORKING = """
import os, sys, threading, firstseen
alive = []
os.register_at_fork(after_in_parent=lambda: alive.append(threading.active_count()))
with firstseen.open(sys.argv[1]) as seen:
    for word in "one", "two", "three":
        seen.add([f"{word} {n}" for n in range(20_000)])
        if not os.fork():
            os._exit(0)
        os.wait()
assert alive == [1, 1, 1], alive
"""


def test_no_checkpoint_is_under_way_at_a_fork(tmp_path):
    assert subprocess.run([sys.executable, "-c", FORKING, tmp_path / "seen.db"]).returncode == 0
