"""`firstseen filter`: the novel records of files or stdin, to stdout."""

import gc
import logging
import sys
from contextlib import ExitStack, closing

import click

from firstseen.errors import UsageError
from firstseen_consumer import options
from firstseen_consumer.cli import PIPE_CLOSED
from firstseen_consumer.files.options import FORMATS, file_options, inputs
from firstseen_consumer.files.output import Output
from firstseen_consumer.files.progress import progress
from firstseen_consumer.files.runner import run_files
from firstseen_consumer.files.sink import Sink
from firstseen_consumer.files.source import Source
from firstseen_consumer.paths import File, refuse_overlap
from firstseen_consumer.tally import Tally

log = logging.getLogger(__name__)


def _check_streams(files: tuple[str, ...], verdicts: str | None, db: str) -> None:
    if not sys.stdout:
        raise UsageError("stdout is closed. Redirect it to /dev/null instead.")
    if verdicts == "-":
        raise UsageError("--verdicts needs a file name: stdout carries the records.")
    outputs: dict[str, File] = {"stdout": sys.stdout.fileno()}
    if verdicts:
        outputs["--verdicts"] = verdicts
    refuse_overlap(outputs, inputs(files), db)


@click.command("filter", cls=options.Command)
@file_options(FORMATS)
@click.option(
    "--verdicts",
    type=click.Path(dir_okay=False, readable=False, writable=True),
    help="Write each record's verdict here, as a JSON line.",
)
@options.keyspace_options
@options.progress_option
def command(
    files: tuple[str, ...],
    format: str | None,
    encoding: str,
    verdicts: str | None,
    keyspace: options.KeyspaceOptions,
    progress_interval: float,
) -> int:
    """Print the novel records of files or stdin, unchanged.

    Reads JSON Lines, JSON arrays, CSV, TSV and text lines, gzipped or not. What was printed is
    remembered, so a second run prints only what is new. An interrupted run loses nothing.

    \b
      firstseen filter news.jsonl --field title --field body --db seen.db > new.jsonl
      tail -f app.log | firstseen filter --preset exact --db seen.db
    """
    files = files or ("-",)
    _check_streams(files, verdicts, keyspace.db)
    sources = [Source(file, encoding) for file in files]
    tally = Tally(progress_interval)
    # A batch makes thousands of containers and no cycles: let it come and go between collections.
    gc.set_threshold(100_000)
    try:
        with ExitStack() as stack:
            seen = stack.enter_context(keyspace.open())
            verdict_sink = stack.enter_context(closing(Sink.create(verdicts))) if verdicts else None
            output = stack.enter_context(closing(Output(Sink(sys.stdout.fileno(), "stdout"))))
            advance = stack.enter_context(progress(sources, tally))
            batches = run_files(seen, sources, format, output, verdict_sink)
            for batch in stack.enter_context(closing(batches)):
                tally.add(batch)
                advance()
    except BrokenPipeError:
        log.info("the reader closed the pipe; the next run prints what it did not take")
        return PIPE_CLOSED
    tally.log_summary()
    return 0
