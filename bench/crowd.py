"""`add` on documents that share one template or footer, beside unrelated ones as long."""

import random
from collections import Counter

import firstseen
import harness
import stream_peers
import texts

WORDS = 140
SHARED = texts.document(0, seed=1, words=WORDS)["body"].split()
PLANTED = 100  # One document in so many is a copy, and one a near copy, of any earlier one.


def unrelated(number):
    return texts.document(number, words=WORDS)


def footer(number):
    """Twenty words of its own, then the same 120."""
    own = texts.document(number, words=20)
    return {**own, "body": " ".join([own["body"], *SHARED[20:]])}


def template(number):
    """The same text but for three figures."""
    words = SHARED.copy()
    words[20], words[70], words[120] = (
        f"{number},{n:03}" for n in random.Random(number).sample(range(1000), 3)
    )
    return {"title": "Monthly statement", "body": " ".join(words)}


def stream(make, count):
    """Documents, each with the kind of repeat that it is, or "new"."""
    rng = random.Random(0)
    for number in range(count):
        yield {**make(number), "id": f"{number}", "kind": "new"}
        if number % PLANTED == 0:
            yield {**make(rng.randint(0, number)), "id": f"{number}c", "kind": "exact"}
            near = texts.near_copy(make(rng.randint(0, number)), number)
            yield {**near, "id": f"{number}n", "kind": "near"}


def side(name, documents):
    def run(timer):
        dropped, crowded = Counter(), 0
        with (
            harness.scratch() as folder,
            firstseen.open(folder / "seen.db", fields=["title", "body"]) as seen,
        ):
            for batch in stream_peers.batches(documents):
                with timer:
                    verdicts = seen.add(batch)
                pairs = zip(batch, verdicts, strict=True)
                dropped.update(document["kind"] for document, v in pairs if not v.novel)
                crowded += sum(verdict.rule == "crowded" for verdict in verdicts)
        kinds = Counter(document["kind"] for document in documents).items()
        found = ", ".join(f"{dropped[kind]:,} of {total:,} {kind}" for kind, total in kinds)
        print(f"{name}: dropped {found}; {crowded:,} passed as crowded", flush=True)
        return dropped.total()

    return run


def main():
    options = harness.parser(__doc__, corpora=False)
    options.add_argument("--count", type=int, default=200_000)
    args = options.parse_args()
    plain = list(stream(unrelated, args.count))
    for make in (footer, template):
        name = f"one {make.__name__}"
        sides = {
            name: side(name, list(stream(make, args.count))),
            "unrelated": side("unrelated", plain),
        }
        harness.compare(f"add, {name}", sides, len(plain), target=0.5, runs=args.runs)


if __name__ == "__main__":
    main()
