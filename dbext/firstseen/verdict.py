"""What firstseen says of a document."""

from typing import NamedTuple

#: Why a document was passed on without being judged, and what the user can do about it.
UNJUDGED = {
    "empty": "every content field is empty or missing",
    "unreadable": "it is not of the form that the recipe reads",
    "too-large": "it is over the size limit",
    "too-deep": "it is nested too deeply",
    "credentials": "its URL holds credentials",
    "bad-url": "its URL cannot be read",
    "bad-time": "its time cannot be read or could mean two dates; write it as ISO 8601",
    "unavailable-value": "Debezium left out an unchanged content column; set REPLICA IDENTITY FULL",
    "no-scope": "its scope field is empty or missing",
}


class Verdict(NamedTuple):
    """The decision on one document.

    A dropped document has the `rule` that dropped it and its `parent`. A novel one may have a
    `rule` too: the one that saved it from `nearest`, or the reason it was not judged.
    """

    id: str
    novel: bool = True
    rule: str | None = None
    parent: str | None = None
    similarity: float | None = None
    distance: float | None = None
    nearest: str | None = None
    judged: bool = True


class Hit(NamedTuple):
    """An earlier document that a newcomer was verified to repeat."""

    id: str
    rule: str
    similarity: float
    distance: float | None


def stored_verdict(
    id: str,
    dropped: bool,
    rule: str | None,
    other: str | None,
    similarity: float | None,
    distance: float | None,
) -> Verdict:
    """A verdict from the columns of its entry, where one id is the parent or else the nearest."""
    if rule != "vector" and distance is not None:
        distance = int(distance)
    parent, nearest = (other, None) if dropped or rule == "vector" else (None, other)
    return tuple.__new__(
        Verdict, (id, not dropped, rule, parent, similarity, distance, nearest, True)
    )
