"""Writes small keyspaces in the current format to tests/formats/VERSION, once, for both databases.

    python tests/freeze.py

test_formats_frozen.py holds every later release to opening them and matching against them.
"""

import gzip
import json
import subprocess
import tempfile
from pathlib import Path

import firstseen
import servers
import texts
from firstseen.delivery import Origins
from firstseen.documents import TOMBSTONE
from firstseen.store.schema import MIGRATIONS

FORMATS = Path(__file__).parent / "formats"
DEMO = Path(__file__).parent.parent / "demo/stories.jsonl"
CONTENT = {"fields": ["title", "body"]}
RECIPES = {
    "text": CONTENT | {"scope_field": "tenant"},
    "exact": CONTENT | {"preset": "exact"},
    "simhash": CONTENT | {"preset": "simhash"},
    "pages": {"preset": "pages", "fields": ["html"]},
    "links": {"preset": "links", "url_field": "url"},
    "search": {"preset": "search"},
    "vectors": CONTENT | {"preset": "exact", "vector_field": "vector", "vector_model": "axes"},
}


def dressed(story, number):
    return story | {
        "id": str(number),
        "tenant": "red",
        "url": f"https://news.example/{number}",
        "html": f"<html><article><h1>{story['title']}</h1><p>{story['body']}</p></article></html>",
        "vector": [float(axis == number % 64) for axis in range(64)],
    }


def read_as_a_group(seen, documents):
    """The verdicts on the documents, then on a tombstone for the first, as a consumer gets them."""
    keys = [document["id"].encode() for document in [*documents, documents[0]]]
    with seen.run("frozen") as run:
        origins = Origins(["news/0"] * len(keys), range(len(keys)), keys, [10**12] * len(keys))
        batch = run.prepare([*documents, TOMBSTONE], origins)
        verdicts = run.add(batch)
        run.delivered(batch)
    return [verdict._asdict() for verdict in verdicts]


def fill(db, stored, arriving):
    said = {}
    for name, recipe in RECIPES.items():
        with firstseen.open(db, name, **recipe) as seen:
            said[name] = {
                "stored": read_as_a_group(seen, stored),
                "arriving": [[v.rule, v.parent] for d in arriving for v in seen.check([d])],
            }
    return said


def main():
    folder = FORMATS / str(len(MIGRATIONS))
    folder.mkdir(parents=True)
    stories = [texts.document(number, words=150) for number in range(4)]
    stories += map(json.loads, DEMO.read_text().splitlines())
    stored = [dressed(story, number) for number, story in enumerate(stories)]
    edited = [
        dressed(texts.near_copy(d), n) | {"url": f"{d['url']}/amp"}
        for n, d in enumerate(stored[:4])
    ]
    arriving = [document | {"id": "later"} for document in stored + edited]

    def save(name, data):
        (folder / name).write_bytes(gzip.compress(data, mtime=0))

    with tempfile.TemporaryDirectory() as scratch:
        said = fill(Path(scratch, "seen.db"), stored, arriving)
        save("sqlite.db.gz", Path(scratch, "seen.db").read_bytes())
    with servers.Postgres() as postgres:
        url = postgres.url(postgres.create_database())
        assert fill(url, stored, arriving) == said
        dump = subprocess.check_output(
            [servers.program("pg_dump"), "--no-owner", "--no-acl", "--inserts", url]
        )
        # Lines that start with a backslash are for psql alone.
        save(
            "postgres.sql.gz", b"".join(line for line in dump.splitlines(True) if line[:1] != b"\\")
        )
    save(
        "verdicts.json.gz",
        json.dumps({"stored": stored, "arriving": arriving, "said": said}).encode(),
    )


if __name__ == "__main__":
    main()
