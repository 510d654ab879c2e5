"""`firstseen restore`."""

import click

from firstseen.backfill import restore
from firstseen_consumer import options


@click.command("restore", cls=options.Command)
@click.option("--table", metavar="NAME", help="The rows' table, if several have been backfilled.")
@click.option("--row", "rows", metavar="ID", multiple=True, help="A marked row; repeat for more.")
@click.option("--run", metavar="NUMBER", type=int, help="A run, all of whose rows are restored.")
@options.database_options
def command(
    keyspace: options.KeyspaceOptions, table: str | None, rows: tuple[str, ...], run: int | None
) -> None:
    """Undo the marks of a backfill. No later backfill marks a restored row."""
    count = restore(keyspace.db, table, rows=rows, run=run)
    click.echo(f"restored {count:,} row{'' if count == 1 else 's'}")
