"""The SQL functions on a Python connection to SQLite."""

import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from firstseen import _core
from firstseen._core import ffi, lib
from firstseen.errors import UsageError

log = logging.getLogger(__name__)

BUILT = Path(_core.__file__).parent  # Holds what the build installs, also in an editable install.

_Value = int | float | str | bytes | None


def sqlite_extension_path() -> str:
    """The loadable extension, for `.load` in the sqlite3 shell or for any other program."""
    return str(BUILT / ("libfirstseen.dylib" if sys.platform == "darwin" else "libfirstseen.so"))


def register_functions(connection: Any) -> None:
    """Give a `sqlite3` connection the SQL functions, whether or not it can load extensions."""
    if not hasattr(connection, "load_extension"):
        connection.create_function("hamming", 2, _hamming, deterministic=True)
        position = 0
        while function := lib.fs_sql_function_at(position):
            name = ffi.string(function.name).decode()
            call = _on_texts(name, getattr(lib, f"fs_sql_{name}"))
            connection.create_function(name, function.arguments, call, deterministic=True)
            position += 1
        return
    # Only trying tells whether the owner of the connection allows loading, which must stay as is.
    try:
        connection.load_extension(sqlite_extension_path())
    except connection.OperationalError as error:
        if "not authorized" not in str(error):
            raise
        connection.enable_load_extension(True)
        try:
            connection.load_extension(sqlite_extension_path())
        finally:
            connection.enable_load_extension(False)


def _failure(name: str, cause: str) -> UsageError:
    # The sqlite3 module replaces the message of an exception with one of its own.
    log.error("%s(): %s", name, cause)
    return UsageError(cause)


def _fingerprint(value: _Value) -> int:
    number = int(value) if isinstance(value, str) and value.removeprefix("-").isdecimal() else value
    if isinstance(number, int) and -(1 << 63) <= number < 1 << 63:
        return number
    raise _failure("hamming", "give two signed 64-bit integers, such as simhash() returns")


def _hamming(a: _Value, b: _Value) -> int | None:
    if type(a) is not int or type(b) is not int:
        if a is None or b is None:
            return None
        a, b = _fingerprint(a), _fingerprint(b)
    return ((a ^ b) & 0xFFFF_FFFF_FFFF_FFFF).bit_count()


def _on_texts(name: str, function: Callable[..., Any]) -> Callable[..., _Value]:
    result = ffi.new("fs_sql_result *")  # SQLite runs one function at a time on a connection.

    def call(*values: _Value) -> _Value:
        if None in values:
            return None
        texts = []
        for value in values:
            if isinstance(value, float):
                raise _failure(name, "a REAL has no one spelling: CAST it AS TEXT")
            data = value if isinstance(value, bytes) else str(value).encode()
            texts.append((ffi.from_buffer(data), len(data)))
        if error := function(texts, len(texts), result):
            raise _failure(name, ffi.string(error).decode())
        if result.type == lib.FS_SQL_HEX:
            return str(ffi.string(result.hex).decode())
        number: int | float = result.real if result.type == lib.FS_SQL_REAL else result.integer
        return number

    return call
