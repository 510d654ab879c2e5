"""Fuzz the C entry points with libFuzzer, AddressSanitizer and UndefinedBehaviorSanitizer.

    python tests/fuzz.py [SECONDS] [LIBFUZZER OPTION...]

The corpus stays in build/fuzz, so each run goes on from the last. An input that fails is saved
there too: run `build/fuzz/fuzzer FILE` to see it fail again.
"""

import random
import subprocess
import sys

import golden
import native
import texts
from jumble import ASCII, INVALID, OTHERS

KNOBS = 24
TARGETS = 6


def seeds():
    chance = random.Random(1)
    samples = [golden.data(vector) for vector in golden.VECTORS]
    for number in range(12):
        story = texts.document(number)
        copies = [story, texts.near_copy(story, 1), texts.document(number + 1), story]
        samples += [
            "\f".join(copy[field] for copy in copies).encode() for field in ("title", "body")
        ]
    for sample in samples:
        for target in range(TARGETS):
            knobs = chance.randbytes(chance.choice([2, 6, KNOBS - 1])).ljust(KNOBS - 1, b"\0")
            yield bytes([target]) + knobs + sample


def prepare(folder):
    """Builds the fuzzer, seeds its corpus, and returns the command that runs it."""
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    pieces = [*map(str.encode, ASCII + OTHERS), *INVALID]
    words = folder / "dictionary"
    words.write_text("".join('"\\x{}"\n'.format(p.hex(" ").replace(" ", "\\x")) for p in pieces))
    fuzzer = native.build(
        folder / "fuzzer",
        sorted(native.TESTS.glob("c/fuzz*.c")),
        "clang",
        # Nearly every comparison is of hashes, so tracing them only costs time.
        ["-O1", "-fsanitize=fuzzer", "-fno-sanitize-coverage=trace-cmp", *native.SANITIZERS],
    )
    limits = ["-max_len=4096", "-timeout=10"]
    return [fuzzer, corpus, f"-dict={words}", f"-artifact_prefix={folder}/", *limits]


if __name__ == "__main__":
    seconds, *options = sys.argv[1:] or ["600"]
    command = prepare(native.TESTS.parent / "build/fuzz")
    options = [f"-max_total_time={int(seconds)}", "-print_final_stats=1", *options]
    sys.exit(subprocess.run([*command, *options]).returncode)
