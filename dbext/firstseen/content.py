"""What a recipe takes out of documents to fingerprint."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from firstseen.documents import Unjudged, column, text_of
from firstseen.errors import UsageError
from firstseen.fingerprint import utf8_all
from firstseen.recipe import Recipe

MAX_FIELD_CHARACTERS = 64 << 20

#: The reason for each document, by its place in the batch, that is not to be judged.
Reasons = dict[int, str]


class Content(NamedTuple):
    names: tuple[str, ...]
    values: list[bytes]  # a document at a time
    urls: list[int] | None  # hashes, where a known URL only suggests a candidate


def records_of(
    recipe: Recipe, documents: Sequence[Any], reasons: Reasons
) -> Sequence[Mapping[str, Any]]:
    """Each document as a mapping: plain text as its field `text`, the unfit as an empty one."""
    plain = recipe.is_plain
    if not plain and set(map(type, documents)) == {dict}:
        return documents
    records: list[Mapping[str, Any]] = []
    for at, document in enumerate(documents):
        if plain and isinstance(document, str):
            document = {"text": document}
        elif plain or not isinstance(document, Mapping):
            unjudged = document if isinstance(document, Unjudged) else Unjudged("unreadable")
            reasons[at] = unjudged.reason
            document = unjudged.document if isinstance(unjudged.document, Mapping) else {}
        records.append(document)
    return records


def extract(recipe: Recipe, records: Sequence[Mapping[str, Any]], reasons: Reasons) -> Content:
    names = recipe.fields
    urls = None
    if recipe.is_plain and recipe.preset != "links":
        names = ("text",)
    columns = [column(records, name) for name in names]

    if recipe.preset == "pages":
        from firstseen.pages import parts

        # A headline is a field of its own, so that it counts as a title.
        pages = [list(map(parts, texts_of(values, reasons))) for values in columns]
        names = tuple(part for name in names for part in (f"{name} headline", name))
        columns = [[page[part] for page in field] for field in pages for part in (0, 1)]
    if recipe.preset == "links":
        addresses, _ = _addresses(recipe, records, reasons)
        names, columns = ("url", *names), [addresses, *columns]
    elif recipe.preset == "search":
        addresses, hosts = _addresses(recipe, records, reasons)
        names, columns = ("url", "host", "title"), [addresses, hosts, *columns]
    elif recipe.url_field:
        addresses, _ = _addresses(recipe, records, {})
        urls = [zlib.crc32(address.encode()) for address in addresses]

    values = [b""] * (len(records) * len(names))
    for place, texts in enumerate(columns):
        values[place :: len(names)] = _encoded(texts, reasons)
    return Content(names, values, urls)


def texts_of(values: list[Any], reasons: Reasons) -> list[str]:
    """Each value as text: empty if it holds nothing, or keeps its document from being judged."""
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
            reasons.setdefault(at, "unreadable")
        if len(text) > MAX_FIELD_CHARACTERS:
            reasons.setdefault(at, "too-large")
            text = ""
        texts.append(text)
    return texts


def _encoded(values: list[Any], reasons: Reasons) -> list[bytes]:
    if set(map(type, values)) != {str} or max(map(len, values)) > MAX_FIELD_CHARACTERS:
        values = texts_of(values, reasons)
    return utf8_all(values)


def _addresses(
    recipe: Recipe, records: Sequence[Mapping[str, Any]], reasons: Reasons
) -> tuple[list[str], list[str]]:
    """The canonical URLs and their hosts."""
    from firstseen.urls import identify

    addresses, hosts = [], []
    for at, url in enumerate(texts_of(column(records, recipe.url_field or "text"), reasons)):
        found = identify(url, recipe.strict_urls, recipe.tracking) if url.strip() else "empty"
        if isinstance(found, str):
            reasons.setdefault(at, found)
            found = "", ""
        addresses.append(found[0])
        hosts.append(found[1])
    return addresses, hosts
