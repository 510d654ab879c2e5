"""Fingerprints of text, from the C core. docs/fingerprints.md defines them."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import count, islice, takewhile
from typing import Any

from firstseen import _objects
from firstseen._core import ffi, lib
from firstseen.errors import UsageError

_OUT_OF_MEMORY = "not enough memory to fingerprint this text: pass less of it at a time"
_TEXTS = ffi.typeof("fs_text[]")
_ALL_BITS = (1 << 64) - 1
_signed_simhash = lib.fs_signed_simhash

# Few enough texts a call that their bytes are still in the cache when C reads them.
_TEXTS_A_CALL = 256


def _plain(value: Any) -> object:
    """What stands in JSON for a value of another type. Different values must stay different."""
    if isinstance(value, bytes | bytearray | memoryview):
        return str(value, "utf-8", "surrogateescape")
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(map(_to_json, value))
    if hasattr(value, "tolist"):  # the str of a long array leaves out its middle
        return value.tolist()
    if str(value) == object.__repr__(value):  # an address, which the next object may get too
        raise UsageError(f"cannot compare a {type(value).__name__}: turn the field into text first")
    return str(value)


_to_json = json.JSONEncoder(
    ensure_ascii=False, sort_keys=True, separators=(",", ":"), default=_plain
).encode


def kernel() -> str:
    """The kernel in use: "avx2", "neon" or "portable". FIRSTSEEN_KERNEL forces one."""
    return str(ffi.string(lib.fs_kernel_name()), "ascii")


def kernels() -> list[str]:
    """The kernels that this processor runs, best first."""
    names = takewhile(bool, map(lib.fs_kernel_available, count()))
    return [str(ffi.string(name), "ascii") for name in names]


def as_text(value: object) -> str:
    """A field's value as it is compared: None is empty, and what is not text is compact JSON."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, dict | list | tuple | int | float):
        return _to_json(value)
    return as_text(_plain(value))


def utf8(text: str | bytes) -> bytes:
    """Text as the core reads it. A lone surrogate becomes three invalid bytes of its own."""
    if isinstance(text, str):
        return text.encode("utf-8", "surrogatepass")
    if isinstance(text, bytes):
        return text
    raise TypeError(f"expected str or bytes, not {type(text).__name__}")


def text_table(columns: Sequence[Sequence[str | bytes]]) -> tuple[Any, object]:
    """Lists of texts as an `fs_text *`, a row at a time, and what to hold while it is in use."""
    table, owners = _objects.texts(columns)
    return ffi.from_buffer(_TEXTS, table), owners


def simhash(text: str | bytes, *, fold_digits: bool = False) -> int:
    """The 64-bit simhash, signed, as the databases store it. That of a blank text is 0."""
    data = utf8(text)
    result: int = _signed_simhash(data, len(data), fold_digits)
    if not result and ffi.errno:
        raise MemoryError(_OUT_OF_MEMORY)
    return result


def simhashes(texts: Iterable[str | bytes], *, fold_digits: bool = False) -> list[int]:
    """The simhash of each text. Other threads run meanwhile."""
    if isinstance(texts, str | bytes):
        raise TypeError("simhashes takes a list of texts: for one text, call simhash")
    results: list[int] = []
    remaining = iter(texts)
    while some := list(islice(remaining, _TEXTS_A_CALL)):
        table, _owners = text_table([some])
        out = ffi.new("uint64_t[]", len(some))
        if lib.fs_simhashes(table, len(some), fold_digits, out):
            raise MemoryError(_OUT_OF_MEMORY)
        results += ffi.unpack(ffi.cast("int64_t *", out), len(some))
    return results


def hamming(a: int, b: int) -> int:
    """The number of bits in which two simhashes, signed or unsigned, differ."""
    return ((a ^ b) & _ALL_BITS).bit_count()


def resemblance(a: str | bytes, b: str | bytes) -> float:
    """The share of their shingles that two texts have in common; 0 if either is blank."""
    first, second, result = utf8(a), utf8(b), ffi.new("double *")
    if lib.fs_resemblance(first, len(first), second, len(second), result):
        raise MemoryError(_OUT_OF_MEMORY)
    return float(result[0])


def digest(fields: Mapping[str, object]) -> str:
    """The exact digest of these fields, in this order, in hex."""
    values = [v if isinstance(v, bytes) else as_text(v) for v in fields.values()]
    texts, _owners = text_table([[*map(_name, fields), *values]])
    result = ffi.new("uint8_t[32]")
    if lib.fs_digest(texts, texts + len(values), len(values), result) < 0:
        raise MemoryError(_OUT_OF_MEMORY)
    return bytes(ffi.buffer(result)).hex()


def fingerprint(
    method: int,
    names: tuple[str, ...],
    columns: Sequence[Sequence[str | bytes]],
    fold_digits: bool = False,
) -> Any:
    """The `fs_prints *` of a batch. `columns` has a list for each name."""
    if len(columns) != len(names):
        raise ValueError(f"{len(columns)} columns do not make documents with the fields {names}")
    values, _owners = text_table(columns)
    recipe = _recipe(method, names, fold_digits)
    if not (prints := lib.fs_fingerprint(recipe[0], values, len(columns[0]))):
        raise MemoryError(_OUT_OF_MEMORY)
    return ffi.gc(prints, lib.fs_prints_free)


@lru_cache
def _recipe(method: int, names: tuple[str, ...], fold_digits: bool) -> tuple[Any, ...]:
    """The `fs_recipe *`, and what it points into."""
    if not names or (method == lib.FS_TITLE and len(names) != 3):
        raise ValueError(f"this method cannot read the fields {names}")
    strings = [ffi.new("char[]", _name(name)) for name in names]
    pointers = ffi.new("char *[]", strings)
    return ffi.new("fs_recipe *", (method, fold_digits, len(names), pointers)), pointers, strings


def _name(name: str) -> bytes:
    data = utf8(name)
    if 0 in data:
        raise UsageError(f"the field name {name!r} holds a NUL character: rename the field")
    return data


if (_forced := os.environ.get("FIRSTSEEN_KERNEL")) and _forced != kernel():
    raise UsageError(
        f"FIRSTSEEN_KERNEL is {_forced!r}, which this processor does not run: "
        f"unset it, or choose one of {', '.join(kernels())}"
    )
