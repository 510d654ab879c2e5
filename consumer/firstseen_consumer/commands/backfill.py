"""`firstseen backfill`."""

import json
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from firstseen import backfill
from firstseen.backfill.job import Progress
from firstseen_consumer import options

log = logging.getLogger(__name__)


@contextmanager
def _progress(interval: float) -> Iterator[Progress]:
    """A bar on a terminal; elsewhere, a line now and then."""
    if sys.stderr.isatty() and log.isEnabledFor(logging.INFO):
        from tqdm.contrib.logging import tqdm_logging_redirect

        with tqdm_logging_redirect(unit=" rows", unit_scale=True, leave=False) as bar:

            def advance(rows: int, total: int, repeats: int) -> None:
                bar.total = total
                bar.set_postfix_str(f"{repeats:,} repeats", refresh=False)
                bar.update(rows - bar.n)

            yield advance
        return
    logged = time.monotonic()

    def write(rows: int, total: int, repeats: int) -> None:
        nonlocal logged
        if time.monotonic() - logged >= interval:
            logged = time.monotonic()
            data = {"event": "progress", "rows": rows, "total": total, "repeats": repeats}
            line = f"so far {rows:,} of {total:,} rows, {repeats:,} repeats"
            log.info(line, extra={"data": data})

    yield write


@click.command("backfill", cls=options.Command)
@click.option("--table", metavar="NAME", required=True, help="A table in the database of --db.")
@click.option(
    "--key",
    metavar="COLUMN",
    multiple=True,
    help="Orders and names the rows; repeat for more columns. Default: the primary key.",
)
@click.option("--flag-column", metavar="COLUMN", help="Also clear this flag in each marked row.")
@click.option("--flag-bit", metavar="N", type=int, help="The one bit to clear; 0 is the lowest.")
@click.option("--seed/--no-seed", default=True, help="Add the rows to the keyspace. Default: yes.")
@click.option("--dry-run", is_flag=True, help="Write nothing; count what would be marked.")
@options.progress_option
@options.keyspace_options
def command(
    keyspace: options.KeyspaceOptions,
    table: str,
    seed: bool,
    dry_run: bool,
    progress_interval: float,
    **given: Any,
) -> None:
    """Mark the rows of a table that repeat earlier rows, and seed the keyspace.

    Marks go to the table TABLE_marks, and the view TABLE_kept has the rows that remain.
    After a kill, the same command goes on where it stopped. `firstseen restore` undoes it.
    """
    with _progress(progress_interval) as progress:
        given |= keyspace.settings | {"keyspace": keyspace.name, "progress": progress}
        if dry_run:
            result = backfill.dry_run(keyspace.db, table, **given)
        else:
            result = backfill.backfill(keyspace.db, table, seed=seed, **given)
    click.echo(json.dumps(result, ensure_ascii=False))
