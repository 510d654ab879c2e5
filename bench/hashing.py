"""`simhashes` of a batch of Python strings, beside the `simhash` package."""

import statistics
from collections import defaultdict

from simhash import Simhash

import firstseen
import harness
import stream_peers

PEER_MEGABYTES = 1  # The peer is timed on an even sample of about this size.
ENGLISH_TARGET, ANY_SCRIPT_TARGET = 300, 100


def megabytes(texts):
    return sum(len(text.encode()) for text in texts) / 1e6


def ours(texts):
    def side(timer):
        with timer:
            for batch in stream_peers.batches(texts):
                firstseen.simhashes(batch)

    return side


def peer(texts):
    sample = texts[:: max(1, round(megabytes(texts) / PEER_MEGABYTES))]

    def side(timer):
        with timer:
            for text in sample:
                Simhash(stream_peers.shingles(text))
        timer.seconds *= megabytes(texts) / megabytes(sample)

    return side


def slowest_language(corpus, runs):
    languages = defaultdict(list)
    for document, text in zip(corpus.documents, corpus.texts(), strict=True):
        languages[document["lang"]].append(text)
    results = harness.measure({name: ours(texts * 10) for name, texts in languages.items()}, runs)
    return min(
        (10 * megabytes(texts) / statistics.median(run[0] for run in results[name]), name)
        for name, texts in languages.items()
    )


def main():
    args = harness.parser(__doc__).parse_args()
    for corpus in map(harness.load, args.corpora):
        texts, title = corpus.texts(), f"simhash, {corpus.name}"
        sides = {"firstseen": ours(texts), "simhash package, a sample": peer(texts)}
        row = harness.compare(title, sides, megabytes(texts), "MB/s", runs=args.runs)
        if "lang" in corpus.documents[0]:
            rate, language = slowest_language(corpus, args.runs)
            title = f"{title}, slowest language ({language})"
            harness.report(title, rate, "MB/s", at_least=ANY_SCRIPT_TARGET)
        else:
            harness.report(title, row["sides"][0]["median"], "MB/s", at_least=ENGLISH_TARGET)


if __name__ == "__main__":
    main()
