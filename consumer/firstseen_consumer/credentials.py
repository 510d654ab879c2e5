"""Keeps a URL's credentials out of the names that we write: ids, parents and origins."""

from firstseen.documents import label


def shown(name: str) -> str:
    """A name that holds credentials becomes its label in the database. Any other stays whole."""
    if "@" not in name and "=" not in name:
        return name
    stored = label(name)
    return stored if stored.startswith("credentials~") else name
