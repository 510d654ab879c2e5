import base64
import json

import pytest

from firstseen.documents import TOMBSTONE, TRUNCATE, UNREADABLE, Unjudged
from firstseen.errors import UsageError
from firstseen_consumer.debezium import NOT_A_CHANGE, PLACEHOLDER, UNAVAILABLE, rows

ROW = {"id": 7, "title": "Quay reopens", "body": "Ferries run again."}
FIELDS = ["title", "body"]
RAW = PLACEHOLDER.encode()


def event(op, after=None):
    return {"before": None, "after": after, "source": {"table": "stories"}, "op": op}


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (event("c", ROW), ROW),
        (event("u", ROW), ROW),
        (event("r", ROW), ROW),
        (event("u", json.dumps(ROW)), ROW),
        (event("u"), UNAVAILABLE),
        (event("d"), TOMBSTONE),
        (event("t"), TRUNCATE),
        (event("m"), NOT_A_CHANGE),
        ({"ts_ms": 1}, NOT_A_CHANGE),
        (ROW, NOT_A_CHANGE),
        ("text", NOT_A_CHANGE),
    ],
)
def test_envelopes(value, expected, wrapped):
    value = {"schema": {"type": "struct"}, "payload": value} if wrapped else value
    assert rows([value], FIELDS) == [expected]


def test_what_was_not_decoded_goes_through():
    wrapped_null = {"schema": None, "payload": None}
    assert rows([UNREADABLE, TOMBSTONE, wrapped_null], FIELDS) == [UNREADABLE, TOMBSTONE, TOMBSTONE]


@pytest.mark.parametrize(
    "value",
    [
        PLACEHOLDER,
        [PLACEHOLDER],
        {PLACEHOLDER: PLACEHOLDER},
        json.dumps({PLACEHOLDER: PLACEHOLDER}),
        base64.b64encode(RAW).decode(),
        RAW.hex(),
        list(RAW),
        ["b68a35a7-17ad-35b3-af2a-ae46edb4545a"],
    ],
)
@pytest.mark.parametrize("path", ["body", "body.text"])
def test_the_placeholder_is_never_content(value, path):
    row = {**ROW, "body": value}
    assert rows([event("u", row)], ["title", path]) == [Unjudged("unavailable-value", row)]


def test_a_placeholder_in_a_column_that_is_not_read_is_harmless():
    row = {**ROW, "scan": PLACEHOLDER}
    assert rows([event("u", row)], FIELDS) == [row]


@pytest.mark.parametrize("setting", ["<gone>", f"hex:{b'<gone>'.hex()}"])
def test_the_connector_may_have_its_own_placeholder(setting):
    elided, whole = rows([event("u", {**ROW, "body": "<gone>"}), event("u", ROW)], FIELDS, setting)
    assert (elided.reason, whole) == ("unavailable-value", ROW)


@pytest.mark.parametrize("setting", ["", "hex:zz"])
def test_a_bad_placeholder_is_refused(setting):
    with pytest.raises(UsageError, match="placeholder"):
        rows([], FIELDS, setting)
