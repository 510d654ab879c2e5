"""`firstseen filter` as a whole process, from file to file, beside the peers behind orjson."""

import sys

import harness
import stream_peers


def compare(corpus, folder, runs):
    path, command = harness.filter_command(corpus, folder, corpus.documents)

    def dropped_by(timer, command):
        with (folder / "output.jsonl").open("w+b") as output:
            timer.run(command, stdout=output)
            output.seek(0)
            return len(corpus.documents) - sum(1 for _ in output)

    def ours(timer):
        with harness.scratch() as fresh:
            return dropped_by(timer, [*command, "--db", fresh / "seen.db"])

    def peer(name):
        command = [sys.executable, stream_peers.__file__, name, path, *corpus.fields]
        return lambda timer: dropped_by(timer, command)

    sides = {"firstseen, durable": ours, **{name: peer(name) for name in stream_peers.IN_MEMORY}}
    title = f"filter, whole process, {corpus.name}"
    harness.compare(title, sides, len(corpus.documents), target=2, runs=runs)
    # The peers have one thread, so this is what a second core adds for a user, and no target.
    harness.compare(f"{title}, every core", sides, len(corpus.documents), runs=runs, one_core=False)


def main():
    args = harness.parser(__doc__).parse_args()
    for path in args.corpora:
        with harness.scratch() as folder:
            compare(harness.load(path), folder, args.runs)


if __name__ == "__main__":
    main()
