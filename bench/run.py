"""Runs the benchmarks one after another, saves their rows and draws the chart."""

import argparse
import itertools
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import chart
import harness

HERE = Path(__file__).resolve().parent
SAVED = harness.ROOT / "build" / "bench"
STAND_IN = f"{harness.GENERATED}10000"

# A name -> its script and arguments. {wire} and the like are files in the folder of corpora,
# and {} is that folder.
BENCHMARKS = {
    "add": "add.py {wire} {articles} {scripts}",
    "add-million": "add.py generated:1000000",
    "filter": "filter.py generated:200000",
    "postgres": "add.py --postgres {wire}",
    "simhash": "hashing.py {wire} {articles} {scripts}",
    "search": "search.py",
    "calls": "calls.py {wire}",
    "consume": "consume.py {wire}",
    "group": "group.py",
    "vectors": "vectors.py",
    "sql": "sql.py {wire}",
    "scale": "scale.py",
    "crowd": "crowd.py",
    "accuracy": "accuracy.py {}",
}


def corpus(folder, name):
    if not name:
        return folder or sys.exit("accuracy needs labelled text: give its folder as --corpora")
    if folder is None:
        return STAND_IN
    found = sorted(folder.glob(f"{name}.jsonl*"))
    return str(found[0]) if found else sys.exit(f"{folder} has no {name}.jsonl or {name}.jsonl.gz")


def command(name, folder):
    script, *words = BENCHMARKS[name].split()
    arguments = [corpus(folder, word[1:-1]) if word[0] == "{" else word for word in words]
    # The stand-in is measured once, however many corpora it stands for.
    return [sys.executable, HERE / script, *(word for word, _ in itertools.groupby(arguments))]


def run(name, arguments):
    """Whether it finished. Only then do its rows replace those of its last run."""
    print(f"\n== {name}: {' '.join(map(str, arguments[1:]))}", flush=True)
    rows = SAVED / f"{name}.partial"
    rows.write_text("")
    start = time.monotonic()
    done = subprocess.run(arguments, env={**os.environ, harness.ROWS_VARIABLE: str(rows)})
    print(f"\n== {name} took {time.monotonic() - start:.0f} s", flush=True)
    if done.returncode == 0:
        rows.replace(rows.with_suffix(".jsonl"))
    return done.returncode == 0


def saved_rows():
    files = [path for name in BENCHMARKS if (path := SAVED / f"{name}.jsonl").exists()]
    return [json.loads(line) for path in files for line in path.read_text().splitlines()]


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("names", nargs="*", help=f"some of: {', '.join(BENCHMARKS)}")
    options.add_argument("--corpora", type=Path, help="a folder; default: generated text")
    options.add_argument("--chart", type=Path, default=SAVED / "chart.svg")
    args = options.parse_args()
    if unknown := set(args.names) - BENCHMARKS.keys():
        options.error(f"no benchmark {min(unknown)!r}: choose from {', '.join(BENCHMARKS)}")
    names = args.names or [name for name in BENCHMARKS if args.corpora or name != "accuracy"]
    commands = {name: command(name, args.corpora) for name in names}
    SAVED.mkdir(parents=True, exist_ok=True)
    failed = [name for name, arguments in commands.items() if not run(name, arguments)]
    print(f"\nThe rows are in {SAVED}")
    if compared := [row for row in saved_rows() if row.get("ratio") and row["target"]]:
        chart.draw(compared, args.chart)
        print(f"The chart is {args.chart}")
    if failed:
        sys.exit(f"These did not finish: {', '.join(failed)}")


if __name__ == "__main__":
    main()
