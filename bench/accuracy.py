"""What firstseen and its peers catch and lose on labelled text, as one Markdown table.

The folder holds wire.jsonl.gz with wire.labels.tsv, and abstracts.jsonl.gz: see docs/accuracy.md.
"""

import argparse
import csv
from collections import Counter
from functools import partial
from pathlib import Path

import firstseen
import harness
import stream_peers

HEADER = [
    "Method",
    "Wire: edited repeats caught",
    "Different stories lost",
    "Corrections dropped",
    "Abstracts: duplicates caught",
    "Records lost",
]


def ours(strictness, corpus):
    with (
        harness.scratch() as folder,
        firstseen.open(folder / "seen.db", fields=corpus.fields, strictness=strictness) as seen,
    ):
        return [verdict.novel for verdict in seen.add(corpus.documents)]


def first_seen(items, query, insert):
    """Whether each item is kept, by an index of those that were."""
    kept = []
    for number, item in enumerate(items):
        kept.append(not query(item))
        if kept[-1]:
            insert(number, item)
    return kept


def rensa(threshold, bands, corpus):
    from rensa import RMinHashDeduplicator

    seen = RMinHashDeduplicator(threshold=threshold, num_perm=128, use_lsh=True, num_bands=bands)
    shingled = map(stream_peers.shingles, corpus.texts())
    return seen.add_pairs((str(number), shingles) for number, shingles in enumerate(shingled))


def datasketch(threshold, corpus):
    from datasketch import MinHash, MinHashLSH

    index = MinHashLSH(threshold=threshold)
    shingled = ([s.encode() for s in stream_peers.shingles(text)] for text in corpus.texts())
    return first_seen(MinHash.generator(shingled), index.query, index.insert)


def gaoya_minhash(threshold, bands, corpus):
    from gaoya.minhash import MinHashStringIndex

    index = MinHashStringIndex(
        32, threshold, bands, 128 // bands, analyzer="word", lowercase=True, ngram_range=(3, 3)
    )
    return first_seen(corpus.texts(), index.query, index.insert_document)


def gaoya_simhash(corpus):
    return stream_peers.gaoya()(corpus.texts())


METHODS = {
    "firstseen, strict": partial(ours, "strict"),
    "**firstseen, normal (default)**": partial(ours, "normal"),
    "firstseen, loose": partial(ours, "loose"),
    "rensa MinHash, 0.8": partial(rensa, 0.8, 16),
    "rensa MinHash, 0.5": partial(rensa, 0.5, 32),
    "datasketch MinHash LSH, 0.8": partial(datasketch, 0.8),
    "datasketch MinHash LSH, 0.5": partial(datasketch, 0.5),
    "gaoya simhash, 3 bits": gaoya_simhash,
    "gaoya MinHash, 0.8": partial(gaoya_minhash, 0.8, 16),
    "gaoya MinHash, 0.5": partial(gaoya_minhash, 0.5, 32),
}


def score_wire(labels, kept):
    dropped = Counter(label for label, novel in zip(labels, kept, strict=True) if not novel)
    share = dropped["repeat"] / labels.count("repeat")
    return [f"{share:.0%}", dropped["different"], dropped["correction"]]


def score_abstracts(clusters, kept):
    """A record is lost if none of its cluster is kept."""
    left = [cluster for cluster, novel in zip(clusters, kept, strict=True) if novel]
    missed, duplicates = len(left) - len(set(left)), len(clusters) - len(set(clusters))
    return [f"{1 - missed / duplicates:.1%}", len(set(clusters) - set(left))]


def print_row(cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("folder", type=Path)
    folder = options.parse_args().folder
    wire = harness.load(folder / "wire.jsonl.gz")
    abstracts = harness.load(folder / "abstracts.jsonl.gz")
    with open(folder / "wire.labels.tsv", encoding="utf-8") as rows:
        labelled = {row["id"]: row["label"] for row in csv.DictReader(rows, delimiter="\t")}
    labels = [labelled.get(document["id"], "different") for document in wire.documents]
    clusters = [document["cluster"] for document in abstracts.documents]

    print_row(HEADER)
    print_row(["---"] + ["---:"] * (len(HEADER) - 1))
    for name, keep in METHODS.items():
        print_row(
            [name, *score_wire(labels, keep(wire)), *score_abstracts(clusters, keep(abstracts))]
        )


if __name__ == "__main__":
    main()
