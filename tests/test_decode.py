import math

import pytest

from firstseen import digest
from firstseen.documents import UNREADABLE
from firstseen_consumer.decode import MAX_DEPTH, MAX_RECORD_BYTES, TOO_DEEP, TOO_LARGE, decoder

decode = decoder("json")
GOOD = b'{"a": "b"}'


def between_neighbours(value):
    before, document, after = decode([GOOD, value, GOOD])
    assert before == after == {"a": "b"}
    assert decode([value]) == [document]
    return document


@pytest.mark.parametrize(
    "value",
    [b"", b"{", b"null", b"7", b"[1]", b'{"a": "\xff"}', b"{} {}", b"1e99999999999999999999"],
)
def test_what_is_no_document_is_unreadable(value):
    assert between_neighbours(value) == UNREADABLE


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("18446744073709551616", "18446744073709551617"),
        ("-9223372036854775809", "-9223372036854775810"),
        ("0.10000000000000000001", "0.10000000000000000002"),
        ("1234567890.1234567", "1234567890.12345671"),
        ("1e-400", "2E-400"),
        ("1e400", "2e400"),
        ('"\\ud800"', '"\\ud801"'),
    ],
)
@pytest.mark.parametrize("shape", ['{"a": %s}', '{"a": [{"b": %s}]}'])
def test_different_values_stay_different(one, other, shape):
    first, second = (between_neighbours((shape % value).encode()) for value in (one, other))
    assert digest(first) != digest(second)


def test_a_value_does_not_depend_on_the_rest_of_its_record():
    plain, beside_a_big_one = decode([b'{"a": 1.50}', b'{"a": 1.50, "b": 1%s}' % (b"0" * 30)])
    assert repr(plain["a"]) == repr(beside_a_big_one["a"]) == "1.5"


def test_what_python_and_windows_write_is_read():
    marked, not_a_number = decode([b"\xef\xbb\xbf" + GOOD, b'{"a": NaN}'])
    assert marked == {"a": "b"}
    assert math.isnan(not_a_number["a"])


def nested(depth):
    return b'{"a":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


def test_the_nesting_limit():
    assert digest(between_neighbours(nested(MAX_DEPTH)))
    for depth in (MAX_DEPTH + 1, 1020, 100_000):
        assert between_neighbours(nested(depth)) == TOO_DEEP


def test_the_size_limit():
    assert between_neighbours(GOOD.ljust(MAX_RECORD_BYTES)) == {"a": "b"}
    assert between_neighbours(GOOD.ljust(MAX_RECORD_BYTES + 1)) == TOO_LARGE


def test_text():
    values = ["é".encode(), b"\xff", bytes(MAX_RECORD_BYTES + 1)]
    assert decoder("text")(values) == ["é", UNREADABLE, TOO_LARGE]
