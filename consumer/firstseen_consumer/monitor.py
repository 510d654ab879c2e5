"""Prometheus metrics, health and readiness of a running consumer."""

import socket
import threading
import time
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Self

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from firstseen.errors import UsageError
from firstseen.verdict import Verdict
from firstseen_consumer.tally import Tally

STALLED_SECONDS = 600
BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
TEXT = "text/plain; version=0.0.4; charset=utf-8"  # Prometheus's text format


class Monitor:
    """The consumer's loop reports to it. With `listen`, a port or host:port, it serves HTTP."""

    def __init__(self, listen: str | None = None) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self._novel = self._counter("novel", "Documents judged novel")
        self._dropped = self._counter("dropped", "Documents judged repeats", "rule")
        self._unjudged = self._counter("unjudged", "Records passed without a judgement", "reason")
        self._noted = self._counter("noted", "Novel documents whose verdict names a rule", "rule")
        self._dead = self._counter("dead_lettered", "Records sent to the dead-letter topic")
        self._lost = self._counter("lost_to_retention", "Offsets deleted before they were read")
        self._lag = self._gauge("lag_records", "Offsets still to read", "topic", "partition")
        self._size = self._gauge("keyspace_documents", "Documents in this worker's scopes")
        self._ready = self._gauge("ready", "1 while records can flow")
        self._batch = self._histogram("batch_seconds", "Time a batch takes, to the Kafka commit")
        self._lock = self._histogram("lock_seconds", "Time a batch holds the keyspace's lock")
        self._partitions: set[tuple[str, int]] = set()
        self._obstacle: str | None = "starting"
        self.beat()
        self._server = None if listen is None else _Server(listen, self)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, "firstseen", registry=self._registry)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(name, meaning, labels, "firstseen", registry=self._registry)

    def _histogram(self, name: str, meaning: str) -> Histogram:
        return Histogram(name, meaning, (), "firstseen", registry=self._registry, buckets=BUCKETS)

    def __enter__(self) -> Self:
        if self._server:
            threading.Thread(target=self._server.serve_forever, args=[0.1], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._server:
            self._server.shutdown()
            self._server.server_close()

    def beat(self) -> None:
        """The loop is turning. Waiting for a service counts, since a restart would not help."""
        self._beat = time.monotonic()

    def ready(self) -> None:
        self._obstacle = None
        self._ready.set(1)

    def waiting(self, service: str) -> None:
        self._obstacle = f"waiting for the {service}"
        self._ready.set(0)

    def delivered(self, verdicts: Iterable[Verdict], seconds: float, lock_seconds: float) -> None:
        tally = Tally()
        tally.add(verdicts)
        self._novel.inc(tally.novel)
        for metric, counts in (
            (self._dropped, tally.dropped),
            (self._unjudged, tally.unjudged),
            (self._noted, tally.noted),
        ):
            for label, count in counts.items():
                metric.labels(label).inc(count)
        self._batch.observe(seconds)
        self._lock.observe(lock_seconds)

    def lag(self, behind: Mapping[tuple[str, int], int]) -> None:
        """Takes the whole assignment, so that a revoked partition is no longer reported."""
        for partition in self._partitions - behind.keys():
            self._lag.remove(*partition)
        for partition, records in behind.items():
            self._lag.labels(*partition).set(records)
        self._partitions = set(behind)

    def size(self, documents: int) -> None:
        self._size.set(documents)

    def dead_lettered(self, records: int) -> None:
        self._dead.inc(records)

    def lost(self, records: int) -> None:
        self._lost.inc(records)

    def answer(self, path: str) -> tuple[HTTPStatus, str]:
        if path == "/metrics":
            return HTTPStatus.OK, generate_latest(self._registry).decode()
        stalled = "stalled" if time.monotonic() - self._beat > STALLED_SECONDS else None
        faults = {"/healthz": stalled, "/readyz": stalled or self._obstacle}
        if path not in faults:
            return HTTPStatus.NOT_FOUND, "try /metrics, /healthz or /readyz\n"
        if fault := faults[path]:
            return HTTPStatus.SERVICE_UNAVAILABLE, f"{fault}\n"
        return HTTPStatus.OK, "ok\n"


class _Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, listen: str, monitor: Monitor) -> None:
        host, _, port = listen.rpartition(":")
        if not port.isdecimal() or not 0 < int(port) < 65536:
            raise UsageError(f"cannot serve metrics on {listen!r}: give PORT or HOST:PORT")
        self.monitor = monitor
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host.strip("[]") or "127.0.0.1", int(port)), _Handler)
        except OSError as error:
            raise UsageError(
                f"cannot serve metrics on {listen}: {error.strerror}; choose another address"
            ) from None

    def handle_error(self, *_: object) -> None:
        """A probe that hangs up early is no reason for a traceback."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        status, text = self.server.monitor.answer(self.path.partition("?")[0])
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", TEXT)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Probes come every few seconds and would drown the log."""
