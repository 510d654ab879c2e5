"""Marks the repeats among the rows of a table, and undoes that. See docs/backfill.md."""

from firstseen.backfill.judge import backfill
from firstseen.backfill.survey import dry_run
from firstseen.backfill.undo import restore

__all__ = ["backfill", "dry_run", "restore"]
