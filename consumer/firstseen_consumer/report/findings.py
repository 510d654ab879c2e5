"""What a trial's verdicts show: counts, clusters and the pairs nearest the line."""

import heapq
from collections import Counter, defaultdict
from typing import NamedTuple

from firstseen.documents import column, label
from firstseen.fingerprint import as_text
from firstseen.recipe import Recipe
from firstseen.verdict import Verdict
from firstseen_consumer.credentials import shown
from firstseen_consumer.logs import redact
from firstseen_consumer.report.diff import Span, word_diff
from firstseen_consumer.report.sample import Sample
from firstseen_consumer.report.trial import Trial

BINS = 20
_SOURCES, _CLUSTERS, _PAIRS = 15, 10, 8


class SourceRow(NamedTuple):
    name: str
    read: int
    dropped: int


class Cluster(NamedTuple):
    parent: str
    excerpt: str
    copies: list[str]
    rules: Counter[str]


class Pair(NamedTuple):
    document: str
    parent: str
    verdict: Verdict
    fields: list[tuple[str, list[Span]]]


class Difference(NamedTuple):
    flag: str
    chosen: bool
    dropped: int
    also_dropped: list[str]
    passed_instead: list[str]


class Findings:
    def __init__(self, sample: Sample, recipe: Recipe, trial: Trial, id_field: str) -> None:
        self._sample = sample
        self._recipe = recipe
        self._trial = trial
        self._id_field = id_field
        self._verdicts = trial.verdicts
        # Each dropped document and near miss, with the place of the document it resembles.
        self._earlier: dict[int, int] = {}
        novel: dict[tuple[str, str | None], int] = {}
        for at, verdict in enumerate(self._verdicts):
            scope = self._value(at, recipe.scope_field) if recipe.scope_field else ""
            if (earlier := novel.get((scope, verdict.parent or verdict.nearest))) is not None:
                self._earlier[at] = earlier
            if verdict.novel and verdict.judged:
                novel[scope, label(verdict.id)] = at  # as a later verdict names it

    def by_source(self, field: str | None) -> list[SourceRow]:
        read: Counter[str] = Counter()
        dropped: Counter[str] = Counter()
        sources = self._sample.origins.sources
        for at, verdict in enumerate(self._verdicts):
            name = shown(self._value(at, field))[:80] if field else shown(sources[at])
            read[name] += 1
            dropped[name] += not verdict.novel
        names = sorted(read, key=lambda name: (-dropped[name], -read[name], name))
        rows = [SourceRow(redact(n) or "(none)", read[n], dropped[n]) for n in names[:_SOURCES]]
        if others := names[_SOURCES:]:
            totals = (sum(counts[name] for name in others) for counts in (read, dropped))
            rows.append(SourceRow(f"{len(others):,} others", *totals))
        return rows

    def histogram(self) -> list[list[int]]:
        """For each band of similarity, how many were dropped and how many passed as near misses."""
        bins = [[0, 0] for _ in range(BINS)]
        for at in self._earlier:
            verdict = self._verdicts[at]
            if verdict.similarity is not None and verdict.rule != "exact":
                bins[min(max(int(verdict.similarity * BINS), 0), BINS - 1)][verdict.novel] += 1
        return bins

    def clusters(self) -> list[Cluster]:
        copies = defaultdict(list)
        for at, parent in self._earlier.items():
            if not self._verdicts[at].novel:
                copies[parent].append(at)
        return [
            Cluster(
                self._name(parent),
                " · ".join(" ".join(text[:400].split()) for _, text in self._fields(parent))[:160],
                [self._name(at) for at in copies[parent]],
                Counter(str(self._verdicts[at].rule) for at in copies[parent]),
            )
            for parent in heapq.nlargest(_CLUSTERS, copies, key=lambda at: len(copies[at]))
        ]

    def borderline(self, novel: bool) -> list[Pair]:
        """The near misses most like their parents, or the dropped documents least like theirs."""
        places = [
            at
            for at in self._earlier
            if self._verdicts[at].novel == novel and self._verdicts[at].rule != "exact"
        ]
        pick = heapq.nlargest if novel else heapq.nsmallest
        return [self._pair(at) for at in pick(_PAIRS, places, key=self._similarity)]

    def difference(self, other: Trial) -> Difference:
        changed: tuple[list[str], list[str]] = ([], [])
        for at, (ours, theirs) in enumerate(zip(self._verdicts, other.verdicts, strict=True)):
            if ours.novel != theirs.novel:
                changed[theirs.novel].append(self._name(at))
        dropped = sum(not verdict.novel for verdict in other.verdicts)
        return Difference(other.flag, other is self._trial, dropped, *changed)

    def _similarity(self, at: int) -> float:
        return self._verdicts[at].similarity or 0.0

    def _pair(self, at: int) -> Pair:
        parent = self._earlier[at]
        sides = zip(self._fields(parent), self._fields(at), strict=True)
        fields = [(name, word_diff(old, new)) for (name, old), (_, new) in sides if old or new]
        return Pair(self._name(at), self._name(parent), self._verdicts[at], fields)

    def _value(self, at: int, path: str) -> str:
        document = self._sample.documents[at]
        return as_text(column([document], path)[0]) if isinstance(document, dict) else ""

    def _name(self, at: int) -> str:
        origins = self._sample.origins
        name = self._value(at, self._id_field) or f"{origins.sources[at]}:{origins.positions[at]}"
        return redact(shown(name)[:500])[:80]

    def _fields(self, at: int) -> list[tuple[str, str]]:
        """The text that was compared, field by field."""
        document, recipe = self._sample.documents[at], self._recipe
        names = recipe.fields or ("",)
        if isinstance(document, str):
            texts = [document]
        else:
            texts = [self._value(at, name) if name else "" for name in names]
        if recipe.preset == "pages":
            from firstseen import pages

            texts = [" ".join(pages.parts(text)) for text in texts]
        fields = list(zip(names, texts, strict=True))
        if recipe.url_field:
            fields.append((recipe.url_field, redact(shown(self._value(at, recipe.url_field)))))
        return fields
