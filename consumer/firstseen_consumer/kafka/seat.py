"""A worker's name in Kafka, which its successor on the same machine inherits if it is killed.

With the name, the successor ends the dead worker's transaction and membership at once. Without
it, both time out. A name is held under a file lock, so a live worker's is never taken.
"""

import contextlib
import dataclasses
import fcntl
import hashlib
import itertools
import logging
import os
import socket
import uuid
from pathlib import Path
from typing import BinaryIO, Self

from firstseen.errors import Error
from firstseen_consumer.kafka.connection import Connection

log = logging.getLogger(__name__)


def _lock_free_file(connection: Connection, group: str) -> BinaryIO:
    folder = Path(os.getenv("XDG_STATE_HOME") or Path.home() / ".local/state", "firstseen")
    folder.mkdir(parents=True, exist_ok=True)
    # The host counts because machines may share the folder but not its locks.
    stem = hashlib.sha256(repr((socket.gethostname(), connection.brokers, group)).encode())
    numbers = itertools.count()
    while True:
        file = (folder / f"{stem.hexdigest()[:16]}-{next(numbers)}").open("a+b", buffering=0)
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return file
        except BlockingIOError:
            file.close()


class Seat:
    def __init__(self, connection: Connection, group: str) -> None:
        self._connection, self._group = connection, group
        self._file: BinaryIO | None = None
        left = b""
        try:
            self._file = _lock_free_file(connection, group)
            left = os.pread(self._file.fileno(), 4096, 0)
        except (OSError, RuntimeError) as error:
            log.debug("a restart after a crash will wait for Kafka's timeouts: %s", error)
        name, _, self._member = left.decode(errors="replace").partition("\n")
        self.transactional_id = name or f"{group}-{uuid.uuid4().hex}"

    def _write(self, text: str) -> None:
        if self._file:
            with contextlib.suppress(OSError):
                self._file.truncate(0)
                self._file.write(text.encode())

    def joined(self, member: str) -> None:
        self._member = member
        self._write(f"{self.transactional_id}\n{member}")

    def evict_former_member(self) -> None:
        """Only kafka-python has this request. If it fails, the member's session times out."""
        member, self._member = self._member, ""
        if not member:
            return
        from firstseen_consumer.kafka.python_client import Admin

        connection = dataclasses.replace(self._connection, timeout=3)
        if connection.client != "kafka-python":
            connection = dataclasses.replace(connection, settings={})
        with contextlib.suppress(Error), contextlib.closing(Admin(connection)) as admin:
            admin.evict(self._group, member)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if not failure:
            self._write("")
        if self._file:
            self._file.close()
