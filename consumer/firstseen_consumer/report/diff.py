"""What a document adds to its parent and leaves out, word by word."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

# Scripts written without spaces are compared a character at a time.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"(?:[{_UNSPACED}]|[^\s{_UNSPACED}]{{1,80}})\s*")
# The matcher's time grows with the square of this.
_COMPARED_WORDS = 1500
_CONTEXT_WORDS = 10
_CHANGED_WORDS = 60


class Span(NamedTuple):
    kind: str  # "unchanged", "removed", "added", or "gap" for words left off the page
    text: str


def _shortened(kind: str, words: list[str], keep: int) -> list[Span]:
    if len(words) <= 2 * keep + 4:
        return [Span(kind, "".join(words))] if words else []
    return [
        Span(kind, "".join(words[:keep])),
        Span("gap", f"{len(words) - 2 * keep:,} words {kind}"),
        Span(kind, "".join(words[-keep:])),
    ]


def _shared(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(old), len(new)))


def word_diff(parent: str, document: str) -> list[Span]:
    old, new = (_WORD.findall(" ".join(text.split()) + " ") for text in (parent, document))
    start = _shared(old, new)
    spans = _shortened("unchanged", new[:start], _CONTEXT_WORDS)
    old, new = old[start:], new[start:]
    matcher = SequenceMatcher(None, old[:_COMPARED_WORDS], new[:_COMPARED_WORDS])
    for change, a, b, c, d in matcher.get_opcodes():
        if change == "equal":
            spans += _shortened("unchanged", new[c:d], _CONTEXT_WORDS)
        else:
            spans += _shortened("removed", old[a:b], _CHANGED_WORDS // 2)
            spans += _shortened("added", new[c:d], _CHANGED_WORDS // 2)
    if (left := max(len(old), len(new)) - _COMPARED_WORDS) > 0:
        spans.append(Span("gap", f"{left:,} more words not compared"))
    return spans
