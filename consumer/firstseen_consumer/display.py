"""Prints labelled values for a person to read."""

from collections.abc import Iterable

import click


def _printable(text: str) -> str:
    """Ids come from documents, and must not steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def show(title: str, rows: Iterable[tuple[str, object]]) -> None:
    """Rows without a value are left out."""
    click.echo(_printable(title))
    for label, value in rows:
        if value not in (None, ""):
            click.echo(f"  {label:<12}{_printable(str(value))}")


json_option = click.option(
    "--json/--no-json", "as_json", help="Print JSON instead of text for people."
)
