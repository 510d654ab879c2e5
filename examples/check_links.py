"""Checks the links on standard input, one a line, fetching each at most once an hour.

    python examples/check_links.py links.db < links.txt

Prints `ok` or `broken`, `fetched` or `cached`, and the line's number. Exits 1 if any is broken.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import firstseen

AGENT = "check-links/1"


def fetch(url):
    if not url.lower().startswith(("http://", "https://")):
        raise ValueError("not a web address")
    try:
        with urlopen(Request(url, headers={"User-Agent": AGENT}), timeout=10) as response:
            return {"status": response.status, "url": response.url}
    except HTTPError as error:
        error.close()
        return {"status": error.code}


def check(seen, url):
    try:
        result = seen.once(
            url,
            fetch,
            ttl=3600,
            settings={"agent": AGENT},  # another agent may get another answer
            keep=lambda answer: answer["status"] < 400,  # a broken link is tried again next time
        )
    except (OSError, ValueError, HTTPException) as error:
        # Neither the link nor the error's text is printed, as either may hold a password.
        return f"broken {type(error).__name__}"
    status = result.value["status"]
    return (
        f"{'ok' if status < 400 else 'broken'} {status} {'cached' if result.cached else 'fetched'}"
    )


def main(db):
    links = {number: line.strip() for number, line in enumerate(sys.stdin, 1) if line.strip()}
    with firstseen.open(db) as seen, ThreadPoolExecutor(16) as pool:
        outcomes = list(pool.map(lambda url: check(seen, url), links.values()))
    for number, outcome in zip(links, outcomes, strict=True):
        print(f"line {number}: {outcome}")
    return any(outcome.startswith("broken") for outcome in outcomes)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
