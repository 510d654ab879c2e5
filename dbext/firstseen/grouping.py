"""Groups one list of search results by canonical URL, then by title. Nothing is stored."""

import time
from array import array
from collections.abc import Iterable, Mapping
from typing import Any

from firstseen import urls
from firstseen._core import ffi, lib
from firstseen.errors import UsageError
from firstseen.fingerprint import as_text, utf8

# Rank, title, URL, canonical URL, description, host. A plain tuple, for speed: the greatest
# member has the longest title plus description, and is the earliest of those.
Member = tuple[int, str, str, str | None, str, str]
_LENGTH = 1 << 32


def group(
    results: Iterable[Any],
    threshold: float = 0.8,
    *,
    strict_urls: bool = False,
    tracking: Iterable[str] = (),
) -> dict[str, Any]:
    """One result for each group of records with a `title` and a `url`, in order of first sight.

    Returns `results`, `meta`, and `skipped`: the index of each malformed record, with the reason.
    """
    started = time.perf_counter()
    if not isinstance(threshold, int | float) or not 0 < threshold <= 1:
        raise UsageError(f"threshold must be above 0 and at most 1, not {threshold!r}")
    if isinstance(results, str | bytes | Mapping) or not isinstance(results, Iterable):
        raise UsageError(f"group takes a list of records, not a {type(results).__name__}")
    records = list(results)
    best, sources, skipped = _by_url(records, strict_urls, urls.tracking_names(tracking))
    _merge_by_title(best, sources, threshold)
    merged = [
        {
            "title": title,
            "url": url,
            "canonical_url": canonical,
            "description": description,
            "sources": named if len(named) == 1 and named[0] else _distinct(named),
            "duplicates_removed": len(named) - 1,
        }
        for (_, title, url, canonical, description, _), named in zip(best, sources, strict=True)
        if named
    ]
    parsed = len(records) - len(skipped)
    meta = {
        "total_input": len(records),
        "total_parsed": parsed,
        "total_output": len(merged),
        "duplicates_removed": parsed - len(merged),
        "processing_time_ms": round((time.perf_counter() - started) * 1000, 2),
        "similarity_threshold": threshold,
    }
    return {"results": merged, "meta": meta, "skipped": skipped}


def _by_url(
    records: list[Any], strict: bool, tracking: tuple[str, ...]
) -> tuple[list[Member], list[list[str]], list[dict[str, Any]]]:
    """Each group's best member and the source of every member, then what was skipped."""
    places: dict[str | int, int] = {}
    best: list[Member] = []
    sources: list[list[str]] = []
    skipped = []
    for index, record in enumerate(records):
        if type(record) is not dict and not isinstance(record, Mapping):
            skipped.append({"index": index, "reason": "not a record with fields"})
            continue
        title, url = record.get("title"), record.get("url")
        if not isinstance(title, str) or not title.strip():
            skipped.append({"index": index, "reason": "no text in title"})
            continue
        if not isinstance(url, str) or not url.strip():
            skipped.append({"index": index, "reason": "no text in url"})
            continue
        found = urls.identify(url, strict, tracking)
        # A URL that cannot be judged keeps its record, as a group of one on a host of its own.
        canonical, host = (None, f"/{index}") if isinstance(found, str) else found
        description, source = as_text(record.get("description")), as_text(record.get("source"))
        rank = (len(title) + len(description)) * _LENGTH - index
        member = (rank, title, url, canonical, description, host)
        place = places.setdefault(canonical or index, len(best))
        if place == len(best):
            best.append(member)
            sources.append([source])
        else:
            best[place] = max(best[place], member)
            sources[place].append(source)
    return best, sources, skipped


def _merge_by_title(best: list[Member], sources: list[list[str]], threshold: float) -> None:
    """A group that joins an earlier one is left without sources."""
    titles = [utf8(member[1]) for member in best]
    sizes = ffi.from_buffer("uint32_t[]", array("I", map(len, titles)))
    hosts = ffi.from_buffer("int64_t[]", array("q", [hash(member[5]) for member in best]))
    parents = ffi.new("uint32_t[]", len(best))
    if lib.fs_group_titles(b"".join(titles), sizes, hosts, len(best), threshold, parents):
        raise MemoryError
    for place, parent in enumerate(ffi.unpack(parents, len(best))):
        if parent != place:
            best[parent] = max(best[parent], best[place])
            sources[parent] += sources[place]
            sources[place].clear()


def _distinct(sources: list[str]) -> list[str]:
    return list(filter(None, dict.fromkeys(sources)))
