"""What the benchmarks share: corpora by path, interleaved runs, medians, ratios and peak memory.

def ours(timer):
    ...                  # set-up is not timed
    with timer:
        ...              # the work
    return dropped       # or None

harness.compare("add, wire", {"firstseen": ours, "peer": peer}, len(documents), target=2)
"""

import argparse
import contextlib
import gc
import gzip
import json
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import orjson

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))  # For its generator and servers.

ROWS_VARIABLE = "FIRSTSEEN_BENCH_ROWS"  # Names a JSON Lines file that receives every row.
GENERATED = "generated:"

# An installed package has its bytecode, so no timed process may have to compile it again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# A child inherits its parent's peak memory, so commands are started by this small process.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
os.write(int(sys.argv[1]), f"{time.perf_counter() - start} {usage.ru_maxrss}".encode())
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass
class Corpus:
    name: str
    documents: list
    fields: list

    def texts(self):
        """Each document's fields as one text, for peers that take no fields."""
        return ["\n".join(d.get(field) or "" for field in self.fields) for d in self.documents]


def load(path):
    """A JSON Lines file, gzipped or not, or `generated:N` for N documents with 10% repeats."""
    path = str(path)
    if path.startswith(GENERATED):
        import texts

        count = int(path.removeprefix(GENERATED))
        return Corpus(f"{count:,} generated", list(texts.stream(count)), ["title", "body"])
    with (gzip.open if path.endswith(".gz") else open)(path, "rb") as lines:
        documents = [json.loads(line) for line in lines if line.strip()]
    fields = [name for name in ("title", "abstract", "body", "text") if name in documents[0]]
    if not fields:
        sys.exit(f"{path} has no title, abstract, body or text field")
    return Corpus(Path(path).name.split(".")[0], documents, fields)


@contextlib.contextmanager
def scratch():
    """A folder on the checkout's disk, since /tmp may be memory, where durability is free."""
    (ROOT / "build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
        yield Path(folder)


def filter_command(corpus, folder, documents):
    """A file of the documents, and the `firstseen filter` command that reads it."""
    path = folder / "input.jsonl"
    with path.open("wb") as file:
        file.writelines(orjson.dumps(document) + b"\n" for document in documents)
    fields = [f"--field={field}" for field in corpus.fields]
    program = Path(sys.executable).with_name("firstseen")
    return path, [program, "filter", path, *fields, "--log-level=error"]


def parser(description, corpora=True):
    """The options that every benchmark takes; add its own and parse."""
    options = argparse.ArgumentParser(description=description)
    if corpora:
        options.add_argument(
            "corpora",
            nargs="*",
            default=[f"{GENERATED}20000"],
            help="JSON Lines files, gzipped or not, or generated:N",
        )
    options.add_argument("--runs", type=int, default=3, help="runs of each side")
    return options


class Timer:
    """Adds up the time spent in its `with` blocks and in the commands it runs."""

    def __init__(self):
        self.seconds = 0.0
        self.command_peak = 0

    def __enter__(self):
        self._start = time.perf_counter()

    def __exit__(self, *_):
        self.seconds += time.perf_counter() - self._start

    def run(self, command, **options):
        """Times a whole process, whose peak memory is then the side's. Takes subprocess options."""
        reader, writer = os.pipe()
        launcher = [sys.executable, "-S", "-c", LAUNCHER, str(writer), *map(str, command)]
        with open(reader) as measures, open(writer, "w") as sink:
            done = subprocess.run(launcher, pass_fds=[writer], check=True, **options)
            sink.close()
            seconds, kilobytes = measures.read().split()
        self.seconds += float(seconds)
        self.command_peak = max(self.command_peak, int(kilobytes) * 1024)
        return done


def memory(measure="VmRSS"):
    """This process's resident bytes now, or with "VmHWM" at their peak."""
    status = Path("/proc/self/status").read_text()
    return int(re.search(rf"{measure}:\s*(\d+)", status)[1]) * 1024


def _serve(side, pipe, one_core):
    if one_core:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    gc.freeze()  # No side pays for collecting the corpus.
    before = memory()
    while pipe.recv():
        timer = Timer()
        dropped = side(timer)
        pipe.send((timer.seconds, timer.command_peak or memory("VmHWM") - before, dropped))
        gc.collect()


def measure(sides, runs, one_core=True):
    """Each side's (seconds, peak bytes, dropped) per run. Sides take turns, each in a fork."""
    context = multiprocessing.get_context("fork")
    pipes, workers = {}, []
    try:
        for name, side in sides.items():
            pipes[name], theirs = context.Pipe()
            workers.append(context.Process(target=_serve, args=(side, theirs, one_core)))
            workers[-1].start()
            theirs.close()
        results = {name: [] for name in sides}
        for _ in range(runs):
            for name, pipe in pipes.items():
                pipe.send(True)
                results[name].append(pipe.recv())
        return results
    finally:
        for worker in workers:
            worker.kill()
            worker.join()


def apart(work):
    """The result of `work()`, run in a fork so that no side inherits the memory it frees."""
    [(_, _, result)] = measure({"": lambda _: work()}, runs=1)[""]
    return result


def compare(title, sides, amount, unit="documents/s", *, target=None, runs=3, one_core=True):
    """Prints and returns a row of `amount` per second, and the first side's ratio to the best.

    `target` is the ratio wanted. Peak memory is what the first run added to the loaded corpus.
    """
    row = {"title": title, "unit": unit, "target": target, "sides": []}
    for name, results in measure(sides, runs, one_core).items():
        rates = [amount / seconds for seconds, _, _ in results]
        _, peak, dropped = results[0]
        median, spread = statistics.median(rates), [min(rates), max(rates)]
        row["sides"].append(
            {"name": name, "median": median, "range": spread, "peak": peak, "dropped": dropped}
        )
    ours, *peers = (side["median"] for side in row["sides"])
    row["ratio"] = ours / max(peers) if peers else None
    print(f"\n{title} ({unit}, median of {runs})")
    for side in row["sides"]:
        spread = " to ".join(map(_figure, side["range"]))
        dropped = "" if side["dropped"] is None else f"  dropped {side['dropped']:,}"
        print(
            f"  {side['name']:<34}{_figure(side['median']):>11}  {f'({spread})':<26}"
            f"{side['peak'] / 1e6:>7,.0f} MB{dropped}"
        )
    if peers:
        print(f"  ratio to the best peer: {row['ratio']:.2f}x{_outcome(row['ratio'], target)}")
    return _save(row)


def report(title, value, unit, *, at_least=None, at_most=None):
    """Prints and returns a row of one figure, such as a latency or a size, against its target."""
    print(f"\n{title}: {_figure(value)} {unit}{_outcome(value, at_least, at_most)}")
    return _save(
        {"title": title, "unit": unit, "value": value, "at_least": at_least, "at_most": at_most}
    )


def _outcome(value, at_least, at_most=None):
    if at_least is not None:
        return f" (target at least {at_least:,g}: {'met' if value >= at_least else 'MISSED'})"
    if at_most is not None:
        return f" (target at most {at_most:,g}: {'met' if value <= at_most else 'MISSED'})"
    return ""


def _figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _save(row):
    sys.stdout.flush()
    if path := os.environ.get(ROWS_VARIABLE):
        with open(path, "a") as rows:
            print(json.dumps(row), file=rows)
    return row
