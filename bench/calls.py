"""One document a call on durable SQLite, and the start-up of `firstseen filter`."""

import statistics
import subprocess
import time

import firstseen
import harness

CALLS = 2000
SMALL_KEYSPACE = 1000


def median_microseconds(call, documents):
    times = []
    for document in documents:
        start = time.perf_counter()
        call([document])
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def single_calls(corpus, folder):
    calls = min(CALLS, len(corpus.documents) // 2)
    stored, arriving = corpus.documents[:-calls], corpus.documents[-calls:]
    with firstseen.open(folder / "calls.db", fields=corpus.fields) as seen:
        seen.add(stored)
        check = median_microseconds(seen.check, arriving)
        add = median_microseconds(seen.add, arriving)
    harness.report(f"check of one document, {corpus.name}", check, "µs", at_most=30)
    harness.report(f"add of one document, {corpus.name}", add, "µs")


def start_up(corpus, folder, runs):
    db = folder / "start.db"
    with firstseen.open(db, fields=corpus.fields) as seen:
        seen.add(corpus.documents[:SMALL_KEYSPACE])
    times = []
    for run in range(runs):
        ten = corpus.documents[SMALL_KEYSPACE + 10 * run :][:10]
        _, command = harness.filter_command(corpus, folder, ten)
        timer = harness.Timer()
        timer.run([*command, "--db", db], stdout=subprocess.DEVNULL)
        times.append(timer.seconds)
    harness.report(
        f"filter of ten lines, {corpus.name}", statistics.median(times), "s", at_most=0.3
    )


def main():
    args = harness.parser(__doc__).parse_args()
    for corpus in map(harness.load, args.corpora):
        with harness.scratch() as folder:
            single_calls(corpus, folder)
            start_up(corpus, folder, 3 * args.runs)


if __name__ == "__main__":
    main()
