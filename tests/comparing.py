"""Asks the verifier about two documents, whether or not an index would bring them together."""

import json
from pathlib import Path

from firstseen._core import ffi, lib
from firstseen.fingerprint import fingerprint

CASES = [
    json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_bytes().splitlines()
]
STORY = CASES[0]["docs"][0]["text"]  # 226 words on a harbour's breakwater


def prints_of(method, names, values, fold_digits=False):
    """The fingerprints of documents, from every field of each in turn."""
    columns = [values[at :: len(names)] for at in range(len(names))]
    return fingerprint(method, tuple(names), columns, fold_digits)


class Print:
    """The fingerprint of a text, or of a tuple of fields."""

    def __init__(self, document, fold_digits=False):
        fields = (document,) if isinstance(document, str) else document
        names = [f"field{number}" for number in range(len(fields))]
        prints = prints_of(lib.FS_TEXT, names, list(fields), fold_digits)
        made = prints.prints[0]
        self.traced = bytes(ffi.buffer(prints.sketches, made.sketch_size + made.trace_size))
        self.sketch = self.traced[: made.sketch_size]
        self.keys = list(made.keys)[: made.key_count]
        self.outline = int.from_bytes(ffi.buffer(made.outline), "little")


def verify(traced, sketch, strictness=lib.FS_NORMAL):
    return lib.fs_verify(traced, len(traced), sketch, len(sketch), strictness)


def judge(parent, newcomer, strictness=lib.FS_NORMAL):
    """The word "repeat", the word "unrelated", or the rule that saves the newcomer."""
    finding = verify(Print(newcomer).traced, Print(parent).sketch, strictness)
    if finding.saved_by:
        return ffi.string(lib.fs_saving_rule(finding.saved_by)).decode()
    return "repeat" if finding.repeat else "unrelated"
