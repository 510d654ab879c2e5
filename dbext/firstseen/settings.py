"""The settings that govern deciding. Unlike the recipe, they may differ from run to run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from firstseen._core import ffi, lib
from firstseen.errors import UsageError
from firstseen.recipe import PRESETS, Recipe
from firstseen.verdict import Hit

#: Given the open transaction, the document and its hits, returns the parent or None.
Chooser = Callable[[Any, Any, list[Hit]], Hit | None]

STRICTNESS = {"loose": lib.FS_LOOSE, "normal": lib.FS_NORMAL, "strict": lib.FS_STRICT}
_IDENTITIES = {None: -1, "id": lib.FS_BY_ID, "key": lib.FS_BY_KEY}


@dataclass(frozen=True)
class Settings:
    id_field: str | None
    time_field: str | None
    window: int  # milliseconds; 0 has no end
    strictness: str
    distance: int
    threshold: float
    identity: str | None
    vector_distance: float
    vector_drop: bool
    choose: Chooser | None
    lock_timeout: float

    def __post_init__(self) -> None:
        for name, fits, expected in (
            ("strictness", self.strictness in STRICTNESS, "loose, normal or strict"),
            ("distance", self.distance in range(65), "a number of bits from 0 to 64"),
            ("threshold", 0 < self.threshold <= 1, "above 0 and at most 1"),
            ("identity", self.identity in _IDENTITIES, "id or key"),
            ("vector_distance", 0 <= self.vector_distance <= 2, "a cosine distance from 0 to 2"),
            ("choose", self.choose is None or callable(self.choose), "a function"),
            ("lock_timeout", 0.1 <= self.lock_timeout <= 86400, "from 0.1 to 86,400 seconds"),
        ):
            if not fits:
                raise UsageError(f"{name} must be {expected}, not {getattr(self, name)!r}")

    def policy(self, recipe: Recipe) -> Any:
        """The same for the C core."""
        return ffi.new(
            "fs_policy *",
            {
                "method": PRESETS[recipe.preset].method,
                "strictness": STRICTNESS[self.strictness],
                "threshold": self.threshold,
                "window": self.window,
                "identity": _IDENTITIES[self.identity],
                "vectors_drop": bool(self.vector_drop),
                "asks": self.choose is not None,
            },
        )
