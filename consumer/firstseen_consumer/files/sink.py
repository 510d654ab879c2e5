"""A file or a pipe that can say when what was written to it is safe."""

import errno
import fcntl
import os
import select
import stat
import sys
import termios
import time

from firstseen.errors import Error, UsageError

# How long to wait for a reader that takes nothing. Waiting for ever would hang a parent that reads
# only after we exit.
_PATIENCE_SECONDS = 5.0


class Sink:
    def __init__(self, descriptor: int, name: str) -> None:
        self._descriptor = descriptor
        self._name = name
        self._mode = os.fstat(descriptor).st_mode
        self._events = select.poll()
        self._events.register(descriptor, 0)
        self._unsettled = False
        self._stale = False

    @classmethod
    def create(cls, path: str) -> "Sink":
        """What the file held goes at the first write, so a run that fails to start spares it."""
        try:
            sink = cls(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666), path)
        except OSError as error:
            raise UsageError(f"cannot write {path}: {error.strerror}.") from None
        sink._stale = stat.S_ISREG(sink._mode)
        return sink

    def close(self) -> None:
        os.close(self._descriptor)

    def write(self, data: bytes) -> None:
        if self._stale:
            os.ftruncate(self._descriptor, 0)
            self._stale = False
        self._unsettled |= bool(data)
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[os.write(self._descriptor, rest) :]
            except BlockingIOError:
                select.select([], [self._descriptor], [])
            except BrokenPipeError:
                raise
            except OSError as error:
                raise self._failure(error) from None

    def settle(self) -> bool:
        """Whether all is safe: a file has reached the disk, or a pipe's reader has taken it."""
        if self._unsettled and stat.S_ISREG(self._mode):
            try:
                os.fsync(self._descriptor)
            except OSError as error:
                raise self._failure(error) from None
        elif self._unsettled and stat.S_ISFIFO(self._mode) and not self._drain():
            return False
        self._unsettled = False
        return True

    def earlier(self, size: int) -> tuple[bytes, bytes]:
        """The first `size` bytes and the last four of a file that we are appending to."""
        if not stat.S_ISREG(self._mode) or not (end := os.fstat(self._descriptor).st_size):
            return b"", b""
        try:
            # The shell opens it for writing only.
            with open(f"/dev/fd/{self._descriptor}", "rb") as file:
                return os.pread(file.fileno(), size, 0), os.pread(file.fileno(), 4, max(end - 4, 0))
        except OSError:
            return b"", b""

    def _unread(self) -> int:
        count = fcntl.ioctl(self._descriptor, termios.FIONREAD, bytes(4))
        return int.from_bytes(count, sys.byteorder)

    def _drain(self) -> bool:
        """A write that fits the pipe's buffer succeeds even if the reader leaves without it."""
        before, since = 0, 0.0
        while unread := self._unread():
            if unread != before:
                before, since = unread, time.monotonic()
            waited = time.monotonic() - since
            if waited > _PATIENCE_SECONDS:
                return False
            if self._events.poll(0) and self._unread():
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE))
            time.sleep(min(waited + 0.0001, 0.02))
        return True

    def _failure(self, error: OSError) -> Error:
        return Error(
            f"cannot write {self._name}: {error.strerror}. "
            "Nothing is lost: the next run prints what this one could not."
        )
