"""Working one item ahead, so that the processor is busy while the disk is waited for."""

import threading
from collections.abc import Generator, Iterator
from queue import SimpleQueue
from typing import TypeVar

T = TypeVar("T")


def ahead(items: Iterator[T]) -> Generator[T, None, None]:
    """Makes each item, or its error, in another thread while the one before is in use."""
    wanted: SimpleQueue[bool] = SimpleQueue()
    made: SimpleQueue[tuple[T] | BaseException] = SimpleQueue()

    def make() -> None:
        try:
            while wanted.get():
                made.put((next(items),))
        except BaseException as error:
            made.put(error)

    # A daemon, since it may be waiting for a silent pipe when the program ends.
    threading.Thread(target=make, name="read-ahead", daemon=True).start()
    wanted.put(True)
    try:
        while isinstance(outcome := made.get(), tuple):
            wanted.put(True)
            yield outcome[0]
    finally:
        wanted.put(False)
    if not isinstance(outcome, StopIteration):
        raise outcome
