"""Reading times and durations. Both come out in milliseconds."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from firstseen.errors import UsageError

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DURATION = re.compile(
    r"(\d+(?:\.\d+)?) *"
    r"(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?|)"
)
_LONGEST_SECONDS = 1000 * 365 * 86400
_LONGEST_TEXT = 100
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_DIGITS_ONLY_DATE = re.compile(r"(19|20)\d{6}(\d{4}(\d\d)?)?")
# What stands around an offset: dateutil reads GMT+1 as POSIX does, with the opposite sign.
_BESIDE_OFFSET = re.compile(
    r"(?:GMT|UTC?)(?=[+-]\d)|(?<=[+-]\d{4}) (?:[A-Z]+|\(.*\))$|\[[\w/+-]+\]$"
)
_YEAR_FIRST = re.compile(r"\d{4}\D")
# RFC 2822 names these besides UTC.
_ZONES = {"UT": 0, "EST": -5, "CST": -6, "MST": -7, "PST": -8}
_ZONES |= {"EDT": -4, "CDT": -5, "MDT": -6, "PDT": -7}


def now() -> int:
    return time.time_ns() // 1_000_000


def duration(window: str | float | timedelta) -> int:
    """A window such as "7d", a number of seconds or a timedelta."""
    seconds: float = 0
    if isinstance(window, timedelta):
        seconds = window.total_seconds()
    elif not isinstance(window, str):
        seconds = window
    elif match := _DURATION.fullmatch(window.strip().lower()):
        seconds = float(match[1]) * _UNITS[match[2][:1] or "s"]
    if not 0.001 <= seconds <= _LONGEST_SECONDS:
        raise UsageError(
            f"cannot use {window!r} as a window: give a positive number and a unit "
            "(s, m, h, d or w), such as 7d"
        )
    return round(seconds * 1000)


def instant(value: object) -> int | None:
    """A time in any usual spelling, or None if it cannot be read or is ambiguous.

    One without a zone is UTC.
    """
    with suppress(ValueError, OverflowError):
        if isinstance(value, int) and (
            19e6 < value < 21e6 or 19e10 < value < 21e10 or 19e12 < value < 21e12
        ):
            value = str(value)  # 20240105 is a date: as an epoch it would be in 1970
        if isinstance(value, str) and len(value := value.strip()) <= _LONGEST_TEXT:
            value = _parse(value)
        if isinstance(value, datetime):
            return round(value.replace(tzinfo=value.tzinfo or UTC).timestamp() * 1000)
        if isinstance(value, date):
            return instant(value.isoformat())
        if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
            return _epoch(float(value))
    return None


def _epoch(number: float) -> int | None:
    """Seconds, or milli-, micro- or nanoseconds: the first unit that puts it before year 5138."""
    for per_second in (1, 1e3, 1e6, 1e9):
        if abs(number) < 1e11 * per_second:
            return round(number * 1000 / per_second)
    return None


def _parse(text: str) -> datetime | float | None:
    if _DIGITS_ONLY_DATE.fullmatch(text):
        with suppress(ValueError):
            return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    if _NUMBER.fullmatch(text):
        return float(text)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    text = _BESIDE_OFFSET.sub("", text.upper())

    from dateutil import parser

    # The two readings agree only if the text gives the whole date, and in one possible order.
    day_first = not _YEAR_FIRST.match(text)
    one = parser.parse(text, default=datetime(2000, 1, 1), tzinfos=_zone)
    other = parser.parse(text, default=datetime(2004, 3, 2), tzinfos=_zone, dayfirst=day_first)
    return one if one == other else None


def _zone(name: str | None, offset: int | None) -> int:
    if offset is None and name is not None and name not in _ZONES:
        raise ValueError(name)
    return offset if offset is not None else _ZONES[name or "UT"] * 3600


def far_ahead() -> int:
    """A stamp from here on is a placeholder, such as 9999-12-31, and moves no clock."""
    return now() + 366 * 86_400_000


def clock(stamps: Iterable[int]) -> int:
    """The lower quartile, which neither far-future stamps nor a few stale ones move."""
    ordered = sorted(stamps)
    return ordered[len(ordered) // 4]
