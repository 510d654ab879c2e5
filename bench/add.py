"""`add` with the default preset, on durable SQLite or Postgres, beside the peers."""

import functools
import secrets

import firstseen
import harness
import servers
import stream_peers


class Redis(servers.Server):
    def __init__(self):
        super().__init__()
        self.client = {"host": servers.HOST, "port": self.port, "password": secrets.token_hex(12)}

    def command(self):
        address = ["--bind", servers.HOST, "--port", str(self.port)]
        secret = ["--requirepass", self.client["password"]]
        return [servers.program("redis-server"), *address, *secret, "--save", ""]


def add(corpus, db, timer):
    with timer, firstseen.open(db, fields=corpus.fields) as seen:
        dropped = 0
        for batch in stream_peers.batches(corpus.documents):
            dropped += sum(not verdict.novel for verdict in seen.add(batch))
    return dropped


def peer_side(corpus, make):
    make()  # Imports are not timed.
    texts = corpus.texts()

    def side(timer):
        with timer:
            keep = make()
            return sum(keep(batch).count(False) for batch in stream_peers.batches(texts))

    return side


def on_sqlite(corpus, runs):
    def ours(timer):
        with harness.scratch() as folder:
            return add(corpus, folder / "seen.db", timer)

    peers = {name: peer_side(corpus, make) for name, make in stream_peers.IN_MEMORY.items()}
    sides = {"firstseen, durable": ours, **peers}
    title = f"add on SQLite, {corpus.name}"
    harness.compare(title, sides, len(corpus.documents), target=2, runs=runs)


def on_postgres(corpus, runs):
    with servers.Postgres(durable=True) as postgres, Redis() as redis:

        def ours(timer):
            return add(corpus, postgres.url(postgres.create_database()), timer)

        sides = {
            "firstseen, durable": ours,
            "datasketch on Redis, not durable": peer_side(
                corpus, functools.partial(stream_peers.datasketch, redis.client)
            ),
        }
        title = f"add on Postgres, {corpus.name}"
        harness.compare(title, sides, len(corpus.documents), target=80, runs=runs)


def main():
    options = harness.parser(__doc__)
    options.add_argument("--postgres", action="store_true", help="instead of SQLite")
    args = options.parse_args()
    firstseen.open(":memory:").close()  # Imports are not timed.
    for path in args.corpora:
        (on_postgres if args.postgres else on_sqlite)(harness.load(path), args.runs)


if __name__ == "__main__":
    main()
