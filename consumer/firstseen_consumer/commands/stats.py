"""`firstseen stats`: what a keyspace holds."""

import json
from typing import Any

import click

from firstseen_consumer import options
from firstseen_consumer.display import json_option, show
from firstseen_consumer.existing import open_existing
from firstseen_consumer.tally import breakdown


def _recipe(recipe: dict[str, Any]) -> str:
    return "; ".join(
        f"{name} {', '.join(value) if isinstance(value, list) else value}"
        for name, value in recipe.items()
        if value
    )


@click.command("stats", cls=options.Command)
@options.database_options
@json_option
def command(keyspace: options.KeyspaceOptions, as_json: bool) -> None:
    """Show a keyspace's recipe and its verdicts by rule."""
    with open_existing(keyspace) as seen:
        stats = seen.stats()
    if as_json:
        click.echo(json.dumps(stats))
        return
    rows = [
        ("recipe", _recipe(stats["recipe"])),
        ("scheme", stats["scheme"]),
        ("parsers", ", ".join(stats["parsers"].values())),
        ("serves", stats["destination"]),
        ("novel", f"{stats['novel']:,}{breakdown(stats['novel_by_rule'])}"),
        ("dropped", f"{stats['dropped']:,}{breakdown(stats['dropped_by_rule'])}"),
        ("forgotten", f"{stats['forgotten']:,}"),
        ("scopes", f"{stats['scopes']:,}"),
        ("oldest", stats["oldest"]),
        ("newest", stats["newest"]),
    ]
    show(f"keyspace {stats['keyspace']}", rows)
