"""A time limit for library calls that have none, or overrun the one they are given."""

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from firstseen_consumer.kafka.client import Interrupted

T = TypeVar("T")

_CLOSE_SECONDS = 3


def bounded(seconds: float, call: Callable[[], T]) -> T:
    """A call that overruns is left to its daemon thread. The next producer fences what it does."""
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        return outcome.result(seconds)
    except TimeoutError:
        raise Interrupted(f"no answer in {seconds:g} s") from None


def briefly(call: Callable[[], object]) -> None:
    """For tidying up, where the broker's timeouts make good any failure."""
    with contextlib.suppress(Exception):
        bounded(_CLOSE_SECONDS, call)
