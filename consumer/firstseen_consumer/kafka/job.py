"""What outlasts a session, and the account of its progress."""

import logging
from dataclasses import dataclass

from firstseen.delivery import Batch, Run
from firstseen.keyspace import Keyspace
from firstseen.verdict import Verdict
from firstseen_consumer.kafka.options import Feed
from firstseen_consumer.kafka.patience import Patience
from firstseen_consumer.kafka.read import Intake
from firstseen_consumer.kafka.records import Offsets
from firstseen_consumer.tally import Tally

log = logging.getLogger(__name__)

_ORPHANS_LOGGED = 100


@dataclass
class Job:
    feed: Feed
    seen: Keyspace
    run: Run
    shadow: bool
    goal: Offsets | None  # where a drain ends
    patience: Patience
    tally: Tally
    dead_letters: int = 0
    failures: int = 0  # of Kafka, since it last worked

    def __post_init__(self) -> None:
        self.unchecked = self.seen.is_new  # Its fields have yet to meet a document.

    def count(
        self, intake: Intake, batch: Batch, verdicts: list[Verdict], dead: int, seconds: float
    ) -> None:
        """A batch has been delivered, with this many dead letters."""
        monitor = self.patience.monitor
        self.failures = 0
        self.tally.add(verdicts)
        self.dead_letters += dead
        monitor.delivered(verdicts, seconds, batch.lock_seconds)
        monitor.dead_lettered(dead)
        monitor.size(self.seen.size)
        for at, orphans in batch.orphans.items():
            if orphans:
                origin = intake.records.origin(at)
                log.info(
                    "the tombstone at %s deletes the parent of %d dropped copies: %r",
                    *(origin, len(orphans), orphans[:_ORPHANS_LOGGED]),
                    extra={"data": {"event": "orphans", "origin": origin, "orphans": orphans}},
                )

    def show_progress(self, intake: Intake) -> None:
        monitor = self.patience.monitor
        monitor.beat()
        monitor.lag(intake.lag or {})
        if intake.lag is not None:
            monitor.ready()
        self.tally.log_progress(lag=sum((intake.lag or {}).values()))
