"""Copying SQLite's log into its file while the next batch is being prepared."""

import os
import sqlite3
import threading
from contextlib import suppress

_ROWS = 1000  # changed since the last one
_THREAD = "firstseen checkpoint"


class Checkpoints:
    """Call `wait` before any other use of the connection."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._thread: threading.Thread | None = None
        self._changes = 0
        self._others: object = None

    def start_if_due(self) -> None:
        if self._connection.total_changes - self._changes >= _ROWS:
            self._changes = self._connection.total_changes
            thread = threading.Thread(target=self._run, name=_THREAD)
            with suppress(RuntimeError):  # no thread can start while Python exits
                thread.start()
                self._thread = thread

    def wait(self) -> None:
        if thread := self._thread:
            thread.join()

    def _run(self) -> None:
        with suppress(sqlite3.Error):  # the commits are safe in the log
            before, self._others = self._others, self._commits_of_others()
            # Only as the sole writer: before SQLite 3.51.3, a checkpoint that closely follows
            # another connection's can lose a commit. SQLite's own, rarer checkpoints remain.
            if before == self._others:
                self._connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def _commits_of_others(self) -> object:
        return self._connection.execute("PRAGMA data_version").fetchall()


def _wait_for_all() -> None:
    """A child would inherit SQLite's record of a checkpoint's locks, and never see them freed."""
    for thread in threading.enumerate():
        if thread.name == _THREAD and thread.is_alive():
            thread.join()


os.register_at_fork(before=_wait_for_all)
