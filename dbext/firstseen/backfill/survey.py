"""A dry run: what a backfill would mark, and how many rows collapse by raw and normalised text."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from firstseen._core import ffi
from firstseen.backfill.job import Job, opened, summary
from firstseen.delivery import Batch, Origins
from firstseen.documents import column
from firstseen.keyspace import open as open_keyspace
from firstseen.recipe import Recipe
from firstseen.store.database import connect
from firstseen.verdict import Hit, Verdict


def dry_run(db: str | os.PathLike[str], table: str, **options: Any) -> dict[str, Any]:
    """Takes the options of `backfill`. It works in a temporary folder and leaves `db` as it is."""
    counts: Counter[str] = Counter()
    rules: Counter[str | None] = Counter()
    with (
        opened(db, table, options) as job,
        TemporaryDirectory(prefix="firstseen-") as folder,
        open_keyspace(Path(folder, "judge.db"), **_settings(job)) as judge,
        judge.run(sweep=False) as reader,
        closing(connect(Path(folder, "hashes.db"))) as hashes,
    ):
        hashes.execute("CREATE TABLE hashes (scope, raw, normalised)")
        for batch in job.batches(None):
            count, start = len(batch.documents), counts["rows"]
            verdicts = []
            if count:
                origins = Origins([job.table.name] * count, range(start, start + count))
                prepared = reader.prepare(batch.documents, origins)
                verdicts = reader.add(prepared)
                reader.delivered(prepared)
                with hashes.transaction():
                    rows = _hashes(job.recipe, prepared, verdicts)
                    hashes.insert("hashes", ["scope", "raw", "normalised"], rows)
            rules.update(verdict.rule for _, verdict in batch.repeats(verdicts))
            counts += batch.counts(verdicts)
            job.report(counts)
        collapse = {
            kind: hashes.execute(
                "SELECT coalesce(sum(n - 1), 0) "
                f"FROM (SELECT count(*) AS n FROM hashes GROUP BY scope, {kind})"
            )[0][0]
            for kind in ("raw", "normalised")
        }
    return summary(counts) | {"repeats_by_rule": dict(rules), "collapse": collapse}


def _settings(job: Job) -> dict[str, Any]:
    """A chooser reads the user's database, in a transaction that is then rolled back."""
    if not (choose := job.settings.get("choose")):
        return job.settings

    def ask(_: object, document: object, hits: list[Hit]) -> Any:
        with job.db.transaction(commit=False):
            return choose(job.db.connection, document, hits)

    return job.settings | {"choose": ask}


def _hashes(recipe: Recipe, batch: Batch, verdicts: list[Verdict]) -> Iterator[tuple[Any, ...]]:
    """For each judged row: its scope, a hash of what the digest is made from, and the digest."""
    paths = [] if recipe.preset == "search" else list(recipe.fields)
    if recipe.url_field and recipe.preset in ("links", "search"):
        paths.append(recipe.url_field)
    judged = [at for at, verdict in enumerate(verdicts) if verdict.judged]
    documents = [batch.documents[at] for at in judged]
    for at, *values in zip(judged, *(column(documents, path) for path in paths), strict=True):
        yield (
            batch.scopes[batch.places[at] if batch.places else 0],
            hashlib.sha256(ascii(values).encode()).digest()[:16],
            ffi.buffer(batch.prints.prints[at].digest)[:16],
        )
