"""A backfill: judge a batch and commit the keyspace, then commit its marks with the position.

A row may be hidden only in favour of an earlier row of the same table, as that is now. So the
keyspace that judges holds this run's rows and nothing else. A new keyspace is such a one, and is
seeded by being the judge. Any other may hold these very rows, their older versions or a stream's
documents: then a scratch keyspace judges, and the user's is only seeded.
"""

import json
import logging
import os
from collections import Counter
from contextlib import ExitStack
from typing import Any

from firstseen import delivery
from firstseen.backfill import runs
from firstseen.backfill.job import Job, opened, summary
from firstseen.backfill.marks import FLAGGED, KEPT, MARKED, MARKS
from firstseen.backfill.rows import Selection
from firstseen.backfill.runs import RUNNING, Run
from firstseen.keyspace import Keyspace
from firstseen.keyspace import open as open_keyspace
from firstseen.verdict import Verdict

log = logging.getLogger(__name__)


def backfill(
    db: str | os.PathLike[str], table: str, *, seed: bool = True, **options: Any
) -> dict[str, Any]:
    """Marks each row that repeats an earlier one, resuming an unfinished run of the same kind.

    The options are keyspace, key, flag_column, flag_bit, progress and those of `firstseen.open`.
    """
    with opened(db, table, options) as job:
        run = _begin(job, seed)
        while run.state == RUNNING:
            run = _read_on(job, run, seed)
        runs.drop_scratch(db, job.db)
        return {
            "run": run.number,
            **summary(run.counts),
            "marked": job.marks.made_by(run.number),
            "lifted": run.counts["lifted"],
            "view": job.table.name_beside(KEPT),
        }


def _begin(job: Job, seed: bool) -> Run:
    settings = job.settings | {"choose": bool(job.settings.get("choose")), "lock_timeout": None}
    asked: dict[str, Any] = {"key": job.key.columns, "flag": job.flag, "seed": seed}
    asked["settings"] = {name: value for name, value in settings.items() if value}
    plan = json.loads(json.dumps(asked, default=str))
    with job.db.transaction():
        has_marks = job.table.has_beside(MARKS)
        job.marks.create()
        for run in runs.recorded(job.db):
            if (run.table, run.keyspace, run.state) != (job.table.sql, job.keyspace, RUNNING):
                continue
            if run.plan == plan and has_marks:
                log.info("resuming run %d after %s rows", run.number, f"{run.counts['rows']:,}")
                return run
            log.warning("run %d had other settings, so a new run replaces it", run.number)
            run.advanced(job.db, state="replaced")
        return runs.start(job.db, job.table.sql, job.keyspace, plan, seed and job.keyspace_is_new)


def _read_on(job: Job, run: Run, seed: bool) -> Run:
    """Returns the run finished, or set back to its start with a clean judge."""
    direct = run.judge == run.keyspace
    source = f"backfill-{run.number}/{job.table.name}"
    with ExitStack() as stack:
        judge = stack.enter_context(open_keyspace(job.address, run.judge, **job.settings))
        # As a group, so that a batch that was judged but not marked gets its verdicts again.
        readers = [stack.enter_context(judge.run(group=source, sweep=False))]
        if seed and not direct:
            settings: dict[str, Any] = job.settings | {"choose": None}
            seeded = stack.enter_context(open_keyspace(job.address, run.keyspace, **settings))
            readers.append(stack.enter_context(seeded.run(group=source, sweep=False)))
        # A killed run's rows are at rest: nobody need wait for them.
        for reader in readers:
            reader.caught_up([source])
        unsure = direct or not judge.is_new
        for batch in job.batches(run.last_key):
            positions = range(run.counts["rows"], run.counts["rows"] + len(batch.documents))
            verdicts = _add(readers[0], batch.documents, source, positions)
            counts = run.counts + batch.counts(verdicts)
            judged = counts["rows"] - counts["skipped"] - counts["unjudged"]
            if unsure and _entries(judge) != judged:
                return _set_back(job, run, judge)
            unsure = direct
            if len(readers) > 1:
                new = _lacking(seeded, batch, verdicts)
                documents = [batch.documents[at] for at in new]
                _add(readers[1], documents, source, [positions[at] for at in new])
            run = _mark(job, run, batch, verdicts, counts)
            job.report(run.counts)
        for reader in readers:
            reader.caught_up([source])
    with job.db.transaction():
        run = run.advanced(job.db, state="finished")
        job.marks.prune()
    return run


def _add(reader: delivery.Run, documents: list[Any], source: str, positions: Any) -> list[Verdict]:
    if not documents:
        return []
    batch = reader.prepare(documents, delivery.Origins([source] * len(documents), positions))
    verdicts = reader.add(batch)
    reader.delivered(batch)
    return verdicts


def _lacking(seeded: Keyspace, batch: Selection, verdicts: list[Verdict]) -> list[int]:
    """The rows to seed. Adding one that is there already would record it as a copy of itself."""
    rows = enumerate(zip(seeded.check(batch.documents), verdicts, batch.states, strict=True))
    return [at for at, (there, here, state) in rows if there.novel or not (here.novel or state)]


def _entries(judge: Keyspace) -> int:
    """How many it has ever had. More than the rows judged means that one is not a row's."""
    sql = "SELECT coalesce(sum(sequence), 0) FROM firstseen_scopes WHERE keyspace = ?"
    return int(judge.db.execute(sql, [judge.name])[0][0])


def _set_back(job: Job, run: Run, judge: Keyspace) -> Run:
    log.warning(
        "keyspace %r has entries that are not this run's rows as they are now: "
        "judging the table again from its start, on its own",
        run.judge,
    )
    with job.db.transaction():
        run = run.advanced(job.db, judge=run.scratch, last_key=None, counts=Counter())
    if judge.name == run.scratch:
        judge.drop()
    return run


def _mark(
    job: Job, run: Run, batch: Selection, verdicts: list[Verdict], counts: Counter[str]
) -> Run:
    rows = zip(batch.keys, verdicts, batch.states, strict=True)
    lifted = [key for key, v, state in rows if v.novel and state in (MARKED, FLAGGED)]
    with job.db.transaction():
        counts = counts + Counter(lifted=len(lifted))
        run = run.advanced(job.db, last_key=batch.last_key, counts=counts)
        job.marks.lift(lifted)
        job.marks.add(batch.repeats(verdicts), run.keyspace, run.number, job.flag)
    return run
