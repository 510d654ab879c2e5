"""Seeded prose-like documents of news-wire size, with exact and near copies.

A story is a pure function of its seed and number, so a stream of any length needs no memory.
"""

import functools
import hashlib
import itertools
import math
import operator
import random
import struct

COMMON = (
    "the of to in and a said for it on its is from that at by be with was will has as an would "
    "which are this have were last had or their been new after but they also over"
)
VOCABULARY = 40_000
SLOTS = 1 << 16
EDITABLE_WORDS = 100  # From this length on, one filler word changes no fact and few shingles.
FILLERS = ("also", "then", "still")


@functools.cache
def _slots():
    """Words, each filling a share of the slots that follows Zipf's law; 3% are figures."""
    rng = random.Random(0)
    syllables = [a + b + c for a in "bcdfghklmprstvw" for b in "aeiou" for c in ["", "", *"lnrs"]]
    words = dict.fromkeys(COMMON.split())
    while len(words) < VOCABULARY:
        length = rng.choice((2, 2, 2, 3) if len(words) > 300 else (2,))
        words["".join(rng.choices(syllables, k=length))] = None
    weights = list(itertools.accumulate(1 / (rank + 2) for rank in range(VOCABULARY)))
    figures = [
        f"{rng.randrange(10, 9999) / rng.choice((1, 10)):g}" for _ in range(SLOTS * 3 // 100)
    ]
    return figures + rng.choices(list(words), cum_weights=weights, k=SLOTS - len(figures))


def _draw(label, count):
    """`count` 16-bit numbers that depend on the label alone."""
    return struct.unpack(f"<{count}H", hashlib.shake_128(label.encode()).digest(2 * count))


def document(number, seed=0, words=None):
    """Story `number` as id, title and body. The body has 30 to 400 `words`, 140 on average."""
    size, sentence = _draw(f"shape {seed} {number}", 2)
    words = words or round(30 * math.exp(2.59 * size / SLOTS))
    drawn = operator.itemgetter(*_draw(f"words {seed} {number}", words + 7))(_slots())
    step = 14 + sentence % 12
    sentences = [" ".join(drawn[at : at + step]).capitalize() for at in range(7, len(drawn), step)]
    title = " ".join(drawn[:7]).capitalize()
    return {"id": str(number), "title": title, "body": ". ".join(sentences) + "."}


def near_copy(original, variant=0):
    """The story with another digest and no new fact: typeset anew and, if long, a word longer.

    The original and its variants are all repeats of each other, whichever comes first.
    """
    words = original["body"].split(" ")
    place, filler = _draw(f"edit {variant} {original['title']}", 2)
    plain = [
        at
        for at in range(1, len(words))
        if words[at - 1].isalpha() and words[at].isalpha() and words[at].islower()
    ]
    if plain:
        at = plain[place % len(plain)]
        long = len(words) >= EDITABLE_WORDS
        words.insert(at, FILLERS[filler % len(FILLERS)] if long else "--")
    return {**original, "title": original["title"].upper(), "body": " ".join(words)}


def stream(count, seed=0, copies=0.05, near=0.05, reach=None, words=None):
    """Yields `count` documents with ids "0", "1", ..., of which the given shares are repeats.

    Documents with the same `story` are repeats of each other, and no others are. A repeat is of
    one of the last `reach` stories, or of any.
    """
    rng = random.Random(seed)
    stories = 0
    for position in range(count):
        chance = rng.random()
        if stories and chance < copies + near:
            story = stories - 1 - rng.randrange(min(stories, reach or stories))
            made = document(story, seed, words)
            if chance >= copies:
                made = near_copy(made, position)
        else:
            story, stories = stories, stories + 1
            made = document(story, seed, words)
        made["id"], made["story"] = str(position), story
        yield made


def documents(count, seed=0, words=None):
    """A list of different stories."""
    return [document(number, seed, words) for number in range(count)]
