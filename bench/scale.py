"""What a large keyspace costs: memory, disk, start-up, throughput and time under the lock."""

import contextlib
import itertools
import statistics
import time

import firstseen
import harness
import servers
import texts
from firstseen.delivery import Origins

FIELDS = ["title", "body"]
BATCH = 2000
SAMPLE = 25  # batches timed at each size
SMALL = 100_000


def add(run, first, documents):
    """Adds a batch as a consumer does. Returns its seconds in all and under the lock."""
    offsets = range(first, first + len(documents))
    keys = [document["id"].encode() for document in documents]
    start = time.perf_counter()
    batch = run.prepare(documents, Origins(["news/0"] * len(documents), offsets, keys))
    run.add(batch)
    run.delivered(batch)
    return time.perf_counter() - start, batch.lock_seconds


def fill(databases, sizes):
    """Feeds each database up to its size, then times the same further batches on each in turn."""
    stream = texts.stream(max(sizes) + SAMPLE * BATCH)
    times = [[] for _ in databases]
    with contextlib.ExitStack() as stack:
        keyspaces = [stack.enter_context(firstseen.open(db, fields=FIELDS)) for db in databases]
        runs = [stack.enter_context(seen.run("bench")) for seen in keyspaces]
        for first in range(0, max(sizes) + SAMPLE * BATCH, BATCH):
            documents = list(itertools.islice(stream, BATCH))
            for run, size, timed in zip(runs, sizes, times, strict=True):
                if first >= max(sizes):
                    timed.append(add(run, first, documents))
                elif first < size:
                    add(run, first, documents)
    return times


def start_up(db):
    """Seconds to the first verdict, the most memory that took, and the bytes on disk."""
    before, start = harness.memory(), time.perf_counter()
    with firstseen.open(db) as seen:
        seen.check([texts.document(0)])
        seconds, memory = time.perf_counter() - start, harness.memory("VmHWM") - before
        sql = {
            "sqlite": "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
            "postgres": "SELECT pg_total_relation_size('firstseen_entries') "
            "+ pg_total_relation_size('firstseen_blocks')",
        }
        return seconds, memory, seen.db.execute(sql[seen.db.dialect])[0][0]


def rate(times):
    return BATCH * len(times) / sum(seconds for seconds, _ in times)


def small_scopes(db, scopes):
    """Documents a second when each batch touches as many scopes as it has documents."""
    documents = [d | {"tenant": n % scopes} for n, d in enumerate(texts.stream(5 * scopes))]
    with (
        firstseen.open(db, "tenants", fields=FIELDS, scope_field="tenant") as seen,
        seen.run("bench") as run,
    ):
        return rate(
            [add(run, at, documents[at : at + BATCH]) for at in range(0, len(documents), BATCH)]
        )


def main():
    options = harness.parser(__doc__, corpora=False)
    options.add_argument("--documents", type=int, default=1_000_000)
    count = options.parse_args().documents
    with harness.scratch() as folder, servers.Postgres(durable=True) as postgres:
        files = [folder / "small.db", folder / "large.db"]
        urls = [postgres.url(postgres.create_database()) for _ in range(2)]
        times = harness.apart(lambda: fill(files + urls, [SMALL, count] * 2))
        count += SAMPLE * BATCH
        for name, db, (few, many) in (
            ("SQLite", files[1], times[:2]),
            ("Postgres", urls[1], times[2:]),
        ):
            title = f"{name}, {count:,} documents"
            seconds, memory, disk = harness.apart(lambda db=db: start_up(db))
            small, large = rate(few), rate(many)
            locked = statistics.mean(locked for _, locked in many) / BATCH
            harness.report(f"{title}: memory", memory / count, "bytes a document", at_most=400)
            harness.report(f"{title}: disk", disk / count, "bytes a document", at_most=1000)
            harness.report(f"{title}: start-up", seconds, "s", at_most=15)
            harness.report(f"{title}: throughput", large, "documents/s")
            harness.report(f"{title}: against {SMALL:,}", 100 * large / small, "%", at_least=60)
            harness.report(f"{title}: lock held", locked * 1e6, "µs a document")
            harness.report(f"{name}, 10,000 small scopes", small_scopes(db, 10_000), "documents/s")


if __name__ == "__main__":
    main()
