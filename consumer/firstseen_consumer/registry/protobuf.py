"""Protobuf bytes to a document, by the writer's schema and the message indexes before them."""

import base64
import importlib
import re
from collections.abc import Callable, Iterator
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto as File
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from firstseen.errors import UsageError
from firstseen_consumer.registry.client import BadSchema, Registry

# A registry lists no reference for these imports, nor for those under confluent/.
GOOGLE_FILE = re.compile(r"(google/(?:protobuf|type)/\w+)\.proto")
DECIMAL_FILES = ("confluent/type/decimal.proto", "confluent/types/decimal.proto")


def reader(registry: Registry, schema_id: int) -> Callable[[bytes], object]:
    files = _Files(registry)
    try:
        file = files.fetch(f"schemas/ids/{schema_id}", f"firstseen-{schema_id}")
    except (TypeError, DecodeError) as error:
        raise BadSchema(f"the schema does not compile: {error}") from None
    classes = {
        indexes: GetMessageClass(files.pool.FindMessageTypeByName(name))
        for indexes, name in _messages(file.message_type, (), file.package)
    }

    def document(data: bytes) -> object:
        count, at = _varint(data, 0)
        indexes = []
        for _ in range(min(count, max(map(len, classes)) + 1)):
            index, at = _varint(data, at)
            indexes.append(index)
        # No indexes at all is the short form for the first message.
        message = classes[tuple(indexes) or (0,)].FromString(data[at:])
        return MessageToDict(
            message,
            always_print_fields_with_no_presence=True,
            preserving_proto_field_name=True,
            descriptor_pool=files.pool,
        )

    return document


def _messages(
    messages: Any, indexes: tuple[int, ...], scope: str
) -> Iterator[tuple[tuple[int, ...], str]]:
    for index, message in enumerate(messages):
        name = f"{scope}.{message.name}".lstrip(".")
        yield (*indexes, index), name
        yield from _messages(message.nested_type, (*indexes, index), name)


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """A zigzag varint that may not be negative, and where it ends."""
    value = 0
    for place, byte in enumerate(data[at : at + 5]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80 and value % 2 == 0:
            return value // 2, at + place + 1
    raise ValueError("not a message index")


class _Files:
    """One schema and all it imports. Each has a pool of its own, since versions reuse names."""

    def __init__(self, registry: Registry) -> None:
        self.pool = DescriptorPool()
        self._registry = registry
        self._added: set[str] = set()

    def fetch(self, path: str, name: str) -> File:
        schema = self._registry.schema(path, "PROTOBUF")
        try:
            file = File.FromString(base64.b64decode(schema.text, validate=True))
        except ValueError:
            raise UsageError(
                "the registry sent Protobuf source, not a descriptor: "
                "use a release of it that supports format=serialized"
            ) from None
        self._add(name, file, schema.references)
        return file

    def _add(self, name: str, file: File, references: dict[str, str]) -> None:
        file.name = name
        self._added.add(name)
        for imported in file.dependency:
            if imported in self._added:
                continue
            if imported in references and not GOOGLE_FILE.fullmatch(imported):
                self.fetch(references[imported], imported)
            else:
                self._add(imported, _built_in(imported), {})
        self.pool.Add(file)


def _built_in(name: str) -> File:
    """An import that every reader is taken to have. Empty will do for one that only has options."""
    if google := GOOGLE_FILE.fullmatch(name):
        try:
            module = importlib.import_module(f"{google[1].replace('/', '.')}_pb2")
        except ModuleNotFoundError:
            raise BadSchema(f"it imports {name}, which is not installed") from None
        return File.FromString(module.DESCRIPTOR.serialized_pb)
    file = File(syntax="proto3")
    if name in DECIMAL_FILES:
        file.package = "confluent.type"
        fields = file.message_type.add(name="Decimal").field
        fields.add(name="value", number=1, type=Field.TYPE_BYTES)
        fields.add(name="precision", number=2, type=Field.TYPE_UINT32)
        fields.add(name="scale", number=3, type=Field.TYPE_INT32)
    return file
