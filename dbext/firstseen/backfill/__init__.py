"""Marks the repeats among the rows of a table, and undoes that. See docs/backfill.md."""

from .judge import backfill
from .survey import dry_run
from .undo import restore

__all__ = ["backfill", "dry_run", "restore"]
