"""The peers as first-seen filters over word 3-grams: each takes texts and says which to keep.

As a program, `stream_peers.py PEER FILE FIELD...` filters JSON Lines to stdout.
"""

import itertools
import sys

BATCH = 2000


def batches(items):
    items = iter(items)
    while batch := list(itertools.islice(items, BATCH)):
        yield batch


def shingles(text):
    words = text.lower().split()
    return list(map(" ".join, zip(words, words[1:], words[2:], strict=False))) or words


def gaoya_index():
    from gaoya.simhash import SimHashStringIndex

    # The fewest blocks that serve distance 3 are also the fastest. `.index` skips a Python wrapper.
    return SimHashStringIndex(64, 4, 3, "word", lowercase=True, ngram_range=(3, 3)).index


def gaoya():
    index, numbers = gaoya_index(), itertools.count()

    def keep(text):
        if index.query(text):
            return False
        index.insert_document(next(numbers), text)
        return True

    return lambda texts: list(map(keep, texts))


def rensa():
    from rensa import RMinHashDeduplicator

    # Its rho pipeline is for one closed batch: it flags both members of a pair.
    seen = RMinHashDeduplicator(threshold=0.8, num_perm=128, use_lsh=True, num_bands=8)
    keys = map(str, itertools.count())
    return lambda texts: seen.add_pairs((next(keys), shingles(text)) for text in texts)


def datasketch(redis):
    from datasketch import MinHash, MinHashLSH

    index = MinHashLSH(threshold=0.8, storage_config={"type": "redis", "redis": redis})
    numbers = itertools.count()

    def keep(sketch):
        if index.query(sketch):
            return False
        # The next query must see this, and a session for each document is slower than none.
        index.insert(next(numbers), sketch, check_duplication=False)
        return True

    def keep_all(texts):
        encoded = ([shingle.encode() for shingle in shingles(text)] for text in texts)
        return list(map(keep, MinHash.generator(encoded)))

    return keep_all


IN_MEMORY = {"gaoya simhash, in memory": gaoya, "rensa MinHash, in memory": rensa}


def main(peer, path, *fields):
    import orjson

    keep = IN_MEMORY[peer]()
    with open(path, "rb", buffering=1 << 20) as file:
        for lines in batches(file):
            records = map(orjson.loads, lines)
            texts = ["\n".join([record.get(name) or "" for name in fields]) for record in records]
            sys.stdout.buffer.write(b"".join(itertools.compress(lines, keep(texts))))


if __name__ == "__main__":
    main(*sys.argv[1:])
