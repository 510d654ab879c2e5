"""One batch's way through the keyspace: lock, catch up, decide, append, commit."""

import logging
import secrets
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from firstseen.batch import Batch
from firstseen.deciding.decide import Decision, Undelivered
from firstseen.deciding.entries import Entries, key_hash
from firstseen.deciding.index import Diverged, Index
from firstseen.deciding.notes import plain_verdicts
from firstseen.documents import TRUNCATE
from firstseen.errors import StoreUnavailable
from firstseen.recipe import PRESETS
from firstseen.settings import Settings
from firstseen.store.catalog import Catalog
from firstseen.store.database import Database, LockFreed
from firstseen.store.log import SEQUENCE_BITS, Scope, Store
from firstseen.store.sources import Reader, Sources
from firstseen.store.sweep import STAMPS, Sweeper
from firstseen.verdict import UNJUDGED, Verdict

log = logging.getLogger(__name__)

_LAST_SCOPE_ID = (1 << 63 - SEQUENCE_BITS) - 1


class Decider:
    def __init__(self, db: Database, catalog: Catalog, settings: Settings) -> None:
        self.db, self.catalog, self.settings = db, catalog, settings
        self.recipe = recipe = catalog.recipe
        self.store = Store(db, catalog.keyspace)
        self.sources = Sources(db, catalog.keyspace)
        self.index = Index(
            self.store,
            settings.distance if recipe.preset == "simhash" else -1,
            settings.vector_distance if recipe.vector_field else None,
        )
        self._sweeper = Sweeper(self.store, self.sources, settings.window)
        self.unjudged: Counter[str] = Counter()
        self._preset, self._policy = PRESETS[recipe.preset], settings.policy(recipe)

    def add(
        self,
        batch: Batch,
        reader: Reader | None = None,
        before_commit: Callable[[], None] | None = None,
        patient: bool = False,
        sweep: bool = True,
    ) -> list[Verdict]:
        """Decides and remembers. One that is not `patient` waits only so long for another run."""
        if batch.matters:
            attempt = partial(self._add, batch, reader, before_commit, sweep)
            verdicts = self._persist(attempt, patient)
        else:
            verdicts = plain_verdicts(batch)
        self._count(batch)
        return verdicts

    def check(self, batch: Batch) -> list[Verdict]:
        return self._persist(partial(self._check, batch), patient=False)

    def _persist(self, attempt: Callable[[], list[Verdict]], patient: bool) -> list[Verdict]:
        """Repeats an attempt that was rolled back for a reason that passes."""
        started, pause, said = time.monotonic(), 0.002, False
        while True:
            try:
                with self.db.mutex:
                    return attempt()
            except Diverged:
                log.log(
                    logging.INFO if self.settings.window else logging.WARNING,
                    "keyspace %r was restored, dropped or swept past what this worker holds: "
                    "reading it afresh",
                    self.store.keyspace,
                )
            except LockFreed as error:
                log.warning("%s", error)
            except Undelivered:
                waited = time.monotonic() - started
                message = "another run has yet to deliver a document that this batch repeats"
                if not patient and waited > self.settings.lock_timeout:
                    raise StoreUnavailable(message) from None
                if waited > 2 and not said:
                    log.warning("waiting: %s", message)
                    said = True
                time.sleep(pause)
                pause = min(pause * 2, 0.25)

    def _add(
        self,
        batch: Batch,
        reader: Reader | None,
        before_commit: Callable[[], None] | None,
        sweep: bool,
    ) -> list[Verdict]:
        names = self._scopes_touched(batch)
        self.index.shed()
        self._meet(self.index.not_met_lately(names))
        with self.db.transaction():
            scopes = self._lock(names)
            locked = time.perf_counter()
            self.index.follow(scopes)
            decision, verdicts = self._decide(batch, [s.last for s in scopes], reader, True)
            entries = Entries(self.db, decision, verdicts, bool(self.recipe.scope_field))
            token = secrets.randbits(63)
            self.store.append(entries.columns)
            self.store.blocks.append(entries.blocks, token)
            batch.orphans = self._orphans(entries)
            if before_commit:
                before_commit()
            scopes = self._advance(scopes, entries, token)
            swept = self._sweep(batch, entries) if sweep and self.settings.window else []
        batch.lock_seconds = time.perf_counter() - locked
        self.index.learn(scopes, entries.heads, entries.vectors)
        self.index.recount(swept)
        return verdicts

    def _check(self, batch: Batch) -> list[Verdict]:
        names = self._scopes_touched(batch)
        version = self.db.version()
        if not self.index.is_current(names, version):
            self._catch_up(names, version)
        # A scope that does not exist yet borrows an id that no real one has.
        known = self.index.scopes
        last = [
            known[name].last if name in known else _LAST_SCOPE_ID - place << SEQUENCE_BITS
            for place, name in enumerate(names)
        ]
        if self.settings.choose is None:
            return self._decide(batch, last, None, False)[1]
        with self.db.transaction(commit=False):
            return self._decide(batch, last, None, False)[1]

    def _catch_up(self, names: Sequence[str], version: object) -> None:
        """Follows those of the scopes that exist, without a lock."""
        self.index.shed()
        found = self.store.scopes(names)
        if found and not self.index.scopes:
            self.catalog.verify()
        if (set(names) - {scope.name for scope in found}) & self.index.scopes.keys():
            self.index.clear()  # a scope that we hold is gone
        self.index.follow(found)
        self.index.mark_current(found, version)

    def _decide(
        self, batch: Batch, last: list[int], reader: Reader | None, storing: bool
    ) -> tuple[Decision, list[Verdict]]:
        if batch.vectors and (dimensions := {len(v) // 4 for v in batch.vectors if v}):
            self.catalog.check_dimension(dimensions, storing)
        decision = Decision(self.index, batch, self._preset, self._policy, last)
        undelivered = partial(self.sources.undelivered, reader)
        return decision, decision.make(self.store, undelivered, self.settings.choose)

    def _scopes_touched(self, batch: Batch) -> list[str]:
        """The batch's own scopes, then those in which it may have something to forget."""
        if not batch.reasons or self.recipe.scope_field is None:
            return batch.scopes
        more: list[str] = []
        if TRUNCATE.reason in batch.reasons.values():
            more = self.store.scope_names()
        elif keys := batch.origins.keys:
            hashes = [hash for at in batch.reasons if (hash := key_hash(keys[at])) is not None]
            more = self.store.scopes_holding(hashes) if hashes else []
        return list(dict.fromkeys(batch.scopes + more))

    def _meet(self, names: Sequence[str]) -> None:
        """Makes or reads up on scopes before taking any lock, so that nobody waits for it."""
        if not names:
            return
        if not self.index.scopes:
            self.catalog.register()
        scopes = self.store.scopes(names)
        missing = list(set(names) - {scope.name for scope in scopes})
        if missing or not self.index.scopes.keys() >= set(names):
            self.catalog.verify()  # The keyspace may have been dropped, or made anew.
            if self.catalog.is_new:
                self.catalog.register()
        if missing:
            self.store.create_scopes(missing)
            scopes += self.store.scopes(missing)
        self.index.follow(scopes)

    def _lock(self, names: Sequence[str]) -> list[Scope]:
        found = {scope.name: scope for scope in self.store.scopes(names, lock=True)}
        with suppress(KeyError):
            return [found[name] for name in names]
        self.index.clear()
        raise Diverged

    def _orphans(self, entries: Entries) -> dict[int, list[str]]:
        orphans: dict[int, list[str]] = {}
        for parent, id in (
            self.store.copies_of(list(entries.forgotten)) if entries.forgotten else ()
        ):
            orphans.setdefault(entries.forgotten[parent], []).append(id)
        return orphans

    def _advance(self, scopes: Sequence[Scope], entries: Entries, token: int) -> list[Scope]:
        """Moves the scopes that grew to their new ends."""
        grown = []
        lasts = {last >> SEQUENCE_BITS: last for last in entries.blocks}
        for before in scopes:
            if added := lasts.get(before.id, before.last) - before.last:
                name, id, sequence, _, held, _ = before
                grown.append(Scope(name, id, sequence + added, token, held + added, None))
        self.store.save_scopes(grown)
        return grown

    def _sweep(self, batch: Batch, entries: Entries) -> list[Scope]:
        stamps = batch.stamps(range(len(batch.ids)), STAMPS)
        return self._sweeper.sweep(len(entries.columns["number"]), stamps)

    def _count(self, batch: Batch) -> None:
        for at, reason in batch.reasons.items():
            self.unjudged[reason] += 1
            if self.unjudged[reason] == 1 and reason in UNJUDGED:
                log.warning(
                    "the record at %r passes unjudged: %s. Others like it are only counted",
                    f"{batch.origins.sources[at]}:{batch.origins.positions[at]}",
                    UNJUDGED[reason],
                )
