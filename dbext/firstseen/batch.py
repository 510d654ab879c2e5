"""Preparing a batch: all the work on its documents that needs no database."""

import hashlib
import operator
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from firstseen import times
from firstseen._core import ffi, lib
from firstseen.content import Reasons, Records, extract, records_of, texts_at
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
_NULL = ffi.NULL
_UNSCOPED = [""]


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
    #: The scopes at hand, and the place among them of each document's.
    scopes = _UNSCOPED
    places: list[int] | None = None
    vectors: list[bytes | None] | None = None

    def __init__(
        self,
        recipe: Recipe,
        settings: Settings,
        documents: list[Any],
        origins: Origins,
        source_ids: Mapping[str, int],
        replayable: bool = False,
        named: tuple[str, str] | None = None,
    ) -> None:
        """`named` is the id and the scope of a lone FORGET."""
        if settings.identity == "key" and origins.keys is None and not named:
            raise UsageError("only Kafka records have a key: make the id the identity instead")
        self.documents, self.origins, self.source_ids = documents, origins, source_ids
        reasons: Reasons = {}
        self.reasons = reasons
        records = records_of(recipe, documents, reasons)

        given = [named[0]] if named else texts_at(records, settings.id_field or "id", reasons)
        self.ids = given
        self.labels = handles = labels(given)
        if not all(given):
            self.ids = [id or f"{s}:{p}" for id, s, p in zip(given, *origins[:2], strict=True)]
            self.labels = labels(self.ids)
            if not settings.identity:
                handles = self.labels
        if named:
            self.scopes = labels([named[1]])
        elif recipe.scope_field:
            self.places = self._read_scopes(records, recipe.scope_field)
        self.times = self._read_times(records, settings)
        names, columns, urls = extract(recipe, records, reasons)
        if recipe.vector_field:
            self.vectors = self._read_vectors(records, recipe.vector_field)

        sources, positions, keys, _ = origins
        self.positions = list(map(operator.index, positions))  # SQLite stores NumPy's as bytes
        self.source_numbers = (
            [*source_ids.values()] * len(sources)
            if len(source_ids) == 1
            else list(map(source_ids.__getitem__, sources))
        )
        if keys and keys.count(None) == len(keys):
            keys = None
        method = PRESETS[recipe.preset].method
        self.prints = fingerprint(method, names, columns, recipe.preset == "pages")
        core = lib.fs_batch_new(
            self.prints,
            self._actions() if reasons else _NULL,
            self.places or _NULL,
            self.times,
            self.source_numbers,
            self.positions,
            replayable,
            urls or _NULL,
            "\0".join(handles).encode(),
            b"".join(filter(None, keys)) if keys else b"",
            [-1 if key is None else len(key) for key in keys] if keys else _NULL,
        )
        if not core:
            raise MemoryError
        self.core = ffi.gc(core, lib.fs_batch_free)
        if passed := core.passed:
            for at, action in enumerate(ffi.buffer(core.actions, len(records))[:]):
                if action == lib.FS_PASS:
                    reasons.setdefault(at, "empty")
        #: Whether anything in it may leave an entry.
        self.matters = passed < len(records) or bool(records and settings.identity)

    def stamps(self, places: Sequence[int], count: int) -> list[int]:
        """The times of the last few judged documents at these places. Others' move no clock."""
        far = times.far_ahead()
        judged = (self.times[at] for at in reversed(places) if at not in self.reasons)
        return list(islice((stamp for stamp in judged if stamp < far), count))[::-1]

    def _actions(self) -> bytes:
        actions = bytearray(len(self.ids))
        for at, reason in self.reasons.items():
            actions[at] = _ACTIONS.get(reason, lib.FS_PASS)
        return bytes(actions)

    def _read_scopes(self, records: Records, path: str) -> list[int]:
        names = labels(texts_at(records, path, self.reasons))
        if not all(names):
            for at, name in enumerate(names):
                if not name:
                    self.reasons.setdefault(at, "no-scope")
        self.scopes = list(dict.fromkeys(names))
        places = {name: place for place, name in enumerate(self.scopes)}
        return list(map(places.__getitem__, names))

    def _read_times(self, records: Records, settings: Settings) -> list[int]:
        now = times.now()
        given = self.origins.times
        if given is None:
            stamps = [now] * len(records)
        else:
            stamps = [now if stamp < 0 else stamp for stamp in map(operator.index, given)]
        if not settings.time_field:
            return stamps
        for at, value in enumerate(column(records, settings.time_field)):
            if value is None or value == "":
                continue
            if (stamp := times.instant(value)) is not None:
                stamps[at] = stamp
            elif settings.window:
                self.reasons.setdefault(at, "bad-time")
        return stamps

    def _read_vectors(self, records: Records, path: str) -> list[bytes | None]:
        from firstseen.vectors import pack

        return [
            None
            if value is None or (isinstance(value, str) and not value) or at in self.reasons
            else pack(value)
            for at, value in enumerate(column(records, path))
        ]
