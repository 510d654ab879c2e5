"""`firstseen index`."""

import click

from firstseen.errors import UsageError
from firstseen.sql.search import index_keyspaces, index_table
from firstseen_consumer import options


@click.command("index", cls=options.Command)
@click.option("--table", metavar="NAME", help="A table of your own. Default: the keyspaces.")
@click.option("--column", metavar="NAME", help="Its column of fingerprints. Default: simhash.")
@options.database_options
def command(keyspace: options.KeyspaceOptions, table: str | None, column: str | None) -> None:
    """Index fingerprints for SQL queries, and print the query that searches them.

    Without --table, index the id, digest and simhash of every keyspace in the database.
    Writers wait while the indexes are built.
    """
    if table is not None:
        click.echo(index_table(keyspace.db, table, column or "simhash"))
    elif column is not None:
        raise UsageError("--column needs --table")
    else:
        click.echo(index_keyspaces(keyspace.db))
