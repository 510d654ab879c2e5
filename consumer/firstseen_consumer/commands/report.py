"""`firstseen report`: one HTML page on what would be dropped."""

import logging
import sys

import click

from firstseen.documents import check_fields
from firstseen.errors import UsageError
from firstseen_consumer import options
from firstseen_consumer.files.options import FORMATS, file_options, inputs
from firstseen_consumer.files.source import Source
from firstseen_consumer.kafka.options import Feed, feed_options
from firstseen_consumer.paths import refuse_overlap
from firstseen_consumer.report.sample import of_files, of_topics

log = logging.getLogger(__name__)


@click.command("report", cls=options.Command)
@file_options(
    [*FORMATS, "avro", "protobuf"],
    help="Files: jsonl, json, csv, tsv or text. Topics: json, text, avro or protobuf.",
    metavar="FORMAT",
)
@click.option(
    "--out",
    "-o",
    type=click.Path(dir_okay=False, readable=False, writable=True, allow_dash=True),
    default="firstseen-report.html",
    help="Where to write the page; - for stdout. Default: firstseen-report.html.",
)
@click.option(
    "--limit",
    metavar="COUNT",
    type=click.IntRange(min=1),
    default=50_000,
    help="Judge the first COUNT records of files, or the newest of topics. Default: 50000.",
)
@click.option(
    "--source-field", metavar="PATH", help="Count by this field, instead of by file or partition."
)
@options.trial_options
@feed_options
def command(
    files: tuple[str, ...],
    format: str | None,
    encoding: str,
    out: str,
    limit: int,
    source_field: str | None,
    keyspace: options.KeyspaceOptions,
    feed: Feed | None,
) -> None:
    """Write an HTML page on what would be dropped from files or a topic.

    It judges a sample in memory. No database is opened, whatever --db says, and no offset moves.

    \b
      firstseen report news.jsonl --field title --field body
      firstseen report --brokers localhost:9092 --input news --field title --field body
    """
    from firstseen_consumer.report.page import render
    from firstseen_consumer.report.trial import throwaway

    # Files win, since the topic may come from a file of settings shared with `consume`.
    topics = None if files else feed
    if not topics and format in ("avro", "protobuf"):
        raise UsageError(f"--format {format} is for topics. A file is one of {', '.join(FORMATS)}.")
    paths = () if topics else files or ("-",)
    refuse_overlap(
        {"--out": sys.stdout.fileno() if out == "-" else out}, inputs(paths), keyspace.db
    )
    settings = (topics.defaults if topics else {}) | keyspace.settings
    if settings.pop("choose", None):
        log.warning("--choose is left out of the report, which has no database to give it")
    # Every trial would repeat the library's warnings, and the page counts what they are about.
    logging.getLogger("firstseen").setLevel(logging.ERROR)

    with throwaway(settings) as seen:
        if topics:
            sample = of_topics(topics, seen, limit)
        else:
            sample = of_files([Source(path, encoding) for path in paths], format, seen, limit)
        if not sample.documents:
            raise UsageError("the input holds no records, so there is nothing to report.")
        seen.check_fields(sample.documents)
    check_fields(sample.documents, [source_field] if source_field else [], plain=False)
    page, tally = render(sample, seen.recipe, settings, source_field)
    try:
        with click.open_file(out, "wb") as file:
            file.write(page.encode(errors="replace"))
    except OSError as error:
        raise UsageError(f"cannot write {out}: {error.strerror}.") from None
    log.info("wrote %s: %s", out, str(tally), extra={"data": tally.as_dict()})
