"""The servers and the generator are what other tests take them for."""

import importlib
import pkgutil
import re
from collections import defaultdict

import psycopg
import pytest

import firstseen
import firstseen_consumer
import texts


def test_the_role_has_no_special_rights(postgres_url):
    with psycopg.connect(postgres_url) as connection:
        rights = connection.execute(
            "SELECT rolsuper, rolcreatedb, rolcreaterole FROM pg_roles WHERE rolname = current_user"
        )
        assert rights.fetchone() == (False, False, False)


def test_a_crash_cuts_connections_and_keeps_commits(postgres, postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as before:
        before.execute("CREATE TABLE kept AS SELECT 7")
        postgres.crash()
        postgres.start()
        with pytest.raises(psycopg.OperationalError):
            before.execute("SELECT 1")
    with psycopg.connect(postgres_url) as after:
        assert after.execute("TABLE kept").fetchall() == [(7,)]


def test_pgbouncer_moves_a_client_between_server_connections(pgbouncer_url):
    backend = "SELECT pg_backend_pid()"
    with psycopg.connect(pgbouncer_url) as one, psycopg.connect(pgbouncer_url) as other:
        first = one.execute(backend).fetchone()
        other.execute(backend)
        other.commit()
        one.commit()
        assert one.execute(backend).fetchone() != first


def test_a_stream_is_seeded_and_plants_its_repeats():
    stream = list(texts.stream(2000, seed=1))
    assert stream == list(texts.stream(2000, seed=1))
    assert stream[0] != next(texts.stream(1, seed=2))
    stories = defaultdict(list)
    for document in stream:
        stories[document["story"]].append(document["body"])
    assert 1750 < len(stories) < 1850
    for original, *repeats in stories.values():
        for repeat in repeats:
            assert set(repeat.split()) - set(original.split()) <= {"--", *texts.FILLERS}


def test_no_pattern_repeats_a_plain_group_possessively():
    """Python before 3.11.5, Debian 12's among them, gets `(?:x)*+` wrong and `(?>x)*+` right."""

    def repeated(node):
        if isinstance(node, tuple) and node and node[0] is re._parser.POSSESSIVE_REPEAT:
            yield node[1][2]
        if isinstance(node, tuple | list | re._parser.SubPattern):
            for child in node:
                yield from repeated(child)

    bodies = [
        (value.pattern, [str(operation) for operation, _ in body])
        for package in (firstseen, firstseen_consumer)
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        if not module.name.endswith(("__main__", "libfirstseen"))
        for value in vars(importlib.import_module(module.name)).values()
        if isinstance(value, re.Pattern)
        for body in repeated(re._parser.parse(value.pattern, value.flags))
    ]
    simple = (["ATOMIC_GROUP"], ["IN"], ["ANY"], ["LITERAL"], ["NOT_LITERAL"])
    assert len(bodies) > 20
    assert [pattern for pattern, operations in bodies if operations not in simple] == []
