"""The TOML file: its keys are the long options, and its values are their defaults."""

import tomllib
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

import click

from firstseen.errors import UsageError


def _options(command: click.Command) -> dict[str, click.Option]:
    return {
        flag[2:]: option
        for option in command.params
        if isinstance(option, click.Option)
        for flag in option.opts
        if flag.startswith("--") and flag != "--config"
    }


def _options_of(ctx: click.Context, name: str) -> dict[str, click.Option]:
    command = _group(ctx).get_command(ctx, name)
    assert command
    return _options(command)


def _group(ctx: click.Context) -> click.Group:
    group = ctx.find_root().command
    assert isinstance(group, click.Group)
    return group


def refuse_misspelled(ctx: click.Context, variables: set[str], ours: set[str]) -> None:
    """Only near misses: the prefix is not ours alone, as Kubernetes sets FIRSTSEEN_PORT."""
    prefix = "FIRSTSEEN_"
    names = [name.removeprefix(prefix) for name in ours]
    for variable in sorted(variables):
        name = variable.removeprefix(prefix)
        nearest = get_close_matches(name, names, n=1, cutoff=0.8)
        # A secret is given by a variable, or else by an option that names its file.
        if nearest and f"{name}_FILE" not in names:
            flag = name.lower().replace("_", "-")
            if not any(flag in _options_of(ctx, c) for c in _group(ctx).list_commands(ctx)):
                raise UsageError(f"unknown variable {variable}. Did you mean {prefix}{nearest[0]}?")


def _unknown(path: str, key: str, known: Iterable[str]) -> UsageError:
    nearest = get_close_matches(key, list(known), n=1, cutoff=0)[0]
    return UsageError(f"{path}: unknown key {key!r}. Did you mean {nearest!r}?")


def _spelled(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _pairs(table: dict[str, Any], prefix: str = "") -> Iterable[str]:
    for key, value in table.items():
        if isinstance(value, dict):  # TOML reads a dotted key as nested tables
            yield from _pairs(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={_spelled(value)}"


def _as_typed(path: str, key: str, option: click.Option, value: object) -> str | list[str]:
    """The value as it would be typed after the flag, so that one parser checks both."""
    if not option.multiple:
        if isinstance(value, list | dict):
            raise UsageError(f"{path}: {key!r} takes one value, not a list or a table.")
        return _spelled(value)
    if isinstance(value, dict):
        return list(_pairs(value))
    return [_spelled(item) for item in (value if isinstance(value, list) else [value])]


def defaults(ctx: click.Context, path: str) -> dict[str, Any]:
    """What the file sets for the running command: top-level keys, then its own table."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            table = tomllib.loads(file.read())
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read {path} as TOML in UTF-8: {error}") from None

    commands = _group(ctx).list_commands(ctx)
    ours = _options(ctx.command)
    shared, own = {}, {}
    for key, value in table.items():
        if key in commands and isinstance(value, dict):
            section = {name.replace("_", "-"): item for name, item in value.items()}
            known = _options_of(ctx, key)
            for name in section.keys() - known.keys():
                raise _unknown(f"{path} [{key}]", name, known)
            if key == ctx.info_name:
                own = section
        elif (flag := key.replace("_", "-")) in ours:
            shared[flag] = value
        elif not any(flag in _options_of(ctx, name) for name in commands):
            flags = [flag for name in commands for flag in _options_of(ctx, name)]
            raise _unknown(path, key, [*commands, *flags])
    return {
        str(ours[key].name): _as_typed(path, key, ours[key], value)
        for key, value in (shared | own).items()
    }
