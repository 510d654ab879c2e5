"""`firstseen explain`: what was decided about one id, and why."""

import json
from typing import Any

import click

from firstseen.errors import Error
from firstseen_consumer import options
from firstseen_consumer.credentials import shown
from firstseen_consumer.display import json_option, show
from firstseen_consumer.existing import open_existing

_LISTED_COPIES = 20


def _headline(entry: dict[str, Any]) -> str:
    id, rule = entry["id"], entry["rule"]
    if not entry["novel"]:
        return f"{id} was dropped as a repeat of {entry['parent']}, by the rule {rule}"
    if entry["nearest"]:
        return f"{id} was novel: it resembles {entry['nearest']}, but the rule {rule} saved it"
    if entry["parent"]:
        return f"{id} was novel, with {entry['parent']} as its {rule} neighbour"
    return f"{id} was novel" + (f" ({rule})" if rule else "")


def _show(entry: dict[str, Any]) -> None:
    copies = entry["copies"]
    listed = ", ".join(copies[:_LISTED_COPIES]) + (", ..." * (len(copies) > _LISTED_COPIES))
    parent = entry["parent_origin"] and f"{entry['parent']}, from {entry['parent_origin']}"
    rows = [
        ("origin", entry["origin"]),
        ("scope", entry["scope"]),
        ("time", entry["time"]),
        ("parent", parent),
        ("similarity", None if entry["similarity"] is None else round(entry["similarity"], 3)),
        ("distance", entry["distance"]),
        ("copies", f"{len(copies):,} dropped in its favour: {listed}" if copies else None),
        ("delivered", None if entry["delivered"] else "no: its run is under way or was cut short"),
        ("forgotten", "yes, so a later copy passes" if entry["forgotten"] else None),
        ("digest", entry["digest"]),
        ("simhash", entry["simhash"]),
    ]
    show(_headline(entry), rows)


@click.command("explain", cls=options.Command)
@click.argument("id")
@options.database_options
@json_option
def command(id: str, keyspace: options.KeyspaceOptions, as_json: bool) -> None:
    """Say why a document was dropped or passed.

    ID is the document's id or, if it had none, its origin, such as news.jsonl:12. Every verdict
    on that id is shown, oldest first.
    """
    with open_existing(keyspace) as seen:
        entries = seen.explain(id)
    if not entries:
        raise Error(
            f"keyspace {keyspace.name!r} has no verdict on {shown(id)!r}. "
            "It was never read, passed unjudged, or has left the window."
        )
    for entry in entries:
        if as_json:
            click.echo(json.dumps(entry))
        else:
            _show(entry)
