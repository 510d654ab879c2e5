"""The decision's notes (fs_note in csrc/decide/judge.h) as verdicts."""

import struct
from collections.abc import Iterator, Mapping
from functools import cache

from firstseen._core import ffi, lib
from firstseen._objects import copies
from firstseen.batch import Batch
from firstseen.recipe import Preset
from firstseen.store.log import Store
from firstseen.verdict import Verdict, stored_verdict

_NOTE = struct.Struct("Q8xddIiBBB5x")
_NOVEL = Verdict("")

assert _NOTE.size == ffi.sizeof("fs_note")


def plain_verdicts(batch: Batch) -> list[Verdict]:
    """Every document as novel, and why those that are not judged are not."""
    verdicts = copies(batch.ids, _NOVEL)
    for at, reason in batch.reasons.items():
        verdicts[at] = Verdict(batch.ids[at], rule=reason, judged=False)
    return verdicts


@cache
def _rule(preset: Preset, code: int, saved_by: int) -> str:
    if code == lib.FS_RULE_SAVED:
        return str(ffi.string(lib.fs_saving_rule(saved_by)), "ascii")
    return {
        lib.FS_RULE_DIGEST: preset.digest_rule,
        lib.FS_RULE_RESEMBLANCE: preset.resemblance_rule,
        lib.FS_RULE_VECTOR: "vector",
        lib.FS_RULE_CROWDED: "crowded",
        lib.FS_RULE_CHANGED: "changed",
        lib.FS_RULE_DECLINED: "declined",
    }[code]


def read(
    notes: bytes, batch: Batch, preset: Preset, stored_ids: Mapping[int, str], store: Store
) -> Iterator[tuple[int, int, Verdict]]:
    """For each note: the document's place, its parent's number if it is dropped, its verdict."""
    ids, replay = batch.ids, lib.FS_RULE_REPLAY
    of_urls = preset.digest_rule == "url"  # whose simhashes mean nothing
    replayed: list[tuple[int, int]] = []
    for other, similarity, bits, at, other_at, code, saved_by, drops in _NOTE.iter_unpack(notes):
        if code == replay:
            replayed.append((at, other))
            continue
        rule = _rule(preset, code, saved_by)
        if not other:
            yield at, 0, Verdict(ids[at], rule=rule)
            continue
        other_id = batch.labels[other_at] if other_at >= 0 else stored_ids[other]
        distance = None if of_urls and rule != "vector" else bits
        verdict = stored_verdict(ids[at], bool(drops), rule, other_id, similarity, distance)
        yield at, drops and other, verdict
    if replayed:
        columns = "kind, rule, parent_id, similarity, distance"
        said = {row[0]: row for row in store.entries(columns, [entry for _, entry in replayed])}
        for at, entry in replayed:
            yield at, 0, stored_verdict(ids[at], said[entry][1] == "dropped", *said[entry][2:])
