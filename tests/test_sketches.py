"""Properties of sketches, keys and outlines on seeded text."""

import random
import re
from pathlib import Path

import pytest

import firstseen
import texts
from comparing import STORY, Print, judge, verify
from firstseen._core import ffi, lib


def words_of(number, count):
    return texts.document(number, words=count)["body"].split()


@pytest.mark.parametrize("length", [10, 45, 140, 2000, 30_000, 40_000])
def test_one_changed_figure_passes_at_any_length(length):
    rng = random.Random(length)
    words = words_of(length, length)
    for _ in range(max(2, 3000 // length)):
        at = rng.randrange(length)
        one, other = (
            " ".join([*words[:at], "of", str(figure), *words[at:]])
            for figure in rng.sample(range(3000), 2)
        )
        assert judge(one, other) != "repeat"
        assert judge(one, one.upper()) == "repeat"


def test_near_copies_are_repeats_and_share_a_tight_key():
    for number in range(200):
        original = texts.document(number)
        one, other = ((d["title"], d["body"]) for d in (original, texts.near_copy(original)))
        assert judge(one, other) == judge(other, one) == "repeat"
        assert set(Print(one).keys[:5]) & set(Print(other).keys[:5])


def test_unrelated_texts_share_no_key():
    keys = [key for d in texts.documents(200) for key in Print((d["title"], d["body"])).keys[:3]]
    assert len(set(keys)) > 0.97 * len(keys)


@pytest.mark.parametrize("share", [0.0, 0.4, 0.7, 1.0])
def test_outline_and_similarity_track_resemblance(share):
    distances = []
    for number in range(30):
        words = words_of(number, 300)
        whole = " ".join(words)
        part = " ".join(words[: round(300 * share)] or words_of(number + 100, 300))
        distances.append((Print(whole).outline ^ Print(part).outline).bit_count())
        similarity = verify(Print(part).traced, Print(whole).sketch).similarity
        assert similarity == pytest.approx(firstseen.resemblance(whole, part), abs=0.04)
    assert sum(distances) / len(distances) == pytest.approx(128 * (1 - share), abs=6)


def test_a_sketch_is_small_and_has_a_cap():
    assert len(Print(STORY).sketch) < 3.2 * len(STORY.split())
    assert len(Print("1 " * 31_000).sketch) < 225_000
    assert len(Print("1 " * 33_000).sketch) == 18


def test_a_sketch_that_is_cut_short_or_has_no_trace_is_no_repeat():
    made = Print(STORY)
    assert verify(made.traced, made.sketch).repeat
    assert not verify(made.sketch, made.sketch).repeat
    assert not any(
        verify(made.traced, made.sketch[:size]).repeat for size in range(len(made.sketch))
    )
    assert not any(
        verify(made.traced[:size], made.sketch).repeat for size in range(len(made.traced))
    )


@pytest.mark.parametrize("piece", ["12-34 ", "09:15 ", "1,234,567 ", "<b></b> x ", "not ", "A "])
def test_a_run_of_one_awkward_token_is_read_without_recursion(piece):
    run = piece * 200_000
    assert judge(f"Updated {run} Okafor", f"Updated {run} Brennan") != "repeat"


def test_folded_figures_are_no_facts():
    one, other = (Print(f"{STORY} Seen {count} times.", fold_digits=True) for count in (41, 1377))
    assert verify(other.traced, one.sketch).repeat


def test_the_manual_describes_every_rule():
    manual = (Path(__file__).parent.parent / "docs" / "accuracy.md").read_text("utf-8")
    names = [ffi.string(name).decode() for n in range(99) if (name := lib.fs_saving_rule(n))]
    assert re.findall(r"^\| `([a-z]+-[a-z]+)` \|", manual, re.MULTILINE) == names
