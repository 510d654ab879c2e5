"""`firstseen.group` beside gibsondedup, on generated search results.

Titles have 5 to 12 words of Zipf-like frequency and end in their site's name. A fifth of the
results repeat an earlier address in another spelling, and a tenth an earlier title with a word
more. gibsondedup compares all pairs of a host, so that row runs once: it takes over a minute.
"""

import itertools
import random
import statistics

from gibsondedup import DeduplicationEngine

import firstseen
import harness


def generated(count, hosts, vocabulary):
    rng = random.Random(1)
    words = [
        "".join(rng.choices("abcdefghilmnoprstu", k=rng.randint(3, 9))) for _ in range(vocabulary)
    ]
    weights = list(itertools.accumulate(1 / (rank + 10) for rank in range(vocabulary)))
    pages, results = [], []
    for number in range(count):
        kind = rng.random() if pages else 1
        if kind < 0.3:
            host, path, title = rng.choice(pages)
        else:
            host = rng.randrange(hosts)
            title = " ".join(rng.choices(words, cum_weights=weights, k=rng.randint(5, 12)))
            title = f"{title.capitalize()} | {words[host % vocabulary].capitalize()}"
            path = f"/articles/{number}" + rng.choice(["", "", "", f"?page={number % 7}"])
            pages.append((host, path, title))
        url = f"https://site{host}.example{path}"
        if kind < 0.2:
            url = f"http://www.site{host}.example{path}{'&' if '?' in path else '/?'}utm_source=a"
        elif kind < 0.3:
            url, title = f"https://site{host}.example/amp/{number}", f"{rng.choice(words)} {title}"
        description = " ".join(rng.choices(words, k=rng.randint(10, 25)))
        source = rng.choice(["north", "south", "east"])
        results.append({"title": title, "url": url, "description": description, "source": source})
    return results


def side(function, results):
    def run(timer):
        with timer:
            grouped = function(results)
        return grouped["meta"]["duplicates_removed"]

    return run


def main():
    options = harness.parser(__doc__, corpora=False)
    options.add_argument("--vocabulary", type=int, default=20_000, help="words to make titles of")
    args = options.parse_args()
    peer = DeduplicationEngine().process
    for hosts, target, runs in ((2000, 2, 5 * args.runs), (1, 20, 1)):
        place = f"{hosts:,} hosts" if hosts > 1 else "one host"
        few = generated(10_000, hosts, args.vocabulary)
        sides = {"firstseen": side(firstseen.group, few), "gibsondedup": side(peer, few)}
        title = f"group, 10,000 results on {place}"
        harness.compare(title, sides, len(few), "results/s", target=target, runs=runs)
        many = generated(100_000, hosts, args.vocabulary)
        sides = {"few": side(firstseen.group, few), "many": side(firstseen.group, many)}
        short, long = (
            statistics.median(seconds for seconds, _, _ in measured)
            for measured in harness.measure(sides, 2 * args.runs + 1).values()
        )
        title = f"group, 100,000 results on {place}"
        harness.report(title, long / short, "times as long as 10,000", at_most=15)


if __name__ == "__main__":
    main()
