"""`firstseen consume`: Kafka in, novel documents out."""

import dataclasses

import click

from firstseen.errors import UsageError
from firstseen_consumer import options
from firstseen_consumer.kafka.options import Feed, feed_options
from firstseen_consumer.tally import Tally


@click.command("consume", cls=options.Command)
@click.option("--output", metavar="TOPIC", required=True, help="Receives the novel records.")
@click.option(
    "--group",
    metavar="NAME",
    help="The consumer group that workers share. Default: firstseen-OUTPUT.",
)
@click.option(
    "--duplicates",
    metavar="TOPIC",
    help="Receives what was dropped, with the parent and rule in headers.",
)
@click.option(
    "--dead-letter",
    metavar="TOPIC",
    help="Receives what is unreadable and what the output cannot take.",
)
@click.option(
    "--shadow",
    is_flag=True,
    help="Forward everything with verdict headers, in a group and keyspace of its own.",
)
@click.option("--drain", is_flag=True, help="Exit at the end that the input had at the start.")
@click.option(
    "--share",
    is_flag=True,
    help="Use a keyspace that serves another topic: a document reaches only one of them.",
)
@click.option(
    "--format",
    default="json",
    help="Of the values. Default: json.",
    type=click.Choice(["json", "text", "avro", "protobuf"], case_sensitive=False),
)
@feed_options
@click.option(
    "--compression",
    help="Of the output. Default: none.",
    default="none",
    type=click.Choice(["none", "gzip", "snappy", "lz4", "zstd"], case_sensitive=False),
)
@click.option(
    "--batch-size",
    metavar="RECORDS",
    type=click.IntRange(1, 100_000),
    default=8000,
    help="The most records in one transaction. Default: 8000.",
)
@click.option(
    "--monitor",
    metavar="[HOST:]PORT",
    help="Serve /metrics, /healthz and /readyz, on loopback unless a host is given.",
)
@options.progress_option
@options.keyspace_options
def command(
    feed: Feed | None,
    output: str,
    group: str | None,
    duplicates: str | None,
    dead_letter: str | None,
    shadow: bool,
    drain: bool,
    share: bool,
    format: str,
    compression: str,
    batch_size: int,
    monitor: str | None,
    progress_interval: float,
    keyspace: options.KeyspaceOptions,
) -> None:
    """Republish the novel records of Kafka topics, exactly once.

    \b
      firstseen consume --brokers localhost:9092 --input news --output news-novel \\
          --db seen.db --field title --field body

    Readers of the output need isolation.level=read_committed. To add workers, run the same
    command again over a postgresql:// database. SIGTERM finishes the batch and exits.
    """
    from firstseen_consumer.kafka.patience import Patience
    from firstseen_consumer.kafka.topics import Names
    from firstseen_consumer.kafka.worker import SHADOW, Worker
    from firstseen_consumer.monitor import Monitor

    if feed is None:
        raise UsageError("name what to read: --brokers HOST:PORT --input TOPIC")
    if compression != "none":
        connection = dataclasses.replace(feed.connection, compression=compression)
        feed = feed._replace(connection=connection)
    group = group or f"firstseen-{output}"
    if shadow:
        group, keyspace = group + SHADOW, keyspace._replace(name=keyspace.name + SHADOW)
    tally = Tally(progress_interval)
    with Monitor(monitor) as watched:
        patience = Patience(watched)
        with patience.handling_signals():
            Worker(
                feed=feed,
                names=Names(feed.topics, output, duplicates, dead_letter),
                keyspace=keyspace,
                group=group,
                shadow=shadow,
                share=share,
                drain=drain,
                batch_size=batch_size,
                patience=patience,
                tally=tally,
            ).work()
    tally.log_summary()
