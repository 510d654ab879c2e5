"""Reading named values out of documents."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from firstseen.errors import UsageError
from firstseen.fingerprint import as_text, utf8


class Unjudged(NamedTuple):
    """Stands in for a record that is passed on without a judgement."""

    reason: str
    #: The document, if it could be read: its id and scope say what there is to forget.
    document: object = None


#: The reason for a record that will never reach the output. If its group has read it before, the
#: entry that it made then is forgotten.
UNSENDABLE = "unsendable"
UNREADABLE = Unjudged("unreadable")
#: Forgets the documents that came with its Kafka key.
TOMBSTONE = Unjudged("tombstone")
#: Forgets every document before it.
TRUNCATE = Unjudged("truncate")

Document = Mapping[str, Any] | str | Unjudged

MAX_LABEL = 512
_ENOUGH_RECORDS = 20


def column(documents: Sequence[Mapping[str, Any]], path: str) -> list[Any]:
    """Each document's value at a dotted path; None where it has none."""
    if "." not in path:
        return [document.get(path) for document in documents]
    steps = path.split(".")
    return [d[path] if path in d else _reach(d, steps) for d in documents]


def _reach(value: Any, steps: Sequence[str]) -> Any:
    for taken, step in enumerate(steps):
        if isinstance(value, dict | Mapping):
            value = value.get(step)
        elif not isinstance(value, list | tuple):
            return None
        elif step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
        else:
            found = (_reach(item, steps[taken:]) for item in value if isinstance(item, Mapping))
            return [item for item in found if item is not None] or None
    return value


def labels(texts: list[str]) -> list[str]:
    """Ids, scopes or origins as they are stored: see `label`."""
    joined = " ".join(texts)
    short = len(joined) <= MAX_LABEL or max(map(len, texts)) <= MAX_LABEL
    if short and joined.isascii() and "\0" not in joined and not _is_secret(joined):
        return texts
    return list(map(label, texts))


def label(text: str) -> str:
    """A name in a form that both databases can store and index, without a URL's credentials.

    One that has to be altered ends in its hash, so that different names stay different.
    """
    storable = text[:MAX_LABEL].encode(errors="replace").decode().replace("\0", "?")
    if _is_secret(text):
        storable = "credentials"
    elif storable == text:
        return text
    return f"{storable[: MAX_LABEL - 33]}~{hashlib.sha256(utf8(text)).hexdigest()[:32]}"


def _is_secret(text: str) -> bool:
    if "/" not in text or ("@" not in text and "=" not in text):
        return False
    from firstseen.urls import holds_credentials

    return holds_credentials(text)


def text_of(value: object) -> str:
    """A value as text, so that 7 and "7" are one id. Empty if it holds nothing."""
    if type(value) is int:
        return str(value)
    return value if isinstance(value, str) else "" if _is_blank(value) else as_text(value)


def _is_blank(value: object) -> bool:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            if not _is_blank(item):  # all() would use the C stack, which deep nesting overflows
                return False
        return True
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float) and math.isnan(value))


def check_fields(documents: Sequence[Any], required: Iterable[str], plain: bool) -> None:
    """Raises UsageError unless the documents have the form and the fields that a recipe reads."""
    records = [d for d in documents if isinstance(d, Mapping)]
    required = list(required)
    if plain and records:
        raise UsageError(
            "name the fields that hold the content (--field, or fields=). "
            f"The first record has: {_listed(records[0])}"
        )
    if required and not records and any(isinstance(d, str) for d in documents):
        raise UsageError(
            f"the documents are plain text, so they have no field {required[0]!r}: "
            "name no fields, or give records that have them"
        )
    for path in required if records else ():
        if not any(_has(record, path) for record in records):
            raise UsageError(
                f"none of the first {len(records)} records has the field {path!r}. The first has: "
                f"{_listed(records[0])}. Correct the name, or mark the field optional"
            )


def seem_mistyped(documents: Sequence[Any], paths: Sequence[str]) -> list[str]:
    """The fields whose absence cannot be put down to a few documents lacking them by chance."""
    records = [d for d in documents if isinstance(d, Mapping)]
    if len(records) >= _ENOUGH_RECORDS:
        return list(paths)
    from difflib import get_close_matches

    unread = [str(name).lower() for record in records for name in record if name not in paths]
    return [path for path in paths if get_close_matches(path.lower(), unread, cutoff=0.75)]


def _has(record: Mapping[str, Any], path: str) -> bool:
    *steps, last = path.split(".")
    holder = _reach(record, steps)
    return (
        path in record
        or (isinstance(holder, Mapping) and last in holder)
        or _reach(holder, [last]) is not None
    )


def _listed(record: Mapping[str, Any]) -> str:
    paths = []
    for name, value in record.items():
        paths += (
            [f"{name}.{inner}" for inner in value]
            if isinstance(value, Mapping) and value
            else [name]
        )
    return ", ".join(repr(path)[1:-1][:80] for path in map(str, paths[:40])) or "no fields"
