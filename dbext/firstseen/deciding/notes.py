"""The decision's notes (fs_note in csrc/decide/judge.h) as verdicts."""

import struct
from collections.abc import Iterator, Mapping
from functools import cache, partial
from itertools import repeat

from firstseen._core import ffi, lib
from firstseen.batch import Batch
from firstseen.recipe import Preset
from firstseen.store.database import Row
from firstseen.verdict import Verdict, stored_verdict

#: The columns that are fetched, after its number, of an entry that the decision asks for.
RECORD = "head, digest, sketch, id, kind, rule, parent_id, similarity, distance"

_NOTE = struct.Struct("Q8xddIiBBB5x")
_DEFAULTS = [repeat(default) for default in Verdict("")[1:]]
_verdict = partial(tuple.__new__, Verdict)

assert _NOTE.size == ffi.sizeof("fs_note")


def plain_verdicts(batch: Batch) -> list[Verdict]:
    """Every document as novel, and why those that are not judged are not."""
    verdicts: list[Verdict] = list(map(_verdict, zip(batch.ids, *_DEFAULTS)))  # noqa: B905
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
    notes: bytes, batch: Batch, preset: Preset, records: Mapping[int, Row]
) -> Iterator[tuple[int, int, Verdict]]:
    """For each note: the document's place, its parent's number if it is dropped, its verdict."""
    ids, replay = batch.ids, lib.FS_RULE_REPLAY
    of_urls = preset.digest_rule == "url"  # whose simhashes mean nothing
    for other, similarity, distance, at, other_at, code, saved_by, drops in _NOTE.iter_unpack(
        notes
    ):
        if code == replay:
            yield (
                at,
                0,
                stored_verdict(ids[at], records[other][5] == "dropped", *records[other][6:]),
            )
            continue
        rule = _rule(preset, code, saved_by)
        if not other:
            yield at, 0, Verdict(ids[at], rule=rule)
            continue
        other_id = batch.labels[other_at] if other_at >= 0 else records[other][4]
        if of_urls and rule != "vector":
            distance = None
        yield (
            at,
            drops and other,
            stored_verdict(ids[at], bool(drops), rule, other_id, similarity, distance),
        )
