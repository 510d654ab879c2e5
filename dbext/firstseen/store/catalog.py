"""A keyspace's own row: its recipe, and the other things that it settles once."""

import json
import logging
from array import array
from collections.abc import Mapping
from typing import Any, NamedTuple

from firstseen._core import lib
from firstseen.errors import RecipeMismatch, UsageError
from firstseen.recipe import Recipe
from firstseen.store.database import Database
from firstseen.store.log import Store
from firstseen.store.schema import migrate

log = logging.getLogger(__name__)


class Row(NamedTuple):
    scheme: int
    recipe: str  # JSON
    parsers: str  # JSON
    destination: str | None
    dimension: int | None


def row(db: Database, keyspace: str) -> Row | None:
    """What the database holds now, which another worker may have stored since we opened it."""
    sql = f"SELECT {', '.join(Row._fields)} FROM firstseen_keyspaces WHERE name = ?"
    rows = db.execute(sql, [keyspace])
    return Row(*rows[0]) if rows else None


def names(db: Database) -> list[str]:
    """The keyspaces in any database. No table is made."""
    if not db.has_table("firstseen_keyspaces"):
        return []
    return sorted(name for (name,) in db.execute("SELECT name FROM firstseen_keyspaces"))


class Sweep(NamedTuple):
    place: int  # the number after which it goes on
    clock: int | None  # the furthest that the keyspace's has come
    stamps: list[int]  # of the latest documents


def take_sweep(db: Database, keyspace: str) -> Sweep | None:
    """None while another worker is sweeping."""
    sql = "SELECT swept, clock, stamps FROM firstseen_keyspaces WHERE name = ?"
    for place, clock, stamps in db.execute(f"{sql} {db.for_update_if_free}", [keyspace]):
        return Sweep(place, clock, array("q", stamps or b"").tolist())
    return None


def save_sweep(db: Database, keyspace: str, sweep: Sweep) -> None:
    db.execute(
        "UPDATE firstseen_keyspaces SET swept = ?, clock = ?, stamps = ? WHERE name = ?",
        [sweep.place, sweep.clock, array("q", sweep.stamps).tobytes(), keyspace],
    )


class Catalog:
    def __init__(self, db: Database, keyspace: str, given: Mapping[str, Any]) -> None:
        self._db, self.keyspace = db, keyspace
        self._dimension: int | None = None
        self._destination: tuple[str, bool] | None = None
        migrate(db)
        stored = self._read(given)
        self.is_new = stored is None
        self.recipe = stored or Recipe.new(given)

    def _read(self, given: Mapping[str, Any]) -> Recipe | None:
        stored = row(self._db, self.keyspace)
        if stored is None:
            return None
        recipe = Recipe.stored(self.keyspace, stored.scheme, stored.recipe, given)
        if json.loads(stored.parsers) != (installed := recipe.parsers()):
            log.warning(
                "keyspace %r was made with the parsers %s, and these are %s: a repeat that "
                "they read differently will pass once more",
                self.keyspace,
                stored.parsers,
                json.dumps(installed),
            )
        return recipe

    def register(self) -> None:
        """Stores the recipe, or checks it against the one that another worker stored first."""
        migrate(self._db)
        with self._db.transaction():
            self._db.execute(
                "INSERT INTO firstseen_keyspaces (name, scheme, recipe, parsers) "
                "VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                [
                    self.keyspace,
                    lib.FS_SCHEME,
                    self.recipe.to_json(),
                    json.dumps(self.recipe.parsers()),
                ],
            )
            self.verify()
            if self._destination:
                self._serve(*self._destination)
        self.is_new = False
        self._dimension = None

    def verify(self) -> None:
        """Raises RecipeMismatch if the keyspace has meanwhile been made with another recipe."""
        self.is_new = self._read(self.recipe.settings()) is None

    def drop(self) -> None:
        store = Store(self._db, self.keyspace)
        with self._db.transaction():
            store.delete_scopes(store.scopes(store.scope_names(), lock=True))
            for table, column in (("sources", "keyspace"), ("keyspaces", "name")):
                self._db.execute(
                    f"DELETE FROM firstseen_{table} WHERE {column} = ?", [self.keyspace]
                )
        self.is_new = True

    def serve(self, topic: str, share: bool) -> None:
        self._destination = topic, share
        self._serve(topic, share)

    def _serve(self, topic: str, share: bool) -> None:
        served = self._settle("destination", topic)
        if served != topic and not share:
            raise UsageError(
                f"keyspace {self.keyspace!r} serves the topic {served!r}, so it would keep from "
                f"{topic!r} what was published there. Use another keyspace, or tell it to share"
            )

    def check_dimension(self, dimensions: set[int], storing: bool) -> None:
        """The first vector stored sets the dimension of all."""
        if self._dimension is None and (stored := row(self._db, self.keyspace)):
            self._dimension = stored.dimension
        expected = self._dimension or min(dimensions)
        if self._dimension is None and storing and len(dimensions) == 1:
            expected = self._settle("dimension", expected)
        if wrong := dimensions - {expected}:
            raise RecipeMismatch(
                f"a vector has dimension {min(wrong)} where those of keyspace {self.keyspace!r} "
                f"have {expected}: make them all with one model, or use another keyspace"
            )

    def _settle(self, column: str, value: Any) -> Any:
        """Sets a column unless it is set, and returns what it holds."""
        rows = self._db.execute(
            f"UPDATE firstseen_keyspaces SET {column} = coalesce({column}, ?) "
            f"WHERE name = ? RETURNING {column}",
            [value, self.keyspace],
        )
        return rows[0][0] if rows else value
