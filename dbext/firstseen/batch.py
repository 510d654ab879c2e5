"""Preparing a batch: all the work on its documents that needs no database."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from firstseen import times
from firstseen._core import ffi, lib
from firstseen.content import Reasons, extract, records_of, texts_of
from firstseen.documents import TOMBSTONE, TRUNCATE, UNSENDABLE, Unjudged, column, labels
from firstseen.errors import UsageError
from firstseen.fingerprint import fingerprint
from firstseen.recipe import PRESETS, Recipe
from firstseen.settings import Settings

#: Forgets the id, and is given with the id and scope fields beside it.
FORGET = Unjudged("forget")

_ACTIONS = {
    TOMBSTONE.reason: lib.FS_FORGET_KEY,
    TRUNCATE.reason: lib.FS_FORGET_ALL,
    FORGET.reason: lib.FS_FORGET_ID,
    UNSENDABLE: lib.FS_RETRACT,
}
_PASS = bytes([lib.FS_PASS])


class Origins(NamedTuple):
    """Where each document of a batch came from."""

    sources: Sequence[str]  # "topic/partition", or a file's name
    positions: Sequence[int]  # an offset or a line
    keys: Sequence[bytes | None] | None = None
    times: Sequence[int] | None = None  # Kafka's; negative for none


def source_id(reader: str, source: str) -> int:
    """A source as one group or one run reads it: what another makes of it is no replay."""
    digest = hashlib.sha256(f"{reader}\0{source}".encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:8], "little") >> 1


class Batch:
    """Fingerprinted documents, ready to be decided."""

    #: Once added: for each tombstone, by its place, the ids of the copies dropped in its favour.
    orphans: Mapping[int, list[str]] = {}
    #: Once added: how long the keyspace's lock was held.
    lock_seconds = 0.0

    def __init__(
        self,
        recipe: Recipe,
        settings: Settings,
        documents: Sequence[Any],
        origins: Origins,
        source_ids: Mapping[str, int],
        replayable: bool = False,
        named: tuple[str, str] | None = None,
    ) -> None:
        """`named` is the id and the scope of a lone FORGET."""
        if settings.identity == "key" and origins.keys is None and not named:
            raise UsageError("only Kafka records have a key: make the id the identity instead")
        self.documents, self.origins, self.source_ids = documents, origins, source_ids
        self.reasons: Reasons = {}
        count = len(documents)
        if any(part is not None and len(part) != count for part in origins):
            raise UsageError(f"each part of the origins must have {count} values, one a document")
        records = records_of(recipe, documents, self.reasons)

        given = [named[0]] if named else self._names(records, settings.id_field or "id")
        handles = labels(given)
        self.ids, self.labels = given, handles
        if not all(given):
            self.ids = [id or f"{s}:{p}" for id, s, p in zip(given, *origins[:2], strict=True)]
            self.labels = labels(self.ids)
            if not settings.identity:
                handles = self.labels

        #: The scopes at hand, and the place among them of each document's.
        self.scopes = labels([named[1]]) if named else [""]
        places = (
            self._read_scopes(records, recipe.scope_field)
            if recipe.scope_field and not named
            else None
        )
        self.places = places
        self.times = self._read_times(records, settings)
        content = extract(recipe, records, self.reasons)
        self.vectors = (
            self._read_vectors(records, recipe.vector_field) if recipe.vector_field else None
        )

        method = PRESETS[recipe.preset].method
        self.prints = fingerprint(method, content.names, content.values, recipe.preset == "pages")
        actions = bytearray(count)
        for at, reason in self.reasons.items():
            actions[at] = _ACTIONS.get(reason, lib.FS_PASS)
        keys = origins.keys if origins.keys and any(k is not None for k in origins.keys) else None
        core = lib.fs_batch_new(
            self.prints,
            bytes(actions),
            places or ffi.NULL,
            self.times,
            list(map(source_ids.__getitem__, origins.sources)),
            list(origins.positions),
            replayable,
            content.urls or ffi.NULL,
            "\0".join(handles).encode(),
            b"".join(filter(None, keys)) if keys else b"",
            [-1 if key is None else len(key) for key in keys] if keys else ffi.NULL,
        )
        if not core:
            raise MemoryError
        self.core = ffi.gc(core, lib.fs_batch_free)

        settled = ffi.buffer(core.actions, count)[:]
        at = settled.find(_PASS)
        while at >= 0:
            self.reasons.setdefault(at, "empty")
            at = settled.find(_PASS, at + 1)
        #: Whether anything in it may leave an entry.
        self.matters = settled.count(_PASS) < count or bool(count and settings.identity)

    def _names(self, records: Sequence[Mapping[str, Any]], path: str) -> list[str]:
        values = column(records, path)
        return values if set(map(type, values)) == {str} else texts_of(values, self.reasons)

    def _read_scopes(self, records: Sequence[Mapping[str, Any]], path: str) -> list[int]:
        names = labels(self._names(records, path))
        if not all(names):
            for at, name in enumerate(names):
                if not name:
                    self.reasons.setdefault(at, "no-scope")
        self.scopes = list(dict.fromkeys(names))
        places = {name: place for place, name in enumerate(self.scopes)}
        return list(map(places.__getitem__, names))

    def _read_times(self, records: Sequence[Mapping[str, Any]], settings: Settings) -> list[int]:
        now = times.now()
        given = self.origins.times
        stamps = [now if stamp < 0 else stamp for stamp in given] if given else [now] * len(records)
        for at, value in enumerate(
            column(records, settings.time_field) if settings.time_field else ()
        ):
            if value is None or value == "":
                continue
            if (stamp := times.instant(value)) is not None:
                stamps[at] = stamp
            elif settings.window:
                self.reasons.setdefault(at, "bad-time")
        return stamps

    def _read_vectors(self, records: Sequence[Mapping[str, Any]], path: str) -> list[bytes | None]:
        from firstseen.vectors import pack

        return [
            None
            if value is None or (isinstance(value, str) and not value) or at in self.reasons
            else pack(value)
            for at, value in enumerate(column(records, path))
        ]
