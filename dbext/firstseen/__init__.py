"""Drop exact and near-duplicate documents against a keyspace in SQLite or Postgres."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from firstseen.errors import Error, RecipeMismatch, StoreError, StoreUnavailable, UsageError

if TYPE_CHECKING:
    from firstseen.fingerprint import digest, hamming, kernel, resemblance, simhash, simhashes
    from firstseen.grouping import group
    from firstseen.hamming_index import HammingIndex
    from firstseen.keyspace import Keyspace, open
    from firstseen.once import Once
    from firstseen.sql.functions import register_functions, sqlite_extension_path
    from firstseen.urls import canonical_url
    from firstseen.verdict import Hit, Verdict

__all__ = [
    "Error",
    "HammingIndex",
    "Hit",
    "Keyspace",
    "Once",
    "RecipeMismatch",
    "StoreError",
    "StoreUnavailable",
    "UsageError",
    "Verdict",
    "canonical_url",
    "digest",
    "group",
    "hamming",
    "kernel",
    "open",
    "register_functions",
    "resemblance",
    "simhash",
    "simhashes",
    "sqlite_extension_path",
]

# Modules load on first use: every sqlite-utils command imports this package as a plugin.
_MODULES = {
    "fingerprint": ("digest", "hamming", "kernel", "resemblance", "simhash", "simhashes"),
    "grouping": ("group",),
    "hamming_index": ("HammingIndex",),
    "keyspace": ("Keyspace", "open"),
    "once": ("Once",),
    "sql.functions": ("register_functions", "sqlite_extension_path"),
    "urls": ("canonical_url",),
    "verdict": ("Hit", "Verdict"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            globals()[name] = value = getattr(import_module(f".{module}", __name__), name)
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
