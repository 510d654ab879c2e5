"""Options that commands share. Each is set by the file, the environment or a flag, last winning."""

import functools
import importlib
import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import firstseen
from firstseen.errors import UsageError
from firstseen_consumer import logs

if TYPE_CHECKING:
    from firstseen.keyspace import Keyspace

Callback = Callable[..., Any]


def _read_config(ctx: click.Context, _: click.Parameter, path: str | None) -> None:
    if path:
        from firstseen_consumer import config

        ctx.default_map = config.defaults(ctx, path)


class Command(click.Command):
    """Adds --config and the log options, and gives every option a FIRSTSEEN_ variable."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += [
            click.Option(
                ["--config"],
                metavar="FILE.toml",
                is_eager=True,
                expose_value=False,
                callback=_read_config,
                help="Read options from this file. FIRSTSEEN_* variables and flags override it.",
            ),
            click.Option(
                ["--log-format"],
                type=one_of("plain", "json"),
                default="plain",
                help="How log lines are written to stderr.",
            ),
            click.Option(
                ["--log-level"],
                type=one_of("debug", "info", "warning", "error"),
                metavar="LEVEL",
                default="info",
                help="debug, info (default), warning or error.",
            ),
        ]
        for option in self.params:
            if isinstance(option, click.Option) and not option.envvar:
                flag = next(flag for flag in option.opts if flag.startswith("--"))
                option.envvar = "FIRSTSEEN_" + flag[2:].upper().replace("-", "_")

    def invoke(self, ctx: click.Context) -> Any:
        logs.configure(ctx.params.pop("log_format"), ctx.params.pop("log_level"))
        ours = {str(option.envvar) for option in self.params}
        if others := {name for name in os.environ if name.startswith("FIRSTSEEN_")} - ours:
            from firstseen_consumer import config

            config.refuse_misspelled(ctx, others, ours)
        return super().invoke(ctx)


class KeyspaceOptions(NamedTuple):
    """The arguments of `firstseen.open`. `settings` has only those that the user gave."""

    db: str
    name: str
    settings: dict[str, Any]

    def open(self, **overrides: Any) -> "Keyspace":
        return firstseen.open(self.db, self.name, **(self.settings | overrides))


def _import_function(ctx: click.Context, _: click.Parameter, name: str | None) -> Callback | None:
    if name is None:
        return None
    module, _colon, attribute = name.partition(":")
    if not module or not attribute:
        raise click.BadParameter("write it as module:function.")
    sys.path.append(os.getcwd())
    try:
        function = getattr(importlib.import_module(module), attribute)
    except Exception as error:
        raise click.BadParameter(f"cannot load {name}: {error!r}.") from None
    if not callable(function):
        raise click.BadParameter(f"{name} is not a function.")

    def choose(*args: Any) -> Any:
        try:
            return function(*args)
        except Exception as error:
            raise UsageError(
                f"--choose {name} raised {error!r}. Its batch was neither stored nor published."
            ) from error

    return choose


def decorated(function: Callback, decorators: Sequence[Callable[[Callback], Callback]]) -> Callback:
    """As if the decorators stood above the function, in this order."""
    for decorator in reversed(decorators):
        function = decorator(function)
    return function


def _setting(flag: str, name: str, metavar: str | None, text: str, **how: Any) -> tuple[str, Any]:
    return name, click.option(flag, name, metavar=metavar, help=text, default=None, **how)


def one_of(*words: str) -> click.Choice[str]:
    return click.Choice(words, case_sensitive=False)


# fmt: off
_SETTINGS = dict([
    _setting("--preset", "preset", "NAME",
             "What makes a repeat: text (default), exact, simhash, pages, links or search."),
    _setting("--field", "fields", "PATH",
             "A field to compare; repeat for more. Dots reach into nested values.", multiple=True),
    _setting("--optional-field", "optional_fields", "PATH",
             "A field that the first records may all lack.", multiple=True),
    _setting("--id-field", "id_field", "PATH", "Names a document. Default: id, else its origin."),
    _setting("--url-field", "url_field", "PATH", "Holds a document's URL."),
    _setting("--scope-field", "scope_field", "PATH", "Compare only documents that agree on this."),
    _setting("--time-field", "time_field", "PATH", "Holds the event time that --window runs on."),
    _setting("--window", "window", "SPAN", "Forget documents after this long: 90m, 12h, 7d."),
    _setting("--strictness", "strictness", None, "A stricter setting drops less. Default: normal.",
             type=one_of("loose", "normal", "strict")),
    _setting("--distance", "distance", "BITS",
             "Preset simhash: the most bits in which a repeat differs. Default: 3.", type=int),
    _setting("--threshold", "threshold", "SHARE",
             "Preset search: the least similarity of two titles. Default: 0.8.", type=float),
    _setting("--strict-urls/--no-strict-urls", "strict_urls", None, "Compare URLs whole."),
    _setting("--tracking", "tracking", "NAME",
             "One more URL parameter to ignore; repeat for more.", multiple=True),
    _setting("--identity", "identity", None,
             "Pass each change to an id or a Kafka key; drop only unchanged repeats.",
             type=one_of("id", "key")),
    _setting("--vector-field", "vector_field", "PATH", "Holds a document's embedding."),
    _setting("--vector-model", "vector_model", "NAME", "The model that made the embeddings."),
    _setting("--vector-distance", "vector_distance", "DISTANCE",
             "The largest cosine distance of a neighbour: 0.1, or 0.02 to drop.", type=float),
    _setting("--vector-drop/--no-vector-drop", "vector_drop", None,
             "Drop a document that has a neighbour, instead of annotating it."),
    _setting("--choose", "choose", "MODULE:FUNCTION",
             "Picks the parent among the verified hits, or none.", callback=_import_function),
    _setting("--lock-timeout", "lock_timeout", "SECONDS",
             "How long to wait for another worker. Default: 30.",
             type=click.FloatRange(min=0, min_open=True)),
    _setting("--adopt/--no-adopt", "adopt", None,
             "Add the keyspace's tables to a SQLite file that holds other tables."),
])
# fmt: on


def _gathering(names: list[str], db_required: bool) -> Callable[[Callback], Callback]:
    def decorate(function: Callback) -> Callback:
        @functools.wraps(function)
        def gather(db: str | None, keyspace: str, **given: Any) -> Any:
            if db_required and not db:
                raise UsageError(
                    "name the database that remembers what was seen: "
                    "--db seen.db or --db postgresql://host/name"
                )
            values = {name: given.pop(name) for name in names}
            settings = {name: value for name, value in values.items() if value not in (None, ())}
            return function(keyspace=KeyspaceOptions(db or "", keyspace, settings), **given)

        decorators = [
            click.option("--db", metavar="PATH|URL", help="A SQLite file or a postgresql:// URL."),
            click.option(
                "--keyspace",
                metavar="NAME",
                default="default",
                help="The memory to use within the database. Default: default.",
            ),
            *(_SETTINGS[name] for name in names),
        ]
        return decorated(gather, decorators)

    return decorate


# Each passes the command one argument, `keyspace: KeyspaceOptions`.
keyspace_options = _gathering(list(_SETTINGS), db_required=True)
trial_options = _gathering(list(_SETTINGS), db_required=False)
database_options = _gathering([], db_required=True)

progress_option = click.option(
    "--progress-interval",
    metavar="SECONDS",
    type=click.FloatRange(min=0, min_open=True),
    default=30.0,
    help="How often to log a progress line. Default: 30.",
)
