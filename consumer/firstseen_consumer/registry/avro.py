"""Avro bytes to a document, by the writer's schema."""

import base64
import datetime
import io
import json
from collections.abc import Callable, Iterator
from typing import Any
from uuid import UUID

import fastavro
from fastavro import _read_py
from fastavro.schema import SchemaParseException

from firstseen.documents import UNREADABLE
from firstseen_consumer.decode import MAX_DEPTH
from firstseen_consumer.registry.client import BadSchema, Registry


def _sources(registry: Registry, path: str, fetched: set[str]) -> Iterator[str]:
    """The text of a schema, after that of each schema it refers to."""
    fetched.add(path)
    found = registry.schema(path, "AVRO")
    for reference in found.references.values():
        if reference not in fetched:
            yield from _sources(registry, reference, fetched)
    yield found.text


def reader(registry: Registry, schema_id: int) -> Callable[[bytes], object]:
    *references, own = _sources(registry, f"schemas/ids/{schema_id}", set())
    named: dict[str, Any] = {}
    try:
        for text in references:
            fastavro.parse_schema(json.loads(text), named, _ignore_default_error=True)
        # A wrapping record adds no bytes, and only a parsed record carries its named types along.
        fields = [{"name": "value", "type": json.loads(own)}]
        wrapper = {"type": "record", "name": "_firstseen", "fields": fields}
        schema = fastavro.parse_schema(wrapper, named, _ignore_default_error=True)
    except (SchemaParseException, ValueError, KeyError, TypeError) as error:
        raise BadSchema(f"the schema is not valid Avro: {error}") from None

    shape = _Shape(named)
    shape.takes_bytes(schema)
    # The compiled reader has no depth check, and would overflow the stack on a long chain.
    read: Any = _read_py.schemaless_reader if shape.recursive else fastavro.schemaless_reader

    def document(data: bytes) -> object:
        stream = io.BytesIO(data)
        value = read(stream, schema)["value"]
        return UNREADABLE if stream.read(1) else _plain(value, MAX_DEPTH)

    return document


class _Shape:
    """Finds the schemas under which a few bytes could cost unbounded depth or time."""

    def __init__(self, named: dict[str, Any]) -> None:
        self.recursive = False
        self._named = named
        self._records: dict[str, bool | None] = {}  # None while it is being walked

    def takes_bytes(self, schema: Any) -> bool:
        match schema:
            case str() if schema in self._named:
                return self.takes_bytes(self._named[schema])
            case list():
                for branch in schema:
                    self.takes_bytes(branch)
            case {"type": "record" | "error", "name": name, "fields": fields}:
                if name not in self._records:
                    self._records[name] = None
                    self._records[name] = sum(self.takes_bytes(f["type"]) for f in fields) > 0
                self.recursive |= self._records[name] is None
                return self._records[name] is not False
            case {"type": "array", "items": items}:
                if not self.takes_bytes(items):
                    raise BadSchema("it has an array of empty items, whose length nothing bounds")
            case {"type": "map", "values": values}:
                self.takes_bytes(values)
            case "null" | {"type": "null"} | {"type": "fixed", "size": 0}:
                return False
        return True


def _plain(value: Any, depth: int) -> Any:
    """The value as JSON would hold it."""
    if isinstance(value, dict | list) and not depth:
        raise RecursionError
    match value:
        case str() | int() | None:
            return value
        case dict():
            return {name: _plain(member, depth - 1) for name, member in value.items()}
        case list():
            return [_plain(member, depth - 1) for member in value]
        case bytes():
            return base64.b64encode(value).decode()
        case datetime.date() | datetime.time():
            return value.isoformat()
        case UUID():
            return str(value)
    return value
