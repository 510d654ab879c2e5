"""Sets aside the records that the output cannot take."""

from typing import NamedTuple

from firstseen_consumer.kafka import topics
from firstseen_consumer.kafka.client import Refused
from firstseen_consumer.kafka.read import Intake

_WHY = {
    topics.TOO_LARGE: "it is larger than the topic's max.message.bytes",
    topics.NO_KEY: "it has no key, and the topic is compacted",
    topics.BAD_TIME: "its timestamp is outside the topic's message.timestamp.*.max.ms",
}


class Screened(NamedTuple):
    intake: Intake
    refusals: dict[int, str]  # by place, for the dead-letter topic
    obstacle: Refused | None  # to raise once the records, which came before it, are delivered


def screen(intake: Intake, known: topics.Topics) -> Screened:
    """A record that can go nowhere ends the batch, so that the group's offset stops at it."""
    refusals = known.output.refusals(intake.records)
    if known.dead_letter or not refusals:
        return Screened(intake, refusals, None)
    at = min(refusals)
    obstacle = Refused(
        f"{known.output.name} cannot take the record at {intake.records.origin(at)}: "
        f"{_WHY[refusals[at]]}. Change that setting, or add --dead-letter TOPIC."
    )
    before = intake.records.only(range(at))
    shortened = intake._replace(
        records=before, offsets=before.offsets_after(), caught_up=[], backlog=False
    )
    return Screened(shortened, {}, obstacle)
