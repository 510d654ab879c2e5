"""The `firstseen` command: finds the subcommand and turns failures into exit codes."""

import importlib
import logging
import sys
from difflib import get_close_matches
from pathlib import Path

import click

from firstseen.errors import Error, StoreError, UsageError
from firstseen_consumer import logs

log = logging.getLogger(__name__)

FAILED, MISUSED, STORE_FAILED, INTERRUPTED, PIPE_CLOSED = 1, 2, 3, 130, 141


class Commands(click.Group):
    """Imports a command only when it is called, so that none pays for another's libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(path.stem for path in Path(__file__).with_name("commands").glob("[a-z]*.py"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        names = self.list_commands(ctx)
        if cmd_name not in names:
            nearest = get_close_matches(cmd_name, names, n=1, cutoff=0)[0]
            ctx.fail(f"No such command {cmd_name!r}. Did you mean {nearest!r}?")
        module = importlib.import_module(f"firstseen_consumer.commands.{cmd_name}")
        command: click.Command = module.command
        return command


def _print_version(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        from firstseen.fingerprint import kernel

        click.echo(f"firstseen {version('firstseen')} (kernel: {kernel()})")
        ctx.exit()


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_version,
    help="Show the version and the kernel in use, and exit.",
)
def cli() -> None:
    """Drop exact and near-duplicate documents from Kafka topics, files and SQL tables.

    \b
    See what would be dropped, then drop it:
      firstseen report news.jsonl --field title --field body
      firstseen filter news.jsonl --field title --field body --db seen.db

    \b
    Exit codes: 0 done, 1 a broker or a file failed, 2 a wrong setting or input,
    3 the database failed, 130 interrupted, 141 the output pipe was closed.
    """


def _run() -> int:
    try:
        return int(cli.main(prog_name="firstseen", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return MISUSED
    except click.UsageError as error:
        where = error.ctx.command_path if error.ctx else "firstseen"
        log.error("%s (see `%s --help`)", error.format_message(), where)
        return MISUSED
    except click.ClickException as error:
        log.error("%s", error.format_message())
        return error.exit_code
    except click.Abort:
        log.error("interrupted")
        return INTERRUPTED
    except UsageError as error:
        log.error("%s", error)
        return MISUSED
    except StoreError as error:
        log.error("%s", error)
        return STORE_FAILED
    except (Error, OSError) as error:
        log.error("%s", error)
        return FAILED
    except Exception:
        # Through the log, so that the traceback too is cleared of credentials.
        log.exception("unexpected failure")
        return FAILED


def main() -> None:
    logs.configure()
    sys.exit(_run())
