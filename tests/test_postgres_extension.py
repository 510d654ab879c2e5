"""What is particular to Postgres: parallel plans, dump and restore, encodings."""

import subprocess

import psycopg
import pytest

from firstseen.fingerprint import digest, simhash
from servers import ROLE, program
from sql_extensions import create_extension, offer_extension

TABLE = """
CREATE TABLE docs (body text, hash bigint GENERATED ALWAYS AS (simhash(body)) STORED);
CREATE UNIQUE INDEX ON docs (content_digest('body', body));
INSERT INTO docs SELECT 'story number ' || n FROM generate_series(1, 5000) AS n;
SELECT firstseen_index('docs', 'hash');
"""


@pytest.fixture
def connection(postgres, postgres_database, postgres_url):
    create_extension(postgres, postgres_database)
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        yield connection


def test_parallel_workers_run_the_functions(connection):
    connection.execute(TABLE)
    for setting in ("parallel_setup_cost", "min_parallel_table_scan_size"):
        connection.execute(f"SET {setting} = 0")
    connection.execute("SET parallel_leader_participation = off")
    query = """SELECT count(*) FROM docs WHERE hamming_within(simhash(body), hash, 0)
        AND resemblance(body, body) = 1 AND is_repeat(body, body)
        AND content_digest('a', body) > ''"""
    assert "Workers Launched: 2" in str(connection.execute(f"EXPLAIN ANALYZE {query}").fetchall())
    assert connection.execute(query).fetchall() == [(5000,)]


def test_a_dump_restores_with_its_columns_and_indexes(postgres, postgres_database, connection):
    connection.execute(TABLE)
    copy = postgres.create_database()
    offer_extension(postgres, copy)
    dump = subprocess.check_output(
        [program("pg_dump"), "-Fc", postgres.admin_url(postgres_database)]
    )
    restore = [program("pg_restore"), "--exit-on-error", "-d", postgres.admin_url(copy)]
    subprocess.run(restore, input=dump, check=True)
    with psycopg.connect(postgres.url(copy)) as restored:
        restored.execute("ANALYZE docs; INSERT INTO docs VALUES ('a b')")
        query = "SELECT body, hash FROM docs WHERE hamming_within(hash, simhash('A B'), 3)"
        assert restored.execute(query).fetchall() == [("a b", simhash("a b"))]
        assert "Seq Scan" not in str(restored.execute(f"EXPLAIN {query}").fetchall())
    postgres.drop_database(copy)


def test_the_extension_works_from_a_schema_off_the_search_path(postgres, postgres_database):
    create_extension(postgres, postgres_database)
    with psycopg.connect(postgres.admin_url(postgres_database)) as connection:
        connection.execute("CREATE SCHEMA s; ALTER EXTENSION firstseen SET SCHEMA s")
        connection.execute("CREATE TABLE t AS SELECT s.simhash('a b') AS hash")
        connection.execute("SELECT s.firstseen_index('t', 'hash')")
        query = "SELECT count(*) FROM t WHERE s.hamming_within(hash, hash # 7, 3)"
        assert connection.execute(query).fetchall() == [(1,)]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("LATIN1", "Größe à côté"), ("EUC_JP", "東京の天気は晴れ"), ("SQL_ASCII", "Größe 東京")],
)
def test_the_servers_encoding_changes_no_value(postgres, encoding, text):
    name = f"in_{encoding.lower()}"
    postgres.admin(f"CREATE DATABASE {name} OWNER {ROLE} ENCODING {encoding} TEMPLATE template0")
    create_extension(postgres, name)
    with psycopg.connect(postgres.url(name), client_encoding="UTF8") as connection:
        query = "SELECT simhash(%(t)s), content_digest(%(t)s, %(t)s), simhash('')"
        row = connection.execute(query, {"t": text}).fetchone()
        assert row == (simhash(text), digest({text: text}), 0)
        if encoding == "SQL_ASCII":
            row = connection.execute(r"SELECT simhash(E'a\xff\xc0')").fetchone()
            assert row == (simhash(b"a\xff\xc0"),)
    postgres.drop_database(name)


def test_a_stored_value_of_100_megabytes_gets_an_answer(connection):
    connection.execute("CREATE TABLE t AS SELECT repeat('some words and more ', 5000000) AS big")
    row = connection.execute("SELECT simhash(big) FROM t").fetchone()
    assert row == (simhash("some words and more " * 2),)
