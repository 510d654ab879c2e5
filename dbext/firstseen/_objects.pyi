from collections.abc import Sequence
from typing import Any, TypeVar

_Row = TypeVar("_Row", bound=tuple[Any, ...])

def strings(records: list[Any], name: str, longest: int, /) -> list[str] | None:
    """Each dict's str under a name, empty for none. None if there is anything else, or longer."""

def texts(columns: Sequence[Sequence[str | bytes]], /) -> tuple[bytes, object]:
    """For a list of equal lists: an fs_text array, a row at a time, and what it points into."""

def copies(firsts: list[Any], model: _Row, /) -> list[_Row]:
    """A named tuple of plain values, once with each of these as its first."""

def survey(values: list[Any], depth: int, /) -> tuple[bool, bool]:
    """Of parsed JSON: whether any value nests deeper than this, and whether any holds a float."""

def cut(data: Any, rows: Any, size: int, offset: int, kind: type, /) -> list[Any]:
    """A piece of `data` for each row, which has its start and end at `offset`, as 64-bit words."""
