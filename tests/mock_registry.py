"""A schema registry on loopback, and writers of the records that go with it."""

import base64
import io
import json
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qs, unquote, urlsplit

import fastavro
from google.protobuf import text_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto

STORY_AVRO = {
    "type": "record",
    "name": "Story",
    "fields": [
        {"name": "id", "type": "string"},
        {"name": "title", "type": ["null", "string"]},
        {"name": "body", "type": "string"},
    ],
}
STORY_PROTOBUF = """
    syntax: "proto3" package: "news"
    message_type { name: "Story"
        field { name: "id" number: 1 type: TYPE_STRING }
        field { name: "title" number: 2 type: TYPE_STRING }
        field { name: "body" number: 3 type: TYPE_STRING } }
"""


def framed(schema_id, payload):
    return b"\0" + schema_id.to_bytes(4) + payload


def avro(schema, value):
    data = io.BytesIO()
    fastavro.schemaless_writer(data, schema, value)
    return data.getvalue()


def protobuf(*values):
    """A message whose fields 1, 2, ... are these strings or bytes; None leaves one out."""
    return b"".join(
        bytes([number << 3 | 2]) + varint(len(data)) + data
        for number, value in enumerate(values, 1)
        if value is not None
        for data in [value.encode() if isinstance(value, str) else value]
    )


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


class MockRegistry(ThreadingTCPServer):
    """While `failure` is a (status, body), that is its answer to everything."""

    daemon_threads = True

    def __init__(self, user_info=None, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_address[1]}"
        self.authorization = user_info and f"Basic {base64.b64encode(user_info.encode()).decode()}"
        self.failure = None
        self.requests = 0
        self.paths = {}
        self._count = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def add_avro(self, schema, subject="value", references=None):
        """Returns the id. `references` maps the names that the schema uses to their subjects."""
        return self._add({"schema": json.dumps(schema)}, subject, references)

    def add_protobuf(self, descriptor, subject="value", references=None):
        file = text_format.Parse(descriptor, FileDescriptorProto(name="default"))
        entry = {
            "schemaType": "PROTOBUF",
            "schema": 'syntax = "proto3";',
            "serialized": base64.b64encode(file.SerializeToString()).decode(),
        }
        return self._add(entry, subject, references)

    def _add(self, entry, subject, references):
        if references:
            entry["references"] = [
                {"name": name, "subject": other, "version": 1} for name, other in references.items()
            ]
        self._count += 1
        self.paths[f"/schemas/ids/{self._count}"] = entry
        self.paths[f"/subjects/{subject}/versions/1"] = entry
        return self._count

    def answer(self, target, authorization):
        self.requests += 1
        url = urlsplit(target)
        if self.failure:
            return self.failure
        if authorization != self.authorization:
            return 401, json.dumps({"error_code": 401, "message": f"Bad login {authorization}"})
        if not url.path.startswith(("/schemas/ids/", "/subjects/")):
            return 404, json.dumps({"error_code": 404, "message": "HTTP 404 Not Found"})
        if unquote(url.path) not in self.paths:
            return 404, json.dumps({"error_code": 40403, "message": "Schema not found"})
        entry = dict(self.paths[unquote(url.path)])
        serialized = entry.pop("serialized", entry["schema"])
        if parse_qs(url.query).get("format") == ["serialized"]:
            entry["schema"] = serialized
        return 200, json.dumps(entry)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body = self.server.answer(self.path, self.headers["Authorization"])
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
