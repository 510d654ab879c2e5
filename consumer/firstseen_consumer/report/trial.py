"""Judges a sample in a throwaway keyspace, at the user's settings and one step to either side."""

from typing import Any, NamedTuple

import firstseen
from firstseen.delivery import Origins
from firstseen.keyspace import Keyspace
from firstseen.recipe import Recipe
from firstseen.verdict import Verdict
from firstseen_consumer.report.sample import Sample

_BATCH = 2000
# No document has this field, so each is named by its origin, which unlike its id is its own.
_NO_FIELD = "\x01"


class Trial(NamedTuple):
    flag: str  # the setting that tells it from the others, as it is typed
    verdicts: list[Verdict]


def throwaway(settings: dict[str, Any]) -> Keyspace:
    return firstseen.open(":memory:", **settings)


def _steps(recipe: Recipe, settings: dict[str, Any]) -> tuple[str, Any, list[Any]]:
    """The setting that moves this preset, its value, and values from strict to loose."""
    settings = (firstseen.open.__kwdefaults__ or {}) | settings
    if recipe.preset == "simhash":
        bits = settings["distance"]
        return "distance", bits, sorted({max(bits - 2, 0), bits, min(bits + 2, 64)})
    if recipe.preset == "search":
        share = settings["threshold"]
        shares = {min(round(share + 0.1, 6), 1.0), share, max(round(share - 0.1, 6), 0.1)}
        return "threshold", share, sorted(shares, reverse=True)
    if recipe.preset in ("text", "pages"):
        return "strictness", settings["strictness"], ["strict", "normal", "loose"]
    return "preset", recipe.preset, [recipe.preset]


def _judge(sample: Sample, settings: dict[str, Any]) -> list[Verdict]:
    if settings.get("identity") != "id":
        settings = settings | {"id_field": _NO_FIELD}
    verdicts = []
    sources, positions, keys, times = sample.origins
    with throwaway(settings) as seen, seen.run() as run:
        for start in range(0, len(sample.documents), _BATCH):
            part = slice(start, start + _BATCH)
            origins = Origins(
                sources[part], positions[part], keys and keys[part], times and times[part]
            )
            batch = run.prepare(sample.documents[part], origins)
            verdicts += run.add(batch)
            run.delivered(batch)
    return verdicts


def trials(sample: Sample, recipe: Recipe, settings: dict[str, Any]) -> tuple[Trial, list[Trial]]:
    """The trial at the user's settings, and all the trials from strict to loose."""
    name, chosen, values = _steps(recipe, settings)
    every = [Trial(f"--{name} {v}", _judge(sample, settings | {name: v})) for v in values]
    return every[values.index(chosen)], every
