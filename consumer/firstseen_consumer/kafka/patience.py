"""Waiting for a service to come back, and being told to stop."""

import contextlib
import logging
import random
import signal
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from firstseen.errors import StoreUnavailable
from firstseen_consumer.monitor import Monitor
from firstseen_consumer.registry import RegistryUnavailable

log = logging.getLogger(__name__)

T = TypeVar("T")

_FIRST_DELAY, _LONGEST_DELAY = 0.1, 5.0
GIVE_WAY_SECONDS = 10


class Stopped(Exception):
    """A signal came during a wait. The batch at hand stays unread, as far as the group knows."""


class Patience:
    def __init__(self, monitor: Monitor) -> None:
        self.monitor = monitor
        self.stopping = False  # Not an Event, whose lock the interrupted thread may hold.

    @contextlib.contextmanager
    def handling_signals(self) -> Iterator[None]:
        """The first SIGTERM or SIGINT finishes the batch. A second ends the process."""

        def stop(*_: object) -> None:
            self.stopping = True
            for number in former:
                signal.signal(number, signal.SIG_DFL)

        former = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}
        for number in former:
            signal.signal(number, stop)
        try:
            with contextlib.suppress(Stopped):
                yield
        finally:
            for number, handler in former.items():
                signal.signal(number, handler)

    def back_off(self, service: str, error: Exception, failures: int) -> None:
        delay = min(_LONGEST_DELAY, _FIRST_DELAY * 2 ** min(failures, 16)) * random.uniform(0.7, 1)
        self.monitor.waiting(service)
        self.monitor.beat()
        log.warning("waiting for the %s, next try in %.1f s: %s", service, delay, error)
        deadline = time.monotonic() + delay
        while not self.stopping and time.monotonic() < deadline:
            time.sleep(0.02)
        if self.stopping:
            raise Stopped

    def retry(self, step: Callable[[], T], give_way: Callable[[], None] = lambda: None) -> T:
        """Outlasts the database and the registry. In a long wait it calls `give_way`."""
        started, failures = time.monotonic(), 0
        while True:
            try:
                result = step()
            except (StoreUnavailable, RegistryUnavailable) as error:
                service = "database" if isinstance(error, StoreUnavailable) else "registry"
                if time.monotonic() - started >= GIVE_WAY_SECONDS:
                    give_way()
                self.back_off(service, error, failures)
                failures += 1
            else:
                if failures:
                    log.info("the %s is back", service)
                return result
