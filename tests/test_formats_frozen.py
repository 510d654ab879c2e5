"""Keyspaces that earlier releases wrote open whole, and still match."""

import gzip
import json
from pathlib import Path

import psycopg
import pytest

import firstseen
import freeze
from firstseen.store.schema import MIGRATIONS


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_frozen_keyspace_replays_and_matches(db, version):
    def frozen(name):
        return gzip.decompress((freeze.FORMATS / str(version) / name).read_bytes())

    if db.startswith("postgresql://"):
        with psycopg.connect(db) as connection:
            connection.execute(frozen("postgres.sql.gz"))
    else:
        Path(db).write_bytes(frozen("sqlite.db.gz"))

    then = json.loads(frozen("verdicts.json.gz"))
    rules = set()
    for name, said in then["said"].items():
        with firstseen.open(db, name) as seen:
            counts = seen.stats()
            assert counts["forgotten"] == 1
            assert counts["novel"] + counts["dropped"] == sum(v["judged"] for v in said["stored"])
            assert freeze.read_as_a_group(seen, then["stored"]) == said["stored"]
            assert seen.stats() == counts

            verdicts = [seen.check([document])[0] for document in then["arriving"]]
            assert [verdict.parent for verdict in verdicts] == [p for _, p in said["arriving"]]
            rules |= {verdict.rule for verdict in verdicts}
            assert [v.novel for v in seen.add(then["arriving"][:2])] == [True, False]
    assert rules >= {"exact", "near", "url", "title", "vector"}
