"""The C loops over Python objects equal their plain Python meaning, and keep no references."""

import random
import struct
import sys
from collections import OrderedDict

import pytest

from firstseen import Verdict, _objects
from firstseen._core import ffi
from firstseen.fingerprint import text_table, utf8

TEXTS = ["", "plain", "café", "中文", "😀", "half \ud83d pair", "a\0b", b"", b"\xff bytes"]


def test_strings_takes_only_the_usual_batch():
    usual = [{"a": "one"}, {"a": None}, {}, {"a": "four"}]
    assert _objects.strings(usual, "a", 4) == ["one", "", "", "four"]
    for odd in ({"a": "longer"}, {"a": 1}, {"a": b"x"}, OrderedDict(a="x"), "a", None):
        assert _objects.strings([*usual, odd], "a", 4) is None


def test_texts_are_utf8_a_row_at_a_time():
    rng = random.Random(1)
    for width in range(1, 5):
        rows = [rng.choices(TEXTS, k=width) for _ in range(rng.randrange(1, 30))]
        columns = [list(column) for column in zip(*rows, strict=True)]
        table, _owners = text_table(columns)
        columns.clear()
        assert [ffi.unpack(t.bytes, t.size) for t in table] == [utf8(v) for r in rows for v in r]


def test_a_users_text_does_not_grow():
    text = "é" * 1000 + str(1)
    size = sys.getsizeof(text)
    text_table([[text]])
    assert sys.getsizeof(text) == size


def test_copies_are_ordinary_named_tuples():
    made, expected = _objects.copies(["a", "b"], Verdict("")), [Verdict("a"), Verdict("b")]
    assert made == expected
    assert [(type(v), hash(v)) for v in made] == [(Verdict, hash(v)) for v in expected]


def test_survey_finds_the_depth_and_the_floats():
    rng = random.Random(2)

    def tree(room):
        """A value, its depth and whether it holds a float."""
        if not room or rng.random() < 0.3:
            leaf = rng.choice(["text", 7, None, True, 0.5])
            return leaf, 0, leaf == 0.5
        parts = [tree(room - 1) for _ in range(rng.randrange(4))]
        values = [value for value, _, _ in parts]
        depth = 1 + max((depth for _, depth, _ in parts), default=0)
        return rng.choice([values, dict(enumerate(values))]), depth, any(f for *_, f in parts)

    for value, depth, floats in (tree(5) for _ in range(500)):
        assert _objects.survey(["first", value], depth) == (False, floats)
        assert not depth or _objects.survey([value, "last"], depth - 1)[0]


@pytest.mark.parametrize("kind", [bytes, bytearray])
def test_cut_gives_each_rows_piece(kind):
    rows = struct.pack("9q", 7, 0, 2, 7, 5, 5, 7, 1, 5)
    pieces = _objects.cut(b"hello", rows, 24, 8, kind)
    assert pieces == [b"he", b"", b"ello"]
    assert set(map(type, pieces)) == {kind}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda text: _objects.texts([[text, None]]), "not NoneType"),
        (lambda text: _objects.texts([[text], []]), "differ in length"),
        (lambda text: _objects.texts(([text],)), "is a list"),
        (lambda text: _objects.copies([text], ("plain",)), "named tuple"),
        (lambda text: _objects.cut(b"abc", struct.pack("2q", 1, 4), 16, 0, bytes), "the data"),
        (lambda text: _objects.cut(b"abc", bytes(16), 16, 8, bytes), "a row"),
    ],
)
def test_a_mistake_is_an_error(call, message):
    text = f"text {random.random()}"
    before = sys.getrefcount(text)
    with pytest.raises((TypeError, ValueError), match=message):
        call(text)
    assert sys.getrefcount(text) == before


def test_nothing_is_held_once_the_results_are_gone():
    text = f"text {random.random()}"
    before = sys.getrefcount(text)
    _objects.strings([{"a": text}], "a", 100)
    _objects.strings([{"a": text}, None], "a", 100)
    _objects.texts([[text]])
    _objects.copies([text], Verdict("", rule=text))
    assert sys.getrefcount(text) == before
