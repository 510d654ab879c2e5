"""The SQL functions give Python's values on a Python connection, in the shell and in Postgres."""

import random
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

import firstseen
import golden
import texts
from firstseen import fingerprint, pages
from firstseen.sql.functions import register_functions
from sql_extensions import create_extension, shell_rows

STORY = texts.document(1, words=200)
EDITED = texts.near_copy(STORY)["body"]


class CannotLoad:
    """A connection as Python builds without extension loading have it."""

    def __init__(self, connection):
        self.create_function = connection.create_function


class Engine:
    def __init__(self, name, rows):
        self.name, self.rows = name, rows

    def literal(self, value):
        if isinstance(value, str | bytes):
            digits = fingerprint.utf8(value).hex()
            if self.name == "postgres":
                return f"convert_from('\\x{digits}', 'UTF8')"
            return f"CAST(x'{digits}' AS TEXT)" if isinstance(value, str) else f"x'{digits}'"
        return "NULL" if value is None else str(value)

    def each(self, function, calls):
        values = (f"({function}({', '.join(map(self.literal, call))}))" for call in calls)
        return [value for (value,) in self.rows(f"VALUES {', '.join(values)};")]

    def call(self, function, *arguments):
        return self.each(function, [arguments])[0]


@pytest.fixture(scope="module")
def with_extension(postgres):
    name = postgres.create_database()
    create_extension(postgres, name)
    with psycopg.connect(postgres.url(name), autocommit=True) as connection:
        yield connection
    postgres.drop_database(name)


@pytest.fixture(params=["python", "shell", "postgres"])
def sql(request):
    if request.param == "shell":
        yield Engine("shell", shell_rows)
        return
    with closing(sqlite3.connect(":memory:")) as connection:
        register_functions(CannotLoad(connection))
        if request.param == "postgres":
            connection = request.getfixturevalue("with_extension")
        yield Engine(request.param, lambda query: connection.execute(query).fetchall())


@pytest.fixture
def refusal(sql, caplog):
    def message(function, *arguments):
        with pytest.raises((sqlite3.OperationalError, RuntimeError, psycopg.Error)) as error:
            sql.call(function, *arguments)
        return f"{error.value} {caplog.text}"

    return message


def vectors(sql):
    """Each golden vector that the engine can hold, with its text. Postgres holds only UTF-8."""
    pairs = [(vector.get("text", golden.data(vector)), vector) for vector in golden.VECTORS]
    return [pair for pair in pairs if sql.name != "postgres" or isinstance(pair[0], str)]


def test_simhash_gives_the_golden_values(sql):
    found = sql.each("simhash", [(text,) for text, _ in vectors(sql)])
    assert found == [vector["simhash"] for _, vector in vectors(sql)]
    assert min(found) < 0 < max(found)


@pytest.mark.parametrize("preset", ["text", "EXACT", "simhash", "pages"])
def test_simhash_takes_a_preset(sql, preset):
    key = "simhash_folded" if preset == "pages" else "simhash"
    found = sql.each("simhash", [(text, preset) for text, _ in vectors(sql)])
    assert found == [vector[key] for _, vector in vectors(sql)]


def test_content_digest_gives_the_golden_values(sql):
    found = sql.each("content_digest", [("text", text) for text, _ in vectors(sql)])
    assert found == [vector["digest"] for _, vector in vectors(sql)]
    assert (
        sql.call("content_digest", "title", " Hello\n world", "description", "Body")
        == "088929b3cb5058cc5ff41329bca4f3abc61f4ae2017889feb1aa12d8cb7a8341"
    )


def test_resemblance_gives_the_golden_values(sql):
    held = {id(vector): text for text, vector in vectors(sql)}
    pairs = zip(golden.VECTORS, golden.VECTORS[1:], strict=False)
    pairs = [(a, b) for a, b in pairs if id(a) in held and id(b) in held]
    found = sql.each("resemblance", [(held[id(b)], held[id(a)]) for a, b in pairs])
    assert found == [b["resemblance"] for _, b in pairs]


def test_hamming_counts_the_top_bit(sql):
    least, most = -(1 << 63), (1 << 63) - 1
    calls = [(-1, 0), (least, most), (least, 0), (most, most), (5, 6), (-1, -2)]
    assert sql.each("hamming", calls) == [64, 64, 1, 0, 2, 1]


def test_hamming_refuses_what_is_no_fingerprint(sql, refusal):
    for wrong in ["words", 1.5, 1 << 63]:
        assert "hamming" in refusal("hamming", wrong, 0)


def test_is_repeat_applies_the_rule_of_a_preset(sql):
    body, other = STORY["body"], texts.document(2)["body"]
    cases = {
        (EDITED, body): True,
        (other, body): False,
        ("Profit rose 5%", "PROFIT  rose 5%"): True,
        ("Profit rose 5%", "Profit rose 6%"): False,
        (" ", " "): False,
        (EDITED, body, "exact"): False,
        (f" {body}", body, "exact"): True,
        (body.upper(), body, "simhash"): True,
        (other, body, "simhash"): False,
        (f"Seen 12 times. {body}", f"Seen 13 times. {body}"): False,
        (f"Seen 12 times. {body}", f"Seen 13 times. {body}", "pages"): True,
        (EDITED, body, "text", "loose"): True,
        (other, body, "text", "strict"): False,
    }
    assert sql.each("is_repeat", cases) == list(cases.values())


def test_null_gives_null(sql):
    calls = {"simhash": ["a", "text"], "hamming": [1, 2], "resemblance": ["a", "b"]}
    calls |= {"content_digest": ["a", "b", "c", "d"], "is_repeat": ["a", "b", "text", "normal"]}
    for function, given in calls.items():
        holes = [[*given[:at], None, *given[at + 1 :]] for at in range(len(given))]
        assert sql.each(function, holes) == [None] * len(given)


def test_wrong_arguments_are_named(refusal):
    assert "unknown preset" in refusal("simhash", "a", "txt")
    assert "cannot parse URLs" in refusal("simhash", "a", "links")
    assert "cannot parse URLs" in refusal("is_repeat", "a", "b", "search")
    assert "unknown strictness" in refusal("is_repeat", "a", "b", "text", "very")
    assert "give pairs" in refusal("content_digest", "title")


@pytest.mark.parametrize(
    "capture",
    [
        "\ufeff <!DOCTYPE html><title>a</title>",
        "<span>a</span><TABLE\n><tr><td>b",
        "<x><h1>a</h1>",
        "\xa0HTTP/1.1 200 OK\r\nDate: today\r\n\r\nwords",
        "WARC/1.0\r\n\r\nwords",
        "Date: today\nContent-Type: text/plain\n\nwords",
    ],
)
def test_pages_refuses_what_only_python_can_extract(refusal, capture):
    assert pages.parts(capture) != ("", capture)
    assert "main text" in refusal("simhash", capture, "pages")
    assert "main text" in refusal("is_repeat", "a", f"A title\n{capture}", "pages")


def test_every_function_has_a_test(with_extension):
    connection = sqlite3.connect(":memory:")
    listing = "SELECT name FROM pragma_function_list"
    built_in = set(connection.execute(listing))
    register_functions(connection)
    in_python = set(connection.execute(listing)) - built_in
    connection.close()
    in_shell = set(shell_rows(f"{listing};")) - set(shell_rows(f"{listing};", load=False))
    query = "SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace"
    in_postgres = set(with_extension.execute(query))
    assert len(in_python) == 5
    assert in_python == in_shell <= in_postgres
    sources = "".join(path.read_text() for path in Path(__file__).parent.glob("test_sql_*.py"))
    assert [name for (name,) in in_postgres if not re.search(f"def test_{name}_", sources)] == []


@pytest.mark.parametrize("preset", ["text", "exact", "simhash", "pages"])
def test_is_repeat_and_the_fingerprints_agree_with_a_keyspace(preset):
    rng, documents = random.Random(4), []
    for scope in range(1, 150):
        words = texts.document(scope)["body"].split()
        documents.append({"scope": scope, "body": " ".join(words)})
        for _ in range(rng.randrange(4)):
            at = rng.randrange(len(words))
            words[at : at + rng.choice([0, 1, 9])] = rng.choice([[], ["also"], ["17"], ["not"]])
        documents.append({"scope": scope, "body": " ".join(words)})
    bodies = [document["body"] for document in documents]
    headline = ("body headline", "") if preset == "pages" else ()
    for strictness in ("loose", "normal", "strict"):
        recipe = {"preset": preset, "fields": "body", "scope_field": "scope"}
        with firstseen.open(":memory:", strictness=strictness, **recipe) as seen:
            dropped = [not verdict.novel for verdict in seen.add(documents)[1::2]]
            register_functions(seen.db.connection)
            sql = Engine("python", seen.db.execute)
            pairs = zip(bodies[1::2], bodies[::2], strict=True)
            assert sql.each("is_repeat", [(*pair, preset, strictness) for pair in pairs]) == dropped
            assert 20 < sum(dropped) < 140
            simhashes = sql.each("simhash", [(body, preset) for body in bodies])
            digests = sql.each("content_digest", [(*headline, "body", body) for body in bodies])
            stored = seen.db.execute("SELECT simhash, digest FROM firstseen_documents")
            assert sorted(stored) == sorted(zip(simhashes, digests, strict=True))
