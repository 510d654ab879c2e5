import bz2
import hashlib
from array import array
from datetime import date
from decimal import Decimal
from types import MappingProxyType

import pytest

import reference
from comparing import prints_of
from firstseen._core import ffi, lib
from firstseen.errors import UsageError
from firstseen.fingerprint import as_text, digest, simhashes, utf8
from jumble import jumbles


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def test_the_documented_digest():
    assert digest({"title": "Hello world", "description": "Body"}) == (
        "088929b3cb5058cc5ff41329bca4f3abc61f4ae2017889feb1aa12d8cb7a8341"
    )


def test_every_length_of_padding():
    assert digest({}) == sha256(b"")
    for size in range(200):
        assert digest({"": "x" * size}) == sha256(b"\0" + b"x" * size)


def test_white_space_collapses_and_nothing_else_does():
    assert digest({"t": "\u3000 a\0\r\n\u00a0b\t"}) == digest({"t": "a b"})
    assert digest({"t": "e\u0301\u2000 b"}) == digest({"t": "é b"})
    others = ["a b", "ab", "A b", "a b.", "a\u200bb", "a\x1fb", "ａ b", b"a \xfe", b"a \xff"]
    assert len({digest({"t": text}) for text in others}) == len(others)


def test_names_order_and_boundaries_count():
    documents = [
        {"a": "xy", "b": "z"},
        {"a": "x", "b": "yz"},
        {"b": "z", "a": "xy"},
        {"a": "xy", "c": "z"},
        {"a": "xy\0b\0z"},
    ]
    assert len(set(map(digest, documents))) == len(documents)
    with pytest.raises(UsageError, match="NUL"):
        digest({"a\0xy\0b": "z"})


def test_random_fields_against_the_reference():
    texts = jumbles(4000, seed=3)
    for fields in ({"title": title, "né": next(texts)} for title in texts):
        assert digest(fields) == reference.digest(fields), fields


def test_unicodes_own_normalization_cases():
    lines = bz2.decompress((reference.UCD / "NormalizationTest.txt.bz2").read_bytes()).decode()
    rows = [line.split(";")[:5] for line in lines.splitlines() if line[0] not in "#@"]
    cases = [["".join(chr(int(p, 16)) for p in cell.split()) for cell in row] for row in rows]
    cases = [case for case in cases if reference.LATER.isdisjoint("".join(case))]
    assert len(cases) > 19_000
    for source, nfc, nfd, nfkc, nfkd in cases:
        for normal, forms in ((nfc, {source, nfc, nfd}), (nfkc, {nfkc, nfkd})):
            expected = sha256(b"\0" + " ".join(normal.split()).encode())
            assert {digest({"": form}) for form in forms} == {expected}, ascii(source)
        assert len(set(simhashes([source, nfc, nfd]))) == 1, ascii(source)


@pytest.mark.parametrize("around", ["a{} b", "a\u0315{}  b", "a{}\u0316 b", "\u1100{}"])
def test_a_fingerprint_takes_no_text_for_canonical_that_is_not(around):
    # The two marks never compose, so only their order can make a text need normalising.
    values = [utf8(around.format(chr(point))) for point in [*range(0x20000), 0x2F800]]
    prints = prints_of(lib.FS_EXACT, ["t"], values)
    for at, value in enumerate(values):
        assert ffi.buffer(prints.prints[at].digest)[:].hex() == digest({"t": value}), value


def test_a_run_of_marks_as_long_as_the_text():
    """Sorting these by insertion would take hours."""
    size = 500_000
    ordered = "q" + "\u0323" * size + "\u0301" * size
    assert digest({"": "q" + "\u0301\u0323" * size}) == sha256(b"\0" + ordered.encode())
    assert len(set(simhashes([ordered, "q" + "\u0301\u0323" * size]))) == 1


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (None, ""),
        (" as is ", " as is "),
        (0, "0"),
        (False, "false"),
        (10**30, "1" + "0" * 30),
        (float("nan"), "NaN"),
        (Decimal("0.10000000000000000001"), "0.10000000000000000001"),
        (date(2026, 3, 4), "2026-03-04"),
        ("café".encode(), "café"),
        ({"m": ["é", None], "k": {"b": 1.5, "a": b"x"}}, '{"k":{"a":"x","b":1.5},"m":["é",null]}'),
        (MappingProxyType({"b": 1, "a": 2}), '{"a":2,"b":1}'),
        ({3, 1, 2}, '["1","2","3"]'),
        (array("i", [1, 2]), "[1,2]"),
    ],
)
def test_values_become_text(value, text):
    assert as_text(value) == text
    assert digest({"f": value}) == digest({"f": text})


def test_an_object_known_only_by_its_address_is_refused():
    with pytest.raises(UsageError, match="turn the field into text"):
        as_text({"nested": object()})
