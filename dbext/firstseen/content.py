"""What a recipe takes out of documents to fingerprint."""

import zlib
from collections.abc import Mapping
from typing import Any

from firstseen._objects import strings
from firstseen.documents import UNREADABLE, Unjudged, column, text_of
from firstseen.errors import UsageError
from firstseen.recipe import Recipe

MAX_FIELD_CHARACTERS = 64 << 20

#: The reason for each document, by its place in the batch, that is not to be judged.
Reasons = dict[int, str]
Records = list[Mapping[str, Any]]
#: The names of the fields to fingerprint, each one's texts, and the hashes of the URLs where a
#: known URL only suggests a candidate.
Content = tuple[tuple[str, ...], list[list[str]], list[int] | None]

_DICTS = frozenset([dict])


def records_of(recipe: Recipe, documents: list[Any], reasons: Reasons) -> Records:
    """Each document as a mapping: plain text as its field `text`, the unfit as an empty one."""
    plain = recipe.is_plain
    if not plain and _DICTS.issuperset(map(type, documents)):
        return documents
    records: Records = []
    for at, document in enumerate(documents):
        if plain and isinstance(document, str):
            document = {"text": document}
        elif plain or not isinstance(document, Mapping):
            unjudged = document if isinstance(document, Unjudged) else UNREADABLE
            reasons[at] = unjudged.reason
            document = unjudged.document if isinstance(unjudged.document, Mapping) else {}
        records.append(document)
    return records


def extract(recipe: Recipe, records: Records, reasons: Reasons) -> Content:
    preset = recipe.preset
    names = ("text",) if recipe.is_plain and preset != "links" else recipe.fields
    columns = [texts_at(records, name, reasons) for name in names]
    urls = None
    if preset == "pages":
        from firstseen.pages import parts

        # A headline is a field of its own, so that it counts as a title.
        pages = [list(map(parts, texts)) for texts in columns]
        names = tuple(part for name in names for part in (f"{name} headline", name))
        columns = [[page[part] for page in field] for field in pages for part in (0, 1)]
    if preset == "links":
        addresses, _ = _addresses(recipe, records, reasons)
        names, columns = ("url", *names), [addresses, *columns]
    elif preset == "search":
        addresses, hosts = _addresses(recipe, records, reasons)
        names, columns = ("url", "host", "title"), [addresses, hosts, *columns]
    elif recipe.url_field:
        addresses, _ = _addresses(recipe, records, {})
        urls = [zlib.crc32(address.encode()) for address in addresses]
    return names, columns, urls


def texts_at(records: Records, path: str, reasons: Reasons) -> list[str]:
    """Each record's value as text: empty if it holds nothing, or keeps it from being judged."""
    if "." not in path and (found := strings(records, path, MAX_FIELD_CHARACTERS)):
        return found
    values = column(records, path)
    if set(map(type, values)) == {str} and max(map(len, values)) <= MAX_FIELD_CHARACTERS:
        return values
    texts = []
    for at, value in enumerate(values):
        text = ""
        try:
            text = text_of(value)
        except RecursionError:
            reasons.setdefault(at, "too-deep")
        except UsageError:
            raise
        except (TypeError, ValueError):  # such as keys that cannot be sorted
            reasons.setdefault(at, UNREADABLE.reason)
        if len(text) > MAX_FIELD_CHARACTERS:
            reasons.setdefault(at, "too-large")
            text = ""
        texts.append(text)
    return texts


def _addresses(recipe: Recipe, records: Records, reasons: Reasons) -> tuple[list[str], list[str]]:
    """The canonical URLs and their hosts."""
    from firstseen.urls import identify

    addresses, hosts = [], []
    for at, url in enumerate(texts_at(records, recipe.url_field or "text", reasons)):
        found = identify(url, recipe.strict_urls, recipe.tracking) if url.strip() else "empty"
        if isinstance(found, str):
            reasons.setdefault(at, found)
            found = "", ""
        addresses.append(found[0])
        hosts.append(found[1])
    return addresses, hosts
