"""In SQLite and Postgres: indexed search against a scan, simhash() against the C core, and
backfill against filter."""

import json
import random
import shutil
import statistics
import subprocess
import sys
import time
from array import array
from contextlib import closing
from itertools import islice
from pathlib import Path

import apsw
import psycopg

import harness
from firstseen._core import ffi, lib
from firstseen.fingerprint import text_table
from firstseen.sql.functions import register_functions, sqlite_extension_path
from firstseen.sql.search import index_table
from firstseen.store.database import connect
from servers import ROLE, Postgres
from sql_extensions import create_extension

RADIUS = 3
QUERIES = 2000
SCANS = 5
TEXT_BYTES = 50_000_000
COMMAND = [sys.executable, "-m", "firstseen_consumer"]


def with_extension(path):
    connection = apsw.Connection(str(path))
    connection.enable_load_extension(True)
    connection.load_extension(sqlite_extension_path())
    return connection


def load(db, table, columns, rows):
    """Makes a table afresh from an iterator of rows."""
    with closing(connect(db)) as database:
        with database.transaction():
            database.execute(f"DROP TABLE IF EXISTS {table} {'' if database.path else 'CASCADE'}")
            database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
            while some := list(islice(rows, 20_000)):
                database.insert(table, [column.split()[0] for column in columns], some)
        if database.dialect == "postgres":
            database.execute(f"VACUUM ANALYZE {table}")


def flipped(fingerprint, rng, count):
    value = fingerprint % (1 << 64) ^ sum(1 << bit for bit in rng.sample(range(64), count))
    return value - (value >> 63 << 64)


def fingerprints(count):
    """Random ones, and queries that each have a row planted at 0 to RADIUS + 1 bits."""
    rng = random.Random(0)
    values = array("q", rng.randbytes(8 * count))
    queries = array("q", rng.randbytes(8 * QUERIES))
    places = iter(rng.sample(range(count), QUERIES * (RADIUS + 2)))
    for query in queries:
        for bits in range(RADIUS + 2):
            values[next(places)] = flipped(query, rng, bits)
    return values, queries


def scanned(values, queries):
    """The right answers, from a scan in C."""
    stored, found = ffi.from_buffer("uint64_t[]", values), ffi.new("uint32_t[]", len(values))
    return [
        ffi.unpack(found, lib.fs_hamming_scan(stored, len(values), q % (1 << 64), RADIUS, found))
        for q in queries
    ]


def timed(ask, queries, answers):
    """The median seconds of a query, as its client sees it, and how many answers were wrong."""
    seconds, wrong = [], 0
    for query, answer in zip(queries, answers, strict=False):
        start = time.perf_counter()
        rows = ask(query).fetchall()
        seconds.append(time.perf_counter() - start)
        wrong += sorted(id for (id,) in rows) != answer
    return statistics.median(seconds), wrong


def search(name, db, values, queries, answers):
    load(db, "docs", ["id integer", "simhash bigint"], enumerate(values))
    title = f"{name}, {len(values):,} rows"
    start = time.perf_counter()
    query = index_table(db, "docs", "simhash").replace("*", "id")
    limit = None if name == "SQLite" else 30
    harness.report(f"{title}: index build", time.perf_counter() - start, "s", at_most=limit)
    if name == "SQLite":
        connection, mark, explain = with_extension(db), "?", "EXPLAIN QUERY PLAN"
    else:
        connection, mark, explain = psycopg.connect(db, autocommit=True), "%s", "EXPLAIN"
    with closing(connection):
        plan = str(connection.execute(f"{explain} {query.replace(':fingerprint', '1')}").fetchall())
        if "(<expr>=?)" not in plan and "Bitmap Index Scan" not in plan:
            sys.exit(f"{title}: the plan uses no index: {plan}")
        scan = f"SELECT id FROM docs WHERE hamming(simhash, {mark}) <= {RADIUS}"
        slow, wrong = timed(lambda q: connection.execute(scan, [q]), queries[:SCANS], answers)
        harness.report(f"{title}: scan", slow * 1e3, "ms")
        for form, ask in {
            "with a parameter": lambda q: connection.execute(
                query.replace(":fingerprint", mark), [q]
            ),
            "parsed each time": lambda q: connection.execute(query.replace(":fingerprint", str(q))),
        }.items():
            fast, missed = timed(ask, queries, answers)
            wrong += missed
            title_of_form = f"{title}: radius {RADIUS}, {form}, {fast * 1e6:.0f} us"
            harness.report(title_of_form, slow / fast, "times the scan", at_least=500)
        harness.report(f"{title}: answers unlike the scan's", wrong, "queries", at_most=0)


def simhash(corpus, path, url, runs):
    texts = [text.replace("\0", " ") for text in corpus.texts()]
    texts *= max(1, TEXT_BYTES // sum(map(len, texts)))
    encoded = [text.encode() for text in texts]
    table, _owners = text_table([encoded])
    for db in (path, url):
        load(db, "texts", ["id integer", "body text"], enumerate(texts))
    query = "SELECT max(simhash(body)) FROM texts"

    def core(timer):
        results = ffi.new("uint64_t[]", len(texts))
        with timer:
            lib.fs_simhashes(table, len(texts), 0, results)

    def sqlite(timer):
        with closing(with_extension(path)) as connection, timer:
            connection.execute(query).fetchall()

    def python(timer):
        with closing(connect(path)) as database:
            register_functions(database.connection)
            with timer:
                database.execute(query)

    def postgres(timer):
        with psycopg.connect(url, options="-c max_parallel_workers_per_gather=0") as connection:
            connection.execute("SELECT simhash('')")
            with timer:
                connection.execute(query)

    for name, side, target in [
        ("SQLite", sqlite, 0.7),
        ("Postgres", postgres, 0.7),
        ("Python's sqlite3", python, None),
    ]:
        title, sides = f"simhash() in {name}, {corpus.name}", {name: side, "C core": core}
        harness.compare(
            title, sides, sum(map(len, encoded)) / 1e6, "MB/s", target=target, runs=runs
        )


def backfill(corpus, folder, server, runs):
    documents = [{name: d.get(name) for name in corpus.fields} for d in corpus.documents]
    lines = folder / "documents.jsonl"
    lines.write_text("".join(json.dumps({"id": n} | d) + "\n" for n, d in enumerate(documents)))
    columns = ["id integer PRIMARY KEY", *(f"{name} text" for name in corpus.fields)]
    recipe = [word for name in corpus.fields for word in ("--field", name)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

    def fresh(name):
        if name == "SQLite":
            shutil.rmtree(folder / "fresh", ignore_errors=True)
            (folder / "fresh").mkdir()
            return folder / "fresh" / "seen.db"
        server.admin("DROP DATABASE IF EXISTS fresh", f"CREATE DATABASE fresh OWNER {ROLE}")
        return server.url("fresh")

    for name in ("SQLite", "Postgres"):

        def table(timer, name=name):
            db = fresh(name)
            load(db, "docs", columns, ((n, *d.values()) for n, d in enumerate(documents)))
            timer.run([*COMMAND, "backfill", "--db", db, "--table", "docs", *recipe], **quiet)

        def file(timer, name=name):
            timer.run([*COMMAND, "filter", lines, "--db", fresh(name), *recipe], **quiet)

        title, sides = f"backfill in {name}, {corpus.name}", {"backfill": table, "filter": file}
        harness.compare(title, sides, len(documents), target=0.5, runs=runs)


def main():
    parts = ["search", "simhash", "backfill"]
    options = harness.parser(__doc__)
    options.add_argument("--rows", type=int, default=5_000_000, help="fingerprints to search")
    options.add_argument("--only", choices=parts, action="append")
    args = options.parse_args()
    parts = args.only or parts
    with harness.scratch() as folder, Postgres(durable=True) as server:
        path, name = Path(folder, "own.db"), server.create_database()
        create_extension(server, name)
        if "search" in parts:
            values, queries = fingerprints(args.rows)
            answers = scanned(values, queries)
            search("SQLite", path, values, queries, answers)
            search("Postgres", server.url(name), values, queries, answers)
        for corpus in map(harness.load, args.corpora):
            if "simhash" in parts:
                simhash(corpus, path, server.url(name), args.runs)
            if "backfill" in parts:
                backfill(corpus, Path(folder), server, args.runs)


if __name__ == "__main__":
    main()
