"""Values in schema-registry framing: a zero byte, a four-byte schema id, then Avro or Protobuf."""

import functools
import importlib
import logging
import time
from collections.abc import Callable

from firstseen.documents import UNREADABLE, Unjudged
from firstseen.errors import UsageError
from firstseen_consumer.decode import MAX_RECORD_BYTES, TOO_DEEP, TOO_LARGE, Decoder, Document
from firstseen_consumer.registry.client import BadSchema, Registry, RegistryUnavailable

__all__ = ["RegistryUnavailable", "decoder"]

log = logging.getLogger(__name__)

HEADER_BYTES = 5
CACHED_SCHEMAS = 1024
RECHECK_SECONDS = 60  # A replica of the registry may learn of a schema late.

Reader = Callable[[bytes], object]


def decoder(
    format: str, url: str, user_info: str | None = None, ca_file: str | None = None
) -> Decoder:
    """A decoder that raises RegistryUnavailable when it needs a schema and gets no answer."""
    try:
        module = importlib.import_module(f"{__name__}.{format}")
    except ModuleNotFoundError as error:
        raise UsageError(
            f"reading {format} needs {error.name}: install firstseen with its [{format}] extra"
        ) from None
    registry = Registry(url, user_info, ca_file)
    return _Framed(functools.partial(module.reader, registry))


class _Framed:
    def __init__(self, reader: Callable[[int], Reader]) -> None:
        self._known = functools.lru_cache(CACHED_SCHEMAS)(reader)
        self._reader = functools.lru_cache(CACHED_SCHEMAS)(self._find)

    def __call__(self, values: list[bytes]) -> list[Document]:
        period = int(time.monotonic() // RECHECK_SECONDS)
        return [self._decode(value, period) for value in values]

    def _find(self, schema_id: int, period: int) -> Reader | None:
        """A reader is kept for good, but its absence only for the period."""
        try:
            return self._known(schema_id)
        except BadSchema as error:
            log.warning("records with schema id %d are unreadable: %s", schema_id, error)
            return None

    def _decode(self, value: bytes, period: int) -> Document:
        if len(value) > MAX_RECORD_BYTES:
            return TOO_LARGE
        if len(value) < HEADER_BYTES or value[0] != 0:
            return UNREADABLE
        read = self._reader(int.from_bytes(value[1:HEADER_BYTES]), period)
        if read is None:
            return UNREADABLE
        try:
            document = read(value[HEADER_BYTES:])
        except RecursionError:
            return TOO_DEEP
        except Exception:  # Reading does no I/O, and the libraries raise many kinds for bad bytes.
            return UNREADABLE
        return document if isinstance(document, dict | str | Unjudged) else UNREADABLE
