"""`firstseen group`: one result for each group of search results, as JSON on stdout."""

import json
import logging
import sys

import click

from firstseen.errors import UsageError
from firstseen.grouping import group
from firstseen_consumer import options
from firstseen_consumer.credentials import shown
from firstseen_consumer.decode import Document
from firstseen_consumer.files import formats
from firstseen_consumer.files.header import Columns
from firstseen_consumer.files.options import FORMATS, file_options
from firstseen_consumer.files.source import Source

log = logging.getLogger(__name__)

_COLUMNS = Columns(required=("title", "url"), optional=("description", "source"), vector=None)
_SKIPS_LOGGED = 10


@click.command("group", cls=options.Command)
@file_options([name for name in FORMATS if name != "text"])
@click.option(
    "--threshold",
    metavar="SHARE",
    default=0.8,
    help="The least similarity of two titles on one host. Default: 0.8.",
)
@click.option("--strict-urls/--no-strict-urls", help="Compare URLs whole.")
@click.option("--tracking", metavar="NAME", multiple=True, help="One more URL parameter to ignore.")
def command(
    files: tuple[str, ...],
    format: str | None,
    encoding: str,
    threshold: float,
    strict_urls: bool,
    tracking: tuple[str, ...],
) -> None:
    """Group search results by URL and title, and print one of each group.

    Records have a title and a url, and perhaps a description and a source. No database is used.

    \b
      firstseen group north.json south.csv > grouped.json
    """
    records: list[Document] = []
    origins: list[str] = []
    sources = [Source(file, encoding) for file in files or ("-",)]
    for batch in formats.read(sources, format, _COLUMNS):
        records += batch.documents
        name = shown(batch.form.source.name)
        origins += [f"{name}:{position}" for position in batch.positions]
    grouped = group(records, threshold, strict_urls=strict_urls, tracking=tracking)
    skipped = grouped["skipped"]
    if records and not grouped["results"]:
        fields = ", ".join(list(records[0])[:50]) if isinstance(records[0], dict) else "no fields"
        raise UsageError(
            f"no record has text in both title and url; {origins[0]} has: {fields}. "
            "Give one record for each result, with fields of those names."
        )
    for skip in skipped:
        skip["origin"] = origins[skip["index"]]
    for skip in skipped[:_SKIPS_LOGGED]:
        log.warning("skipped %s: %s", skip["origin"], skip["reason"])
    if len(skipped) > _SKIPS_LOGGED:
        log.warning("skipped %d records in all; the output lists them", len(skipped))
    # A lone surrogate leaves as the JSON escape that it came in.
    text = json.dumps(grouped, ensure_ascii=False, indent=2)
    sys.stdout.buffer.write(text.encode(errors="backslashreplace") + b"\n")
