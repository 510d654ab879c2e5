import random
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, pairwise

import pytest

import golden
import reference
import texts
from comparing import prints_of
from firstseen import fingerprint as core
from firstseen._core import ffi, lib
from firstseen.fingerprint import digest, fingerprint, hamming, resemblance, simhash, simhashes
from jumble import jumbles

STORY = " ".join(texts.document(n)["body"] for n in range(3))


@pytest.mark.parametrize("source", [core, reference], ids=["core", "reference"])
def test_the_golden_vectors(source):
    for before, vector in pairwise([{"text": ""}, *golden.VECTORS]):
        text = golden.data(vector)
        assert source.simhash(text) == vector["simhash"], text
        assert source.simhash(text, fold_digits=True) == vector["simhash_folded"], text
        assert source.digest({"text": text}) == vector["digest"], text
        assert source.resemblance(golden.data(before), text) == vector["resemblance"], text


def test_random_texts_against_the_reference():
    for n, text in enumerate(jumbles(3000, seed=4)):
        assert simhash(text, fold_digits=n % 2) == reference.simhash(text, n % 2), text


def test_random_figures_against_the_reference():
    chance = random.Random(5)
    for _ in range(5000):
        text = "".join(chance.choices("a112+--..,$€% \u0301中", k=chance.randrange(2, 12)))
        assert simhash(text) == reference.simhash(text), text


def test_every_character_against_the_reference():
    # The great blocks of ideographs, syllables and private characters are sampled.
    points = [*range(0x3500), *range(0xA000, 0xAD00), *range(0xF900, 0x20000)]
    points += [*range(0x2F800, 0x2FB00), *range(0xE0000, 0xE0200), *range(0, 0x110000, 61)]
    chars = [char for char in map(chr, points) if reference.is_settled(char)]
    for at in range(0, len(chars), 50):
        text = " ".join(f"a{char}1" for char in chars[at : at + 50])
        assert simhash(text) == reference.simhash(text), ascii(text)
        assert digest({"t": text}) == reference.digest({"t": text}), ascii(text)


@pytest.mark.parametrize(
    "spellings",
    [
        [
            "Gale warning, north coast!",
            "GALE\r\n  WARNING — “north” coast",
            "ｇａｌｅ warning north coast",
        ],
        ["Straße ΟΔΟΣ ﬁn", "STRASSE οδος FIN", "stra\u00adsse οδοσ fin\ufeff"],
        ["İstanbul ılık", "İSTANBUL ILIK", "istanbul ılık", "I\u0307stanbul ılık"],
        ["Việt 한글 ガ", "Vie\u0302\u0323t \u1112\u1161\u11ab\u1100\u1173\u11af ｶﾞ"],
        ["down -1.5%", "down −1.5 %", "down –١٫٥٪", "down －１．５％", "down -१.५\n%"],
        ["costs $20.", "costs $ 20", "costs ($20)"],
        ["10mln covid-19", "10 mln covid 19"],
        ["港务局批准了计划。", "港务局\n批准了，计划"],
        ["การท่าเรืออนุมัติ", "การ\u200bท่าเรือ อนุมัติ"],
        ["❤", "❤\ufe0f"],
        ["", " \n", "\u3000\0"],
    ],
)
def test_spellings_of_one_text(spellings):
    assert len(set(simhashes(spellings))) == 1


def test_short_texts_that_differ_are_far_apart():
    different = [
        *["+1.5%", "-1.5%", "1.5%", "+15%", "1.5", ".5", "5", "$20", "€20", "$2.0", "-$20", "20"],
        *["20 €", "20 $", "3-1", "1-3", "10²", "102", "1½", "11/2", "abc", "def", "a b", "b a"],
        *["C", "C++", "C#", "🎉", "💀", "👍", "👍🏽", "?!", "...", "=", "≠", "resume", "résumé"],
        *[
            "कम",
            "काम",
            "किम",
            "ปา",
            "ป่า",
            "カ",
            "ガ",
            "犬咬人",
            "人咬犬",
            "\U000323b0",
            "\U000323b1",
        ],
        *[b"caf\xe9", b"caf\xe8", "\ud800", "\ud801", "\udce9", b"\xe9", "\ufffd"],
    ]
    for a, b in combinations(different, 2):
        assert hamming(simhash(a), simhash(b)) > 12, (a, b)


@pytest.mark.parametrize("filler", ["menu ", "home news sport weather ", "= ", "菜单"])
def test_repetition_does_not_drown_the_rest(filler):
    a, b = (texts.document(n)["body"] + " " + filler * 5000 for n in (1, 2))
    assert hamming(simhash(a), simhash(b)) > 16


def test_simhash_bits_are_balanced_and_independent():
    hashes = simhashes(f"order {n} has shipped to depot {n % 97}" for n in range(4000))
    assert len(set(hashes)) == len(hashes)
    words = simhashes(str(n) for n in range(4000))
    for bit in range(64):
        assert 1850 < sum(word >> bit & 1 for word in words) < 2150
    distances = [hamming(a, b) for a, b in pairwise(words)]
    assert statistics.mean(distances) == pytest.approx(32, abs=0.3)
    assert statistics.stdev(distances) == pytest.approx(4, abs=0.3)


def test_digits_fold_in_long_texts_only():
    long = [f"{STORY} Revision {n}, price {price}" for n, price in ((41, "$3"), (1042, "€4.50"))]
    assert len(set(simhashes(long, fold_digits=True))) == 1
    assert resemblance(*long) < 1
    numeric = ["price 10 stock 4", "price 12 stock 0", "7 " * 500, "8 " * 500]
    assert simhashes(numeric, fold_digits=True) == simhashes(numeric)


def test_digits_in_a_short_field_beside_a_long_one_do_not_fold():
    pages = [("Episode 1", 41), ("Episode 1", 42), ("Episode 2", 41)]
    values = [text.encode() for title, n in pages for text in (title, f"{STORY} Revision {n}")]
    prints = prints_of(lib.FS_TEXT, ["title", "body"], values, fold_digits=True)
    first, revised, second = (described(prints, at)[2:] for at in range(3))
    assert first == revised != second


def test_resemblance():
    assert resemblance("one two three four", "One two three five") == 1 / 3
    assert resemblance(STORY, STORY.upper()) == 1
    assert resemblance("", "") == resemblance("a", " ") == resemblance("a", "b") == 0


def test_hamming_takes_signed_and_unsigned():
    assert hamming(-1, 0) == 64
    assert hamming(-1, 2**64 - 1) == 0
    assert hamming(0b1011, 0b0110) == 3


def test_what_is_not_text_is_refused():
    with pytest.raises(TypeError, match="not NoneType"):
        simhash(None)
    with pytest.raises(TypeError, match="call simhash"):
        simhashes("one text")
    with pytest.raises(ValueError, match="do not make documents"):
        fingerprint(lib.FS_TEXT, ("a", "b"), [[b"one"]])


def test_batches_and_threads_change_nothing():
    batch = list(jumbles(700, seed=6))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(simhashes, [batch] * 8)) == [list(map(simhash, batch))] * 8


def described(prints, at):
    one = prints.prints[at]
    sketch = ffi.buffer(prints.sketches + one.sketch_at, one.sketch_size + one.trace_size)[:]
    keys = list(one.keys[0 : one.key_count])
    return one.empty, bytes(one.digest), one.simhash, list(one.outline), keys, sketch


@pytest.mark.parametrize("method", ["FS_EXACT", "FS_SIMHASH", "FS_TEXT", "FS_TITLE"])
def test_a_documents_fingerprint_is_its_own_and_that_of_its_fields(method):
    method, names, values = getattr(lib, method), ["a", "b", "c"], list(jumbles(900, seed=7))
    values += [b"", b" \n", "\u3000".encode()]
    prints = prints_of(method, names, values)
    assert prints.count == 301
    assert prints.prints[300].empty
    for at in range(prints.count):
        own = values[3 * at : 3 * at + 3]
        assert described(prints, at) == described(prints_of(method, names, own), 0)
        if not (one := prints.prints[at]).empty:
            fields = {"a": own[0]} if method == lib.FS_TITLE else dict(zip(names, own, strict=True))
            assert bytes(one.digest).hex() == digest(fields)
            assert hamming(one.simhash, simhash(b"\n".join(own))) == 0


@pytest.mark.parametrize(
    "piece",
    ["a", "1", "1.", "$ ", " ", "!", "中", "ﷺ", "\u0301\u0323", "e\u0301", "\u1161", "\udc80"],
)
def test_a_megabyte_of_one_thing(piece):
    """Anything quadratic would not finish."""
    data = piece.encode("utf-8", "surrogateescape")
    prints = prints_of(
        lib.FS_TEXT, ["t"], [data * (2**20 // len(data)) + end for end in (b"7", b"8")]
    )
    assert prints.prints[0].simhash != prints.prints[1].simhash
    assert bytes(prints.prints[0].digest) != bytes(prints.prints[1].digest)


def test_a_huge_value():
    story = (STORY + " ").encode()
    prints = prints_of(lib.FS_TEXT, ["t"], [story * (100_000_000 // len(story)), story * 2])
    assert prints.prints[0].simhash == prints.prints[1].simhash


OUT_OF_MEMORY = """
import resource, pytest
from firstseen.fingerprint import digest, fingerprint, lib, resemblance, simhash, simhashes

text, before = b"a " * 20_000_000, simhash("a small text")
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 20_000_000, resource.RLIM_INFINITY))
for call in (
    lambda: simhash(text),
    lambda: simhashes([text]),
    lambda: resemblance(b"a", text),
    lambda: digest({"t": text}),
    lambda: fingerprint(lib.FS_TEXT, ("t",), [[text]]),
):
    with pytest.raises(MemoryError, match="pass less of it"):
        call()
assert simhash("a small text") == before and simhash("") == 0
"""


def test_a_process_that_runs_out_of_memory_gets_an_error_and_goes_on():
    assert subprocess.run([sys.executable, "-c", OUT_OF_MEMORY]).returncode == 0
