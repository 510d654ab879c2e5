"""The library as its docs describe it, on both databases."""

import logging
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

import firstseen
import texts
from firstseen.store import schema

FIELDS = ["title", "body"]


def novel(verdicts):
    return [verdict.novel for verdict in verdicts]


def test_a_drop_names_its_parent_rule_and_similarity(db):
    story = texts.document(1, words=200)
    near = texts.near_copy(story) | {"id": "near"}
    with firstseen.open(db, fields=FIELDS) as seen:
        assert seen.add([story]) == [firstseen.Verdict("1")]
    with firstseen.open(db) as seen:
        copy, edit = seen.add([story | {"id": "copy"}, near])
        assert copy == firstseen.Verdict("copy", False, "exact", "1", 1.0, 0)
        assert (edit.novel, edit.rule, edit.parent) == (False, "near", "1")
        assert 0.8 < edit.similarity <= 1
        simhashes = (firstseen.simhash(f"{d['title']}\n{d['body']}") for d in (story, near))
        assert edit.distance == firstseen.hamming(*simhashes)
        [told] = seen.explain("near")
        assert (told["parent"], told["similarity"]) == ("1", edit.similarity)
        assert told["digest"] == firstseen.digest({name: near[name] for name in FIELDS})
        assert seen.explain(1)[0]["copies"] == ["copy", "near"]
        stats = seen.stats()
        assert (stats["novel"], stats["dropped_by_rule"]) == (1, {"exact": 1, "near": 1})


def test_check_gives_the_verdicts_of_add_and_remembers_nothing(db):
    documents = list(texts.stream(300, seed=1, copies=0.2, near=0.2))
    with firstseen.open(db, fields=FIELDS) as seen:
        first = seen.check(documents[:150])
        assert seen.is_new
        assert seen.add(documents[:150]) == first
        rest = seen.check(documents[150:])
        assert seen.check(documents[150:]) == rest == seen.add(documents[150:])
        assert 20 < novel(rest).count(False) < 130


def test_plain_text_needs_no_fields_and_keyspaces_are_apart(db):
    with firstseen.open(db, "one") as one, firstseen.open(db, "two") as two:
        first, second = one.add(["Hello world", "Hello  world "])
        assert (second.novel, second.parent) == (False, first.id)
        assert novel(two.add(iter(["Hello world"]))) == [True]
        one.drop()
        assert novel(one.add(["Hello world"])) == [True]
        assert novel(two.add(["Hello world"])) == [False]


@pytest.mark.parametrize("distance", [0, 3, 12])
def test_the_simhash_preset_drops_exactly_what_is_within_the_distance(distance):
    stories = [
        texts.document(n % 40, words=150)["body"] + " and so on" * (n // 40) for n in range(200)
    ]
    stories += [story.replace(" the ", " a ", 2) for story in stories]
    kept, expected = [], []
    for simhash in firstseen.simhashes(stories):
        gaps = [firstseen.hamming(simhash, other) for other in kept]
        expected.append(min(gaps) if gaps and min(gaps) <= distance else None)
        kept += [simhash] * (expected[-1] is None)
    with firstseen.open(":memory:", preset="simhash", distance=distance) as seen:
        verdicts = seen.add(stories[:130]) + seen.add(stories[130:])
    assert [v.distance for v in verdicts] == expected


def test_empty_documents_pass_are_counted_warned_of_once_and_not_stored(db, caplog):
    empties = [
        {"body": ""},
        {"body": " \n"},
        {"body": None},
        {},
        {"body": [""]},
        {"body": float("nan")},
    ]
    with firstseen.open(db, fields="body") as seen, caplog.at_level(logging.WARNING):
        verdicts = seen.add(empties) + seen.add([*empties, {"body": "text"}])
        assert {(v.novel, v.rule, v.judged) for v in verdicts[:-1]} == {(True, "empty", False)}
        assert seen.unjudged == {"empty": 12}
        assert seen.stats()["novel"] == 1
    assert len(caplog.records) == 1


def test_what_cannot_be_read_passes_and_leaves_its_neighbours_alone():
    deep = []
    for _ in range(100_000):
        deep = [deep]
    huge = {"body": "x" * ((64 << 20) + 1)}
    with firstseen.open(":memory:", fields="body") as seen:
        verdicts = seen.add(
            [{"body": "a"}, {"body": deep}, huge, {"body": {1: 2, "a": 3}}, 7, {"body": "a"}]
        )
    assert [v.rule for v in verdicts] == [
        None,
        "too-deep",
        "too-large",
        "unreadable",
        "unreadable",
        "exact",
    ]


def test_paths_reach_into_objects_and_lists():
    def nested(text):
        return {"a": {"parts": [{"text": "same"}, {"text": text}]}}

    for path in ("a.parts.text", "a.parts.1.text", "a"):
        with firstseen.open(":memory:", fields=path, preset="exact") as seen:
            seen.check_fields([nested("x")])
            assert novel(seen.add([nested("x"), nested("y"), nested("x")])) == [True, True, False]


def test_awkward_ids_and_scopes_are_stored_and_stay_apart(db):
    names = [
        "a\0b",
        "a\0c",
        "\ud800",
        "\ud801",
        "x" * 9000 + "1",
        "x" * 9000 + "2",
        "'; --",
        "é%s?",
        7,
    ]
    documents = [{"id": name, "tenant": name, "body": "same"} for name in names]
    with firstseen.open(db, fields="body", scope_field="tenant") as seen:
        assert all(novel(seen.add(documents)))
        again = seen.add(documents)
        assert not any(novel(again))
        assert len({verdict.parent for verdict in again}) == len(names)
        assert [len(seen.explain(name)) for name in names] == [2] * len(names)
        assert [v.rule for v in seen.add([{"body": "same"}] * 2)] == ["no-scope"] * 2


@pytest.mark.parametrize(
    "url", ["https://ann:hunter2@a.example/", "https://a.example/?api_key=hunter2"]
)
def test_neither_text_nor_credentials_are_stored(tmp_path, url):
    with firstseen.open(tmp_path / "seen.db", fields="body", id_field="url") as seen:
        document = {"url": url, "body": "aardvark " * 30}
        assert seen.add([document] * 2)[1].parent.startswith("credentials~")
        assert len(seen.explain(url)) == 2
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert b"hunter2" not in stored
    assert b"aardvark" not in stored


@pytest.mark.parametrize(
    "other",
    [{"fields": ["body", "title"]}, {"fields": "body"}, {"preset": "exact"}, {"scope_field": "t"}],
)
def test_a_keyspace_refuses_another_recipe(db, other):
    early = firstseen.open(db, **{"fields": FIELDS} | other)
    with early, firstseen.open(db, fields=FIELDS) as seen:
        seen.add([texts.document(1)])
        with pytest.raises(firstseen.RecipeMismatch, match=next(iter(other))):
            firstseen.open(db, **other)
        with pytest.raises(firstseen.RecipeMismatch):
            early.add([texts.document(2) | {"t": "a"}])


@pytest.mark.parametrize(
    "change",
    ["UPDATE firstseen_keyspaces SET scheme = 99", "UPDATE firstseen_format SET version = 99"],
)
def test_what_a_later_release_wrote_is_refused(db, change):
    with firstseen.open(db) as seen:
        seen.add(["text"])
        seen.db.execute(change)
    with pytest.raises(firstseen.Error, match="upgrade firstseen"):
        firstseen.open(db)


def test_a_migration_is_applied_once_or_not_at_all(db, monkeypatch):
    with firstseen.open(db) as seen:
        seen.add(["text"])
    step = "ALTER TABLE firstseen_entries ADD COLUMN more {bytes}"
    released = schema.MIGRATIONS
    monkeypatch.setattr(schema, "MIGRATIONS", [*released, f"{step}; SELECT nonsense"])
    with pytest.raises(firstseen.StoreError):
        firstseen.open(db)
    monkeypatch.setattr(schema, "MIGRATIONS", [*released, step])
    for _ in range(2):
        with firstseen.open(db) as seen:
            assert novel(seen.add(["text"])) == [False]


def test_a_keyspace_serves_one_topic_unless_told_to_share(db):
    with firstseen.open(db) as seen:
        seen.serve("out")
        seen.add(["text"])
    with firstseen.open(db) as seen:
        seen.serve("out")
        with pytest.raises(firstseen.UsageError, match="serves the topic 'out'"):
            seen.serve("other")
        seen.serve("other", share=True)
        assert novel(seen.add(["text"])) == [False]


def test_corrupt_and_foreign_files_are_refused_untouched(tmp_path):
    notes, foreign, cut = (tmp_path / name for name in ("notes.txt", "app.db", "cut.db"))
    notes.write_text("not a database\n" * 50)
    connection = sqlite3.connect(foreign)
    connection.execute("CREATE TABLE orders (id)")
    connection.close()
    with firstseen.open(cut, fields=FIELDS) as seen:
        seen.add(texts.documents(500))
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    for path, cause in ((notes, "not an SQLite"), (foreign, "another program"), (cut, "damaged")):
        before = path.read_bytes()
        with pytest.raises(firstseen.StoreError, match=cause), firstseen.open(path) as seen:
            seen.add([texts.document(1)])
        assert path.read_bytes() == before
    with firstseen.open(foreign, adopt=True) as seen:
        assert novel(seen.add(["a", "a"])) == [True, False]


@pytest.mark.parametrize(
    "damage",
    ["blocks SET heads = substr(heads, 1, 50)", "entries SET digest = substr(digest, 1, 5)"],
)
def test_a_damaged_entry_stops_the_flow(db, damage):
    with firstseen.open(db) as seen:
        seen.add(["one", "two"])
        seen.db.execute(f"UPDATE firstseen_{damage}")
    with firstseen.open(db) as seen, pytest.raises(firstseen.StoreError, match="damaged"):
        seen.add(["one"])


@pytest.mark.parametrize(
    ("settings", "documents", "message"),
    [
        ({}, [{"title": "a", "item": {"body": "b"}}], "first record has: title, item.body"),
        ({}, "text", "list of documents"),
        ({"fields": "body"}, {"body": "a"}, "list of documents"),
        ({"fields": "body"}, ["text"], "plain text"),
        ({"preset": "fuzzy"}, [], "use one of text"),
        ({"window": "a week"}, [], "such as 7d"),
        ({"identity": "key"}, ["text"], "only Kafka records"),
        ({"fields": ["title", "bdy"]}, [{"title": "a", "body": "b"}], "has the field 'bdy'"),
        ({"fields": ["title", "text"]}, [{"title": "a", "body": "b"}] * 20, "field 'text'"),
        ({"window": 0}, [], "positive"),
        ({"distance": 65}, [], "0 to 64"),
        ({"fields": ["a", "a"]}, [], "once"),
    ],
)
def test_a_mistake_is_named(settings, documents, message):
    with pytest.raises(firstseen.UsageError, match=message):
        firstseen.open(":memory:", **settings).add(documents)


def test_a_mistyped_field_is_found_unless_optional():
    records = [{"title": None, "body": "b"}]
    mistake = pytest.raises(firstseen.UsageError, match=r"'titel'\. The first has: title, body")
    with firstseen.open(":memory:", fields=["titel", "body"]) as seen, mistake:
        seen.check_fields(records)
    with firstseen.open(
        ":memory:", fields=["note", "title", "body"], optional_fields="note"
    ) as seen:
        seen.check_fields(records)


def test_threads_that_share_a_keyspace_give_one_winner(db):
    documents = list(texts.documents(40))
    with firstseen.open(db, fields=FIELDS) as seen, ThreadPoolExecutor(4) as pool:
        runs = pool.map(lambda _: [seen.add([d])[0].novel for d in documents], range(4))
        assert [sum(winners) for winners in zip(*runs, strict=True)] == [1] * 40


def test_the_chooser_picks_the_parent_and_its_failure_stores_nothing(db):
    offered = []

    def choose(transaction, document, hits):
        transaction.execute("INSERT INTO firstseen_notes VALUES (1)")
        offered.append([hit.id for hit in hits])
        return {"b": lambda: None, "c": lambda: hits[-1]}[document["id"]]()

    a, b, c, d = (texts.document(1) | {"id": id} for id in "abcd")
    with firstseen.open(db, fields=FIELDS, choose=choose) as seen:
        seen.db.execute("CREATE TABLE firstseen_notes (n integer)")
        with pytest.raises(KeyError):
            seen.add([a, b, d])
        assert seen.stats()["novel"] == 0
        said = [(v.rule, v.parent) for v in seen.add([a, b]) + seen.add([c])]
        assert said == [(None, None), ("declined", None), ("exact", "b")]
        assert offered[2:] == [["a"], ["a", "b"]]
        assert seen.db.execute("SELECT count(*) FROM firstseen_notes") == [(2,)]


def test_a_chooser_that_commits_stores_nothing(db):
    def choose(transaction, document, hits):
        transaction.execute("COMMIT")

    with firstseen.open(db, choose=choose) as seen:
        with pytest.raises(firstseen.UsageError, match="ended its transaction"):
            seen.add(["one", "two", "two"])
        assert novel(seen.add(["one", "two"])) == [True, True]


def test_check_sees_each_change_since_the_last_check(db):
    with firstseen.open(db) as seen, firstseen.open(db) as other:

        def now():
            return novel(seen.check(["a", "b", "c"]))

        seen.add(["a"])
        assert now() == now() == [False, True, True]
        [stored] = other.add(["b"])
        assert now() == now() == [False, False, True]
        seen.add(["c"])
        assert now() == [False, False, False]
        other.forget(stored.id)
        assert now() == [False, True, False]
        other.drop()
        assert now() == [True, True, True]
