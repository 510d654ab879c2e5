"""Seeded streams against a plain model of the decision, under every way of batching them."""

import random

import pytest

import firstseen
import texts
from firstseen.delivery import Origins
from firstseen.documents import TOMBSTONE, TRUNCATE, Unjudged

WINDOW = 50


class Model:
    """The exact rule with scopes, a window, identity and tombstones, kept in lists."""

    def __init__(self, identity):
        self.identity, self.live, self.last = identity, [], {}

    def forget(self, unwanted):
        self.live = [entry for entry in self.live if not unwanted(entry)]

    def drops(self, key, document):
        if document is TRUNCATE:
            self.live = []
            return None
        if isinstance(document, Unjudged):
            if document is TOMBSTONE or self.identity:
                self.forget(lambda entry: entry["key"] == key)
                self.last |= {place: ("tombstone", None) for place in self.last if place[1] == key}
            return None
        place, text = (document["tenant"], key), document["text"]
        parents = [
            entry
            for entry in self.live
            if (entry["tenant"], entry["text"]) == (place[0], text)
            and abs(entry["at"] - document["at"]) < WINDOW
        ]
        passed, copy = self.last.get(place, (None, None))

        def recent(earlier):
            return earlier and document["at"] - earlier["at"] < WINDOW

        # Tombstones are stamped with the present, so they never leave the window here.
        has_history = passed == "tombstone" or passed in self.live or recent(passed)
        if self.identity and (has_history or (recent(copy) and copy["text"] != text)):
            parents = [entry for entry in parents if entry["key"] == key]
        if not parents:
            if self.identity:
                self.forget(lambda entry: (entry["tenant"], entry["key"]) == place)
            self.live.append(document | {"key": key})
        self.last[place] = (passed, document) if parents else (self.live[-1], None)
        return min(parents, key=lambda entry: entry["at"])["id"] if parents else None


def records(rng, count):
    for n in range(count):
        document = {
            "id": str(n),
            "text": f"text {rng.randrange(6)}",
            "tenant": rng.choice("ab"),
            "at": 1_600_000_000 + n // 2 + rng.randrange(10),
        }
        kinds = [document, TOMBSTONE, Unjudged("unreadable"), TRUNCATE]
        yield (
            b"key %d" % rng.randrange(n // 3 + 1) if n % 2 else b"key %d" % rng.randrange(5),
            rng.choices(kinds, [90, 6, 3, 0.5])[0],
        )


def add(run, stream, start, end):
    keys, documents = zip(*stream[start:end], strict=True)
    batch = run.prepare(
        documents, Origins(["in/0"] * len(keys), range(start, start + len(keys)), keys)
    )
    return batch, run.add(batch)


@pytest.mark.parametrize("identity", [None, "key"])
@pytest.mark.parametrize("seed", range(3))
def test_workers_that_crash_and_replay_agree_with_the_model(db, identity, seed):
    rng = random.Random(seed)
    stream = list(records(rng, 400))
    model = Model(identity)
    expected = [model.drops(*record) for record in stream]
    settings = {"fields": "text", "preset": "exact", "scope_field": "tenant", "time_field": "at"}

    def worker():
        return firstseen.open(db, window=WINDOW, identity=identity, **settings)

    parents, workers = [], [worker(), worker()]
    while (at := len(parents)) < len(stream):
        which = rng.randrange(2)
        with workers[which].run("group") as run:
            batch, verdicts = add(run, stream, at, at + rng.choice([1, 3, 10, 40]))
            if rng.random() < 0.75:
                run.delivered(batch)
                parents += [verdict.parent for verdict in verdicts]
        if rng.random() < 0.1:
            workers[which].close()
            workers[which] = worker()
    for seen in workers:
        seen.close()
    assert parents == expected
    assert 40 < sum(parent is not None for parent in parents) < 360


def crowd(rng, count):
    """Documents on one template, so that keys overflow and the cap on candidates is hit."""
    template = texts.document(0, words=200)["body"]
    for n in range(count):
        own = texts.document(rng.randrange(1, count // 2), words=rng.choice([12, 30]))["body"]
        yield {"id": f"crowd {n}", "title": "", "body": f"{own} {template}"}


@pytest.mark.parametrize("preset", ["text", "simhash"])
def test_verdicts_do_not_depend_on_batch_size_or_restarts(tmp_path, preset):
    rng = random.Random(4)
    documents = [*texts.stream(600, seed=2, copies=0.1, near=0.2), *crowd(rng, 600)]
    rng.shuffle(documents)
    settings = {"fields": ["title", "body"], "preset": preset, "distance": 8}
    with firstseen.open(":memory:", **settings) as seen:
        expected = seen.add(documents)
    assert len({verdict.rule for verdict in expected}) >= 3
    assert preset != "text" or any(verdict.rule == "crowded" for verdict in expected)

    winners = {verdict.id for verdict in expected if verdict.novel}
    assert all(verdict.parent in winners for verdict in expected if not verdict.novel)

    with firstseen.open(":memory:", **settings) as seen:
        assert [seen.add([document])[0] for document in documents] == expected
    verdicts = []
    while (at := len(verdicts)) < len(documents):
        with firstseen.open(tmp_path / "seen.db", **settings) as seen:
            verdicts += seen.add(documents[at : at + rng.randrange(1, 200)])
    assert verdicts == expected


def test_each_change_to_an_id_passes_and_old_versions_stop_being_parents(db):
    def version(id, text):
        return {"id": id, "text": text}

    steps = [
        (version("a", "one"), None),
        (version("a", "one"), "exact"),
        (version("a", "two"), "changed"),
        (version("a", "one"), "changed"),
        (version("b", "two"), None),
        (version("c", "one"), "exact"),
        (version("b", "one"), "changed"),
        (version("b", ""), "empty"),
        (version("b", "one"), "changed"),
    ]
    with firstseen.open(db, fields="text", identity="id") as seen:
        assert [v.rule for v in seen.add([d for d, _ in steps])] == [rule for _, rule in steps]


def test_forget_lets_a_later_copy_pass_and_names_the_earlier_ones(db):
    def copy(id, tenant="red"):
        return {"id": id, "text": "same", "tenant": tenant}

    settings = {"fields": "text", "scope_field": "tenant"}
    with firstseen.open(db, **settings) as seen, firstseen.open(db, **settings) as other:
        assert seen.forget("a", "red") == []
        other.add([copy("a"), copy("a"), copy("b"), copy("c"), copy("a", "blue")])
        with pytest.raises(firstseen.UsageError, match="scope"):
            seen.forget("a")
        assert seen.forget("a", "red") == ["b", "c"]
        assert seen.forget("a", "red") == []
        assert [told["scope"] for told in seen.explain("a") if told["forgotten"]] == ["red"]
        verdicts = other.add([copy("d"), copy("e"), copy("f", "blue")])
        assert [verdict.parent for verdict in verdicts] == [None, "d", "a"]


def test_a_busy_id_does_not_push_out_another_that_collides_with_it():
    busy = [{"id": "40890", "text": f"version {n}"} for n in range(20)]
    story = {"id": "21572", "text": "story"}
    with firstseen.open(":memory:", fields="text", identity="id") as seen:
        seen.add([story, *busy[:10]])
        seen.add(busy[10:])
        assert seen.add([story | {"text": "Story!"}])[0].rule == "changed"


def test_a_new_title_at_the_same_url_is_a_change_to_its_id():
    results = [{"id": 1, "url": "https://a.example/", "title": t} for t in ("Old", "New", "New")]
    with firstseen.open(":memory:", preset="search", identity="id") as seen:
        assert [verdict.rule for verdict in seen.add(results)] == [None, "changed", "url"]


def test_a_log_of_many_pages_is_loaded_whole(db, monkeypatch):
    for module in ("store.blocks", "deciding.index"):
        monkeypatch.setattr(f"firstseen.{module}.PAGE", 70)
    lines = [f"line {n}" for n in range(600)]
    with firstseen.open(db) as writer, firstseen.open(db) as follower:
        for end in (300, 600):
            writer.add(lines[end - 300 : end])
            assert [v.novel for v in follower.check(lines)] == [False] * end + [True] * (600 - end)
