"""Does expensive work once per identity: shares a call in flight, and reuses a kept result."""

import hashlib
import inspect
import json
import logging
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple, Self

from firstseen.errors import UsageError
from firstseen.store.database import is_postgres
from firstseen.store.results import Results
from firstseen.times import duration
from firstseen.urls import holds_credentials

MAX_VALUE_BYTES = 65_536

log = logging.getLogger(__name__)


class Result(NamedTuple):
    """`cached` is False only for the caller whose own `work` ran."""

    value: Any
    cached: bool


class _Flight(NamedTuple):
    thread: int
    outcome: Future[tuple[Any, str | None]]  # the value, and its JSON if it has any


# Of the whole process, so that threads which each opened the database still share a call.
_flights: dict[tuple[object, str], _Flight] = {}
# A child has none of the threads that would land its parent's flights.
os.register_at_fork(after_in_child=_flights.clear)


class Once:
    """Safe to use from many threads. Without `db`, results are kept in this object's memory."""

    def __init__(self, db: str | os.PathLike[str] | None = None, keyspace: str = "default") -> None:
        db = ":memory:" if db is None else os.fspath(db)
        self._place = (
            object() if db == ":memory:" else db if is_postgres(db) else Path(db).resolve()
        )
        self._keyspace = keyspace
        self._results = Results(db)

    def once(
        self,
        identity: Any,
        work: Callable[[Any], Any],
        *,
        ttl: float | str | timedelta,
        settings: Mapping[str, Any] | None = None,
        keep: Callable[[Any], bool] | None = None,
    ) -> Result:
        """The value of `work(identity)`, reusing a call in flight or one made within `ttl`.

        `identity` and `settings` are plain data, compared whole and by type. A value is kept for
        later callers if it is small, plain JSON and `keep(value)` does not refuse it.
        """
        try:
            lifetime = duration(ttl) / 1000
        except (UsageError, TypeError):
            raise UsageError(
                f"ttl must be positive: seconds, or such as '1h', not {ttl!r}"
            ) from None
        if not callable(work) or inspect.iscoroutinefunction(work):
            raise UsageError("work must be a plain function; from async code use asyncio.to_thread")
        named = [self._keyspace, identity, dict(settings or {})]
        try:
            key = hashlib.sha256(_spelling(named).encode()).hexdigest()
        except (TypeError, ValueError, RecursionError) as error:
            raise UsageError(
                f"cannot use this identity or its settings ({error}): "
                "give a plain str, int, float, bool or None, or a list, tuple or dict of them"
            ) from None
        if _has_secret(named):
            return Result(work(identity), cached=False)

        mine = _Flight(threading.get_ident(), Future())
        flight = _flights.setdefault((self._place, key), mine)
        if flight is not mine:
            if flight.thread == mine.thread:
                raise UsageError("work called once() for its own identity, and would wait for ever")
            value, text = flight.outcome.result()
            return Result(value if text is None else json.loads(text), cached=True)
        try:
            result, text = self._lead(key, lambda: work(identity), lifetime, keep)
        except BaseException as error:
            del _flights[self._place, key]
            mine.outcome.set_exception(error)
            raise
        # Only now that the result is stored, so that a late caller finds one or the other.
        del _flights[self._place, key]
        mine.outcome.set_result((result.value, text))
        return result

    def _lead(
        self, key: str, work: Callable[[], Any], ttl: float, keep: Callable[[Any], bool] | None
    ) -> tuple[Result, str | None]:
        text = self._results.find_or_claim(key, ttl)
        if text is not None:
            return Result(json.loads(text), cached=True), text
        kept = None
        try:
            value = work()
            text = _as_json(value)
            if keep is None or keep(value):
                if text is None or len(text) > MAX_VALUE_BYTES:
                    log.warning("once: not keeping a result that is not small, plain JSON")
                elif not _has_secret(value):
                    kept = text
        finally:
            self._results.settle(key, kept, ttl)
        return Result(value, cached=False), text

    def close(self) -> None:
        self._results.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _spelling(value: Any) -> str:
    """Text that no different value gives. JSON would merge {1: 2} with {"1": 2}, and () with []."""
    kind = type(value)  # exactly, since a subclass can differ in ways that do not show
    if value is None or kind in (str, int, float, bool):
        return ascii(value)
    if kind in (list, tuple):
        return f"{kind.__name__}({','.join(map(_spelling, value))})"
    if kind is dict:
        return f"dict({','.join(sorted(map(_spelling, value.items())))})"
    raise TypeError(f"a value has the type {kind.__name__}")


def _as_json(value: Any) -> str | None:
    """None unless the value comes back from JSON as it went in: a tuple would not."""
    try:
        text = json.dumps(value, allow_nan=False, separators=(",", ":"))
        return text if json.loads(text) == value else None
    except (TypeError, ValueError, RecursionError):
        return None


def _has_secret(value: Any) -> bool:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            pending += item.items()
        elif isinstance(item, list | tuple):
            pending += item
        elif isinstance(item, str) and holds_credentials(item):
            return True
    return False
