"""A batch's way up to the decision. It changes nothing outside this process."""

from typing import NamedTuple

from firstseen.delivery import Batch
from firstseen.documents import UNREADABLE, UNSENDABLE, Unjudged
from firstseen_consumer.kafka.client import Refused
from firstseen_consumer.kafka.documents import documents_of, origins_of
from firstseen_consumer.kafka.job import Job
from firstseen_consumer.kafka.read import Intake, Reader
from firstseen_consumer.kafka.screen import screen
from firstseen_consumer.kafka.topics import Topics


class Prepared(NamedTuple):
    intake: Intake
    batch: Batch | None  # None without records
    dead: dict[int, str]
    obstacle: Refused | None


def prepare(job: Job, reader: Reader, topics: Topics) -> Prepared:
    """Reads, screens, decodes and fingerprints."""
    intake, dead, obstacle = screen(reader.read(), topics)
    if not intake.records:
        return Prepared(intake, None, dead, obstacle)
    documents = job.patience.retry(
        lambda: documents_of(intake.records, job.feed, job.seen.reads), give_way=reader.leave
    )
    if job.unchecked and (readable := [d for d in documents if not isinstance(d, Unjudged)]):
        job.seen.check_fields(readable)
        job.unchecked = False
    for at in dead:
        documents[at] = Unjudged(UNSENDABLE, documents[at])
    batch = job.run.prepare(documents, origins_of(intake.records))
    if topics.dead_letter and not job.shadow:
        dead |= {at: why for at, why in batch.reasons.items() if why == UNREADABLE.reason}
    return Prepared(intake, batch, dead, obstacle)
