"""The sqlite-utils plugin. Every user of sqlite-utils loads it, so it must stay light."""

from contextlib import suppress
from typing import Any

from sqlite_utils import hookimpl

from firstseen.sql.functions import register_functions


@hookimpl
def prepare_connection(conn: Any) -> None:
    # A connection that has the functions already cannot replace them while a query is running.
    with suppress(conn.OperationalError):
        register_functions(conn)
