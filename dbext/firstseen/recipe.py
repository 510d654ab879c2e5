"""The recipe: every setting that shapes a fingerprint. A keyspace keeps one for life."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

from firstseen._core import lib
from firstseen.errors import RecipeMismatch, UsageError


class Preset(NamedTuple):
    method: int
    digest_rule: str  # the name of the rule that drops an equal digest
    resemblance_rule: str  # and of the one that drops what the method finds


PRESETS = {
    "text": Preset(lib.FS_TEXT, "exact", "near"),
    "exact": Preset(lib.FS_EXACT, "exact", "exact"),
    "simhash": Preset(lib.FS_SIMHASH, "exact", "simhash"),
    "pages": Preset(lib.FS_TEXT, "exact", "near"),
    "links": Preset(lib.FS_EXACT, "url", "url"),
    "search": Preset(lib.FS_TITLE, "url", "title"),
}


@dataclass(frozen=True)
class Recipe:
    preset: str = "text"
    fields: tuple[str, ...] = ()
    url_field: str | None = None
    scope_field: str | None = None
    strict_urls: bool = False
    tracking: tuple[str, ...] = ()
    vector_field: str | None = None
    vector_model: str | None = None
    #: The fields that a new keyspace does not insist on seeing. They shape no fingerprint.
    optional_fields: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def new(cls, given: Mapping[str, Any]) -> "Recipe":
        """The recipe of a new keyspace."""
        if given.get("preset") == "search":
            given = {"fields": ("title",), "url_field": "url", **given}
        recipe = cls(**given)
        if recipe.preset not in PRESETS:
            raise UsageError(
                f"no preset is named {recipe.preset!r}: use one of {', '.join(PRESETS)}"
            )
        if len(set(recipe.fields)) < len(recipe.fields):
            raise UsageError(f"name each field once, not {', '.join(recipe.fields)}")
        if not all(name and name.isprintable() for name in recipe.fields):
            raise UsageError(f"{recipe.fields!r} holds an empty or unprintable field name")
        if recipe.preset == "search" and len(recipe.fields) > 1:
            raise UsageError("the search preset reads one content field, the title: name only that")
        return recipe

    @classmethod
    def stored(cls, keyspace: str, scheme: int, text: str, given: Mapping[str, Any]) -> "Recipe":
        """A keyspace's own recipe, provided that the settings given agree with it."""
        if scheme != lib.FS_SCHEME:
            raise RecipeMismatch(
                f"keyspace {keyspace!r} holds fingerprints of scheme {scheme}, and this release "
                f"makes scheme {lib.FS_SCHEME}: upgrade firstseen"
            )
        stored: dict[str, Any] = json.loads(text)
        stored |= {name: tuple(value) for name, value in stored.items() if isinstance(value, list)}
        recipe = cls(**stored)
        differences = [
            f"{name} {_shown(getattr(recipe, name))}, not {_shown(value)}"
            for name, value in given.items()
            if name != "optional_fields" and value != getattr(recipe, name)
        ]
        if differences:
            raise RecipeMismatch(
                f"keyspace {keyspace!r} was made with {'; '.join(differences)}. Its fingerprints "
                "would not match this recipe's: use the same settings, or another keyspace"
            )
        return recipe

    def settings(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.compare}

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @cached_property
    def is_plain(self) -> bool:
        """Whether it names no content, so that each document is itself the text or the URL."""
        return not self.fields and not (self.preset == "links" and self.url_field)

    @property
    def reads(self) -> tuple[str, ...]:
        others = (self.url_field, self.scope_field, self.vector_field)
        return (*self.fields, *filter(None, others))

    def parsers(self) -> dict[str, str]:
        """The outside parsers that shape its fingerprints, with their versions."""
        found = {}
        if self.preset == "pages":
            from firstseen import pages

            found["html"] = pages.parser()
        if self.url_field or self.preset == "links":
            from firstseen import urls

            found["url"] = urls.parser()
        return found


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
