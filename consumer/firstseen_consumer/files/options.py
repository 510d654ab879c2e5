"""The options of the commands that read files."""

import codecs
import sys
from collections.abc import Callable, Sequence

import click

from firstseen.errors import UsageError
from firstseen_consumer.options import Callback, decorated, one_of
from firstseen_consumer.paths import File

FORMATS = ["jsonl", "json", "csv", "tsv", "text"]


def _codec(ctx: click.Context, _: click.Parameter, name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise click.BadParameter(f"{name!r} is no text encoding. Try cp1252 or utf-16.") from None
    return codecs.lookup(name).name.removesuffix("-sig")


def inputs(files: tuple[str, ...]) -> list[File]:
    if "-" in files and not sys.stdin:
        raise UsageError("stdin is closed. Name a file to read.")
    return [sys.stdin.fileno() if file == "-" else file for file in files]


def file_options(
    formats: Sequence[str],
    help: str = "The files' form. Default: by the file's name, else by its first bytes.",
    metavar: str | None = None,
) -> Callable[[Callback], Callback]:
    """Passes the command `files`, `format` and `encoding`."""
    readable = click.Path(exists=True, dir_okay=False, allow_dash=True)
    decorators = [
        click.argument("files", metavar="[FILE]...", nargs=-1, type=readable),
        click.option("--format", type=one_of(*formats), metavar=metavar, help=help),
        click.option(
            "--encoding",
            metavar="NAME",
            default="utf-8",
            callback=_codec,
            help="The files' text encoding. Default: utf-8.",
        ),
    ]
    return lambda function: decorated(function, decorators)
