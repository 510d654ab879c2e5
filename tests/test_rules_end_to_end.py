"""The links, search and vector rules and the chooser, through each way of running a recipe."""

import doctest
import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import firstseen
from firstseen.store.database import connect

TITLE = "Harbour board approves plan to rebuild the eastern breakwater"
FIELDS = {"id": "INTEGER PRIMARY KEY", "url": "TEXT", "title": "TEXT", "vector": "TEXT"}
DOCUMENTS = [
    dict(zip(FIELDS, values, strict=True))
    for values in [
        (1, "https://www.news.example/a?utm_id=1", TITLE, "[1, 0, 0]"),
        (2, "http://news.example/a/", "Wall to be rebuilt", "[1, 0.1, 0]"),
        (3, "https://news.example/b", f"{TITLE} | Gazette", "[0, 1, 0]"),
        (4, "https://other.example/a", TITLE, "[0, 0, 1]"),
        (5, "https://ana:hunter2@news.example/a", "Locked", None),
        (6, "https://ana:hunter2@news.example/a", "Locked out", None),
    ]
]
VECTORS = {"preset": "exact", "fields": "title", "vector_field": "vector", "vector_model": "m"}


def other_sites_only(transaction, document, hits):
    assert transaction.execute("SELECT 1").fetchone() == (1,)
    return None if "news.example" in document["url"] else hits[0]


def failing(transaction, document, hits):
    raise RuntimeError("no choice")


def dropped_by_library(db, settings):
    with firstseen.open(db, adopt=True, **settings) as seen:
        return {int(verdict.id) for verdict in seen.add(DOCUMENTS) if not verdict.novel}


def run(arguments, db, settings, stdin=None):
    for name, value in settings.items():
        value = f"{Path(__file__).stem}:{value.__name__}" if callable(value) else value
        flag = "--field" if name == "fields" else f"--{name.replace('_', '-')}"
        arguments = [*arguments, flag, *([] if value is True else [value])]
    command = [sys.executable, "-m", "firstseen_consumer", *arguments, "--db", db]
    done = subprocess.run(
        command, input=stdin, capture_output=True, text=True, cwd=Path(__file__).parent
    )
    assert "hunter2" not in done.stderr
    if done.returncode:
        assert '"title"' not in done.stdout
        raise RuntimeError(done.stderr)
    return done.stdout


def dropped_by_filter(db, settings):
    lines = "".join(json.dumps(document) + "\n" for document in DOCUMENTS)
    kept = {json.loads(line)["id"] for line in run(["filter"], db, settings, lines).splitlines()}
    return {document["id"] for document in DOCUMENTS} - kept


def dropped_by_backfill(db, settings):
    with closing(connect(db)) as database:
        if not database.has_table("hits"):
            database.execute(f"CREATE TABLE hits ({', '.join(map(' '.join, FIELDS.items()))})")
            rows = [list(document.values()) for document in DOCUMENTS]
            database.execute_many("INSERT INTO hits VALUES (?, ?, ?, ?)", rows)
        run(["backfill", "--table", "hits"], db, settings)
        rows = database.execute("SELECT id FROM hits EXCEPT SELECT id FROM hits_kept")
    return {id for (id,) in rows}


RUNNERS = [dropped_by_library, dropped_by_filter, dropped_by_backfill]


@pytest.mark.parametrize("runner", RUNNERS)
@pytest.mark.parametrize(
    ("settings", "dropped"),
    [
        pytest.param({"preset": "links", "url_field": "url"}, {2}, id="links"),
        pytest.param({"preset": "search"}, {2, 3}, id="search"),
        pytest.param({**VECTORS, "vector_drop": True}, {2, 4}, id="vectors"),
    ],
)
def test_each_rule(db, runner, settings, dropped):
    assert runner(db, settings) == dropped


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_failing_chooser_stores_nothing_and_a_working_one_decides(db, runner):
    settings = {**VECTORS, "vector_drop": True}
    with pytest.raises(RuntimeError, match="no choice"):
        runner(db, {**settings, "choose": failing})
    assert runner(db, {**settings, "choose": other_sites_only}) == {4}


def test_verdicts_name_rule_and_parent_after_a_restart(db):
    with firstseen.open(db, preset="search") as seen:
        seen.add(DOCUMENTS[:1])
    with firstseen.open(db, threshold=0.95) as seen:
        assert seen.check(DOCUMENTS[2:3])[0].novel
    with firstseen.open(db) as seen:
        assert [(v.novel, v.rule, v.parent, v.similarity) for v in seen.add(DOCUMENTS[1:5])] == [
            (False, "url", "1", 1),
            (False, "title", "1", 0.9),
            (True, None, None, None),
            (True, "credentials", None, None),
        ]


def test_a_known_url_does_not_hide_changed_content():
    with firstseen.open(":memory:", fields="title", url_field="url") as seen:
        assert [verdict.novel for verdict in seen.add(DOCUMENTS[:2] * 2)] == [1, 1, 0, 0]


@pytest.mark.parametrize("recipe", [{"preset": "links"}, {"preset": "search"}, {"fields": "title"}])
def test_credentials_are_not_stored_even_when_the_url_is_the_id(tmp_path, caplog, recipe):
    with firstseen.open(tmp_path / "seen.db", url_field="url", id_field="url", **recipe) as seen:
        seen.add(DOCUMENTS * 2)
    assert b"hunter2" not in b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert "hunter2" not in caplog.text


def test_vectors_annotate_within_scope_and_window_and_survive_a_restart(db):
    def document(id, tenant, day, y):
        time = f"2026-03-{day:02}T00:00:00Z"
        return {"id": id, "title": id, "tenant": tenant, "time": time, "vector": [1, y]}

    settings = {**VECTORS, "scope_field": "tenant", "time_field": "time", "window": "7d"}
    with firstseen.open(db, **settings) as seen:
        seen.add([document("a", "x", 1, 0)])
    with firstseen.open(db, **settings) as seen:
        later = [document("b", "x", 2, 0.1), document("c", "y", 2, 0), document("d", "x", 20, 0)]
        verdicts = seen.add(later)
        assert [(v.novel, v.rule, v.parent) for v in verdicts] == [
            (True, "vector", "a"),
            (True, None, None),
            (True, None, None),
        ]
        assert verdicts[0].distance == pytest.approx(1 - 1.01**-0.5, abs=1e-6)


def test_a_bad_vector_or_another_model_is_an_error_that_stores_nothing(db):
    with firstseen.open(db, **VECTORS) as seen:
        seen.add(DOCUMENTS[:1])
        for vector, cause in (([1, 0], "dimension 2"), ([1, 0, float("nan")], "NaN")):
            with pytest.raises(firstseen.UsageError, match=cause):
                seen.add([DOCUMENTS[2], {"title": "Odd", "vector": vector}])
        assert seen.add([DOCUMENTS[2]])[0].novel
    with pytest.raises(firstseen.RecipeMismatch, match="vector_model"):
        firstseen.open(db, **VECTORS | {"vector_model": "other"})


def test_the_chooser_gets_earlier_hits_and_picks_the_parent(db):
    asked = []

    def last(transaction, document, hits):
        asked.append((document["id"], [hit.id for hit in hits]))
        return hits[-1]

    documents = [
        {"id": id, "title": id, "vector": [1, y]}
        for id, y in zip("abc", (0, 0.3, 0.1), strict=True)
    ]
    with firstseen.open(db, **VECTORS, vector_drop=True, choose=last) as seen:
        seen.add(documents[:1])
        assert [verdict.parent for verdict in seen.add(documents[1:])] == [None, "b"]
    assert asked == [("c", ["a", "b"])]


@pytest.mark.parametrize("page", ["links.md", "once.md"])
def test_the_examples_in_the_docs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = Path(__file__).parent.parent / "docs" / page
    failed, tried = doctest.testfile(str(path), module_relative=False, encoding="utf-8")
    assert tried
    assert not failed
