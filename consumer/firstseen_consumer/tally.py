"""Counts verdicts, for the progress line, the closing summary and the metrics."""

import logging
import math
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any

from firstseen.verdict import Verdict

log = logging.getLogger(__name__)

_outcome = attrgetter("novel", "rule", "judged")


def breakdown(counts: Mapping[str, int]) -> str:
    parts = ", ".join(f"{count:,} {name}" for name, count in Counter(counts).most_common())
    return f" ({parts})" if parts else ""


class Tally:
    """Every verdict counts once: as `novel`, in `dropped` by rule, or in `unjudged` by reason."""

    def __init__(self, interval: float = math.inf) -> None:
        self.novel = 0
        self.dropped: Counter[str] = Counter()
        self.unjudged: Counter[str] = Counter()
        self.noted: Counter[str] = Counter()  # the novel ones that name a rule, such as "crowded"
        self._interval = interval
        self._started = self._logged = time.monotonic()

    @property
    def total(self) -> int:
        return self.novel + self.dropped.total() + self.unjudged.total()

    def add(self, verdicts: Iterable[Verdict]) -> None:
        for (novel, rule, judged), count in Counter(map(_outcome, verdicts)).items():
            if not novel:
                self.dropped[rule] += count
            elif not judged:
                self.unjudged[rule] += count
            else:
                self.novel += count
                if rule:
                    self.noted[rule] += count

    def as_dict(self) -> dict[str, Any]:
        return {
            "read": self.total,
            "novel": self.novel,
            "dropped": dict(self.dropped),
            "unjudged": dict(self.unjudged),
            "crowded": self.noted["crowded"],
            "seconds": round(time.monotonic() - self._started, 3),
        }

    def __str__(self) -> str:
        crowded = +Counter(crowded=self.noted["crowded"])
        return (
            f"{self.total:,} read, {self.novel:,} novel{breakdown(crowded)}, "
            f"{self.dropped.total():,} dropped{breakdown(self.dropped)}, "
            f"{self.unjudged.total():,} passed unjudged{breakdown(self.unjudged)}"
        )

    def log_progress(self, **more: int) -> None:
        """Log a line if the interval has passed since the last. `more` adds figures such as lag."""
        if time.monotonic() - self._logged >= self._interval:
            self._logged = time.monotonic()
            others = "".join(f", {name} {value:,}" for name, value in more.items())
            data = {"event": "progress", **self.as_dict(), **more}
            log.info("so far %s%s", str(self), others, extra={"data": data})

    def log_summary(self) -> None:
        data = {"event": "summary", **self.as_dict()}
        log.info("%s in %.1f s", str(self), data["seconds"], extra={"data": data})
