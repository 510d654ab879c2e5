"""A bar on a terminal; elsewhere, the periodic log line."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from firstseen_consumer.files.source import Source
from firstseen_consumer.tally import Tally

log = logging.getLogger(__name__)


@contextmanager
def progress(sources: list[Source], tally: Tally) -> Iterator[Callable[[], None]]:
    """Gives the function to call after each batch."""
    # Records on the same terminal would tear the bar.
    if not sys.stderr.isatty() or sys.stdout.isatty() or not log.isEnabledFor(logging.INFO):
        yield tally.log_progress
        return

    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    sized = all(source.path != "-" and os.path.isfile(source.path) for source in sources)
    total = sum(os.path.getsize(source.path) for source in sources) if sized else None
    with tqdm(total=total, unit="B", unit_scale=True, leave=False) as bar, logging_redirect_tqdm():

        def advance() -> None:
            counts = f"{tally.total:,} read, {tally.dropped.total():,} dropped"
            bar.set_postfix_str(counts, refresh=False)
            bar.update(sum(source.consumed for source in sources) - bar.n)

        yield advance
