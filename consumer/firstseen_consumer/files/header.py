"""Finds a table's header row and delimiter, by the fields that the recipe names."""

import csv
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from firstseen.errors import UsageError

if TYPE_CHECKING:
    from _csv import Reader

# The header may stand this far down, below a title and notes.
SEARCHED_LINES = 50
_DELIMITERS = ",;\t|"


class Columns(NamedTuple):
    """The fields that a recipe reads."""

    required: tuple[str, ...]
    optional: tuple[str, ...]
    vector: str | None


class Header(NamedTuple):
    cells: list[str]
    delimiter: str
    end: int  # the number of lines up to and including it


def rows(lines: Iterable[str], delimiter: str, strict: bool) -> "Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _candidates(lines: list[str], first_choice: str) -> Iterator[Header]:
    for delimiter in sorted(_DELIMITERS, key=lambda delimiter: delimiter != first_choice):
        reader = rows(lines, delimiter, strict=False)
        try:
            for row in reader:
                yield Header([cell.strip() for cell in row], delimiter, reader.line_num)
        except csv.Error:
            continue


def _width(header: Header) -> int:
    return sum(map(bool, header.cells))


def _extent(header: Header) -> int:
    return max(at for at, cell in enumerate(header.cells, 1) if cell)


def _named(header: Header, fields: tuple[str, ...]) -> int:
    return len({cell.casefold() for cell in header.cells} & {name.casefold() for name in fields})


def _heads_a_table(header: Header, candidates: list[Header]) -> bool:
    """Most rows below it are as wide, unlike below a sentence that happens to hold a name."""
    below = [
        len(row.cells)
        for row in candidates
        if row.delimiter == header.delimiter and row.end > header.end and any(row.cells)
    ]
    return 3 * below.count(len(header.cells)) >= 2 * len(below)


def find(lines: list[str], columns: Columns, delimiter: str) -> Header | None:
    """The first row that names every required field, unless it is a title above a wider one."""
    needed = len({name.casefold() for name in columns.required})
    candidates = list(_candidates(lines, delimiter))
    headers = [row for row in candidates if _named(row, columns.required) == needed]
    if not needed or not headers:
        return None
    headers.sort(key=lambda header: (header.end, _width(header) == 1))
    first = headers[0]
    if needed == 1 and _extent(first) == 2:  # perhaps a label, as in "Title,Sales in May"
        wider = [h for h in headers if h.delimiter == first.delimiter and _extent(h) > 2]
    elif _width(first) == 1:
        wider = [header for header in headers if _width(header) > 1]
    else:
        return first
    return next((header for header in wider if _heads_a_table(header, candidates)), first)


def rearranges(cells: list[str], header: Header, columns: Columns) -> bool:
    """Whether a later row is another table's header, with the required fields elsewhere."""
    old, new = ([cell.casefold() for cell in row] for row in (header.cells, cells))
    required = [name.casefold() for name in columns.required]
    return (
        len(set(old) & set(new) - {""}) > 1
        and all(name in new for name in required)
        and any(old.index(name) != new.index(name) for name in required)
    )


def not_found(name: str, lines: list[str], columns: Columns, delimiter: str) -> UsageError:
    def likelihood(header: Header) -> tuple[int, int]:
        short = sum(0 < len(cell) <= 40 for cell in header.cells)
        return _named(header, columns.required), short if short == _width(header) else 0

    likeliest = max(_candidates(lines, delimiter), key=likelihood)
    listed = ", ".join(cell[:40] for cell in likeliest.cells[:50] if cell)
    if not columns.required:
        return UsageError(
            f"name the columns to compare with --field, or --url-field. {name} has: {listed}"
        )
    missing = ", ".join(
        repr(field) for field in columns.required if not _named(likeliest, (field,))
    )
    return UsageError(
        f"{name} has no column {missing}. Its header seems to be line {likeliest.end}: {listed}. "
        "Correct --field, or if the file is no table, name its form with --format."
    )


def field_names(name: str, header: Header, columns: Columns) -> list[str]:
    """The header's cells, with those that the recipe reads spelled as the recipe spells them."""
    names = list(header.cells)
    for field in (*columns.required, *columns.optional):
        matches = [at for at, cell in enumerate(header.cells) if cell == field] or [
            at for at, cell in enumerate(header.cells) if cell.casefold() == field.casefold()
        ]
        if len(matches) > 1:
            raise UsageError(
                f"{name}, line {header.end}: {len(matches)} columns are named {field!r}. "
                "Rename all but the one to read."
            )
        for at in matches:
            names[at] = field
    return names
