"""The library's front door."""

import os
import secrets
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Self

from firstseen import times
from firstseen.batch import FORGET, Batch, Origins, source_id
from firstseen.deciding.decider import Decider
from firstseen.delivery import Run
from firstseen.documents import Document, check_fields, label, seem_mistyped, text_of
from firstseen.errors import StoreError, UsageError
from firstseen.recipe import Recipe
from firstseen.settings import Chooser, Settings
from firstseen.store import history
from firstseen.store.catalog import Catalog
from firstseen.store.database import Database, connect
from firstseen.verdict import Verdict

if TYPE_CHECKING:
    from firstseen.once import Once

Names = str | Iterable[str]


def open(
    db: str | os.PathLike[str],
    keyspace: str = "default",
    *,
    preset: str | None = None,
    fields: Names | None = None,
    optional_fields: Names = (),
    id_field: str | None = None,
    url_field: str | None = None,
    scope_field: str | None = None,
    time_field: str | None = None,
    window: str | float | timedelta | None = None,
    strictness: str = "normal",
    distance: int = 3,
    threshold: float = 0.8,
    strict_urls: bool = False,
    tracking: Names = (),
    identity: str | None = None,
    vector_field: str | None = None,
    vector_model: str | None = None,
    vector_distance: float | None = None,
    vector_drop: bool = False,
    choose: Chooser | None = None,
    lock_timeout: float = 30.0,
    adopt: bool = False,
) -> "Keyspace":
    """Opens a keyspace in an SQLite file or at a postgresql:// URL; docs/library.md has the rest.

    Parts of the recipe that are left out come from the keyspace, if it exists.
    """
    if not keyspace or label(keyspace) != keyspace:
        raise UsageError(f"cannot use {keyspace!r} as a keyspace's name: give a short, plain one")
    recipe = {
        "preset": preset,
        "fields": _names(fields or ()),
        "optional_fields": _names(optional_fields),
        "url_field": url_field,
        "scope_field": scope_field,
        "strict_urls": bool(strict_urls),
        "tracking": tuple(sorted({name.lower() for name in _names(tracking)})),
        "vector_field": vector_field,
        "vector_model": vector_model,
    }
    given = {name: value for name, value in recipe.items() if value}
    Recipe.new(given)  # a mistake in it must not leave a file behind
    if vector_distance is None:
        vector_distance = 0.02 if vector_drop else 0.1
    settings = Settings(
        id_field=id_field,
        time_field=time_field,
        window=0 if window is None else times.duration(window),
        strictness=strictness,
        distance=distance,
        threshold=threshold,
        identity=identity,
        vector_distance=vector_distance,
        vector_drop=vector_drop,
        choose=choose,
        lock_timeout=lock_timeout,
    )
    database = connect(db, lock_timeout)
    try:
        if not adopt:
            database.refuse_if_foreign()
        return Keyspace(db, database, Catalog(database, keyspace, given), settings)
    except BaseException:
        database.close()
        raise


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


class Keyspace:
    """An open keyspace. Threads may share one; each process opens its own."""

    def __init__(
        self, address: str | os.PathLike[str], db: Database, catalog: Catalog, settings: Settings
    ) -> None:
        self._address, self._catalog, self._settings = address, catalog, settings
        self.db = db
        self.name, self.recipe = catalog.keyspace, catalog.recipe
        self._decider = Decider(db, catalog, settings)
        self._source = f"add-{secrets.token_hex(4)}"
        self._source_ids = {self._source: source_id("add", self._source)}
        self._position, self._counting = 0, threading.Lock()
        self._idle_runs: list[Run] = []
        self._once: Once | None = None

    @property
    def is_new(self) -> bool:
        """Whether it has yet to store its recipe."""
        return self._catalog.is_new

    @property
    def size(self) -> int:
        """How many entries this worker holds in memory."""
        return len(self._decider.index)

    @property
    def unjudged(self) -> Counter[str]:
        """How many documents have passed unjudged since it was opened, by reason."""
        return self._decider.unjudged

    @property
    def reads(self) -> tuple[str, ...]:
        """The fields that the user has named."""
        return (
            *self.recipe.reads,
            *filter(None, (self._settings.id_field, self._settings.time_field)),
        )

    @property
    def _required(self) -> list[str]:
        return [name for name in self.reads if name not in self.recipe.optional_fields]

    def check_fields(self, documents: Sequence[Any]) -> None:
        """Raises UsageError if a named field that is not optional is in none of the documents.

        A stored recipe has passed this check once, and its fields may be missing for a while.
        """
        unchecked = [n for n in self._required if self.is_new or n not in self.recipe.reads]
        check_fields(documents, unchecked, self.recipe.is_plain)

    def add(self, documents: Iterable[Document]) -> list[Verdict]:
        """Decides and remembers, all or nothing. One verdict for each document, in order."""
        documents = self._listed(documents)
        if not documents:
            return []
        if not self.db.commit_can_be_unknown:
            return self._decider.add(self._batch(documents, self._origins(len(documents))))
        # If the commit's answer is lost, the caller gets no verdicts and must be able to try
        # again. So the entries count as delivered only once we know that it will get them.
        with self.db.mutex:
            run = (
                self._idle_runs.pop()
                if self._idle_runs
                else Run(self._decider, None, patient=False)
            )
        with ExitStack() as on_failure:
            on_failure.enter_context(run)
            batch = run.prepare(documents, self._origins(len(documents)))
            verdicts = run.add(batch)
            with suppress(StoreError):
                run.delivered(batch)
                on_failure.pop_all()
                self._idle_runs.append(run)
        return verdicts

    def check(self, documents: Iterable[Document]) -> list[Verdict]:
        """The verdicts that `add` would give now. Nothing is remembered."""
        documents = self._listed(documents)
        if not documents:
            return []
        count = len(documents)
        origins = Origins([self._source] * count, range(self._position, self._position + count))
        return self._decider.check(self._batch(documents, origins))

    def forget(self, id: object, scope: object = None) -> list[str]:
        """Forgets the documents with this id, so that a later copy passes.

        Returns the ids of the copies that had been dropped in their favour.
        """
        if bool(text_of(scope)) != bool(self.recipe.scope_field):
            needed = "needs the id's scope" if self.recipe.scope_field else "takes no scope"
            raise UsageError(f"forget {needed} in keyspace {self.name!r}")
        if self.is_new and not self._decider.store.scope_names():
            return []
        batch = self._batch([FORGET], self._origins(1), (text_of(id), text_of(scope)))
        self._decider.add(batch)
        return batch.orphans.get(0, [])

    def run(self, group: str | None = None, *, sweep: bool = True) -> Run:
        """For callers that deliver after the commit; see `Run`.

        Documents that are not in order of time need a run that does not `sweep`.
        """
        return Run(self._decider, group, sweep=sweep)

    def serve(self, topic: str, share: bool = False) -> None:
        """Names the output topic. A keyspace refuses a second one, unless told to share."""
        self._catalog.serve(topic, share)

    def once(
        self,
        identity: Any,
        work: Callable[..., Any],
        *,
        ttl: str | float | timedelta,
        **options: Any,
    ) -> Any:
        """Does expensive work once for each identity; see `firstseen.Once`."""
        with self.db.mutex:
            if self._once is None:
                from firstseen.once import Once

                self._once = Once(self._address, self.name)
        return self._once.once(identity, work, ttl=ttl, **options)

    def explain(self, id: object) -> list[dict[str, Any]]:
        """Every stored verdict on this id, with its origin, parent and copies."""
        return history.explain(self._decider.store, self._decider.sources, label(text_of(id)))

    def stats(self) -> dict[str, Any]:
        return history.stats(self._decider.store)

    def drop(self) -> None:
        """Deletes the keyspace and all that it remembers."""
        self._catalog.drop()
        self._decider.index.clear()

    def close(self) -> None:
        while self._idle_runs:
            self._idle_runs.pop().close()
        if self._once:
            self._once.close()
        self._decider.index.clear()
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _listed(self, documents: Iterable[Document]) -> list[Document]:
        if type(documents) is not list:
            if isinstance(documents, str | bytes | Mapping):
                raise UsageError("give a list of documents, even for one: [document]")
            documents = list(documents)
        if documents and (self.recipe.is_plain or isinstance(documents[0], str)):
            check_fields(documents, self.recipe.reads, self.recipe.is_plain)
        elif self._catalog.is_new:
            check_fields(documents, seem_mistyped(documents, self._required), plain=False)
        return documents

    def _origins(self, count: int) -> Origins:
        with self._counting:
            self._position += count
            return Origins([self._source] * count, range(self._position - count, self._position))

    def _batch(
        self, documents: list[Document], origins: Origins, named: tuple[str, str] | None = None
    ) -> Batch:
        return Batch(self.recipe, self._settings, documents, origins, self._source_ids, named=named)
