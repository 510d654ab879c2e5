"""A real broker, and `firstseen consume` processes on it, for the tests, soak and benchmark."""

import contextlib
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import NamedTuple

import confluent_kafka as ck
from confluent_kafka import admin

CLIENTS = ["kafka-python", "confluent-kafka"]
FIELDS = ["--field", "title", "--field", "body"]
PATIENCE = 90  # seconds; only a failing test waits this long

_SCRIPT = Path(__file__).resolve().parents[2] / "deploy" / "local-kafka"
_FAULTY = Path(__file__).with_name("faulty.py")


class Record(NamedTuple):
    value: bytes | None
    key: bytes | None = None
    headers: tuple = ()
    timestamp: int = 0  # when sent: now
    partition: int = 0

    @property
    def document(self):
        return json.loads(self.value)

    def header(self, name):
        """One of ours, as text."""
        value = dict(self.headers).get(f"firstseen.{name}")
        return None if value is None else value.decode()


def record(document, **rest):
    return Record(json.dumps(document).encode(), **rest)


def until(condition, what):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


class Broker:
    """With `secure`, it also has `secure_address`, `password` and `ca` for the user firstseen."""

    def __init__(self, secure=False, java=None):
        self._temporary = tempfile.TemporaryDirectory(prefix="firstseen-kafka-")
        self.folder = Path(self._temporary.name)
        self._settings = {"LOCAL_KAFKA_DIR": str(self.folder), "LOCAL_KAFKA_SECURE": f"{secure:d}"}
        if java:
            self._settings["LOCAL_KAFKA_JAVA"] = java
        self._admin, self._bystanders = None, {}

    def _script(self, action):
        return subprocess.check_output(
            [_SCRIPT, action], env=os.environ | self._settings, text=True
        )

    def start(self):
        self.address = self._script("start").splitlines()[-1]

    def disconnect(self):
        self._admin = None
        while self._bystanders:
            self._bystanders.popitem()[1].close()

    def stop(self):
        self.disconnect()
        self._script("stop")

    def kill(self):
        os.kill(int((self.folder / "pid").read_text()), signal.SIGKILL)
        self.stop()

    def __enter__(self):
        self.start()
        if self._settings["LOCAL_KAFKA_SECURE"] == "1":
            self.secure_address = (self.folder / "secure-address").read_text().strip()
            self.password = (self.folder / "password").read_text().strip()
            self.ca = self.folder / "ca.pem"
        return self

    def __exit__(self, *_):
        self.stop()
        self._temporary.cleanup()

    def client_settings(self, **more):
        return {
            "bootstrap.servers": self.address,
            "log_level": 0,
            "socket.nagle.disable": True,
            "reconnect.backoff.max.ms": 500,
        } | _dotted(more)

    @property
    def admin(self):
        if self._admin is None:
            self._admin = admin.AdminClient(self.client_settings())
        return self._admin

    def topic(self, partitions=1, **settings):
        """Creates one and returns its name. Underscores in keywords stand for dots."""
        name = f"topic-{uuid.uuid4().hex[:12]}"
        config = {key: str(value) for key, value in _dotted(settings).items()}
        self.admin.create_topics([admin.NewTopic(name, partitions, config=config)])[name].result()
        until(lambda: self.partitions(name) == partitions, "the topic")
        return name

    def partitions(self, topic):
        return len(self.admin.list_topics(topic, PATIENCE).topics[topic].partitions)

    def configure(self, topic, **settings):
        change = admin.AlterConfigOpType.SET
        entries = [
            admin.ConfigEntry(name, str(value), incremental_operation=change)
            for name, value in _dotted(settings).items()
        ]
        resource = admin.ConfigResource("topic", topic, incremental_configs=entries)
        self.admin.incremental_alter_configs([resource])[resource].result()

        def applied():
            found = self.admin.describe_configs([resource])[resource].result()
            return all(found[entry.name].value == entry.value for entry in entries)

        until(applied, "the new settings")

    def producer(self, **settings):
        ours = {"enable_idempotence": True, "message_max_bytes": 1 << 26, "retry_backoff_ms": 10}
        return ck.Producer(self.client_settings(queue_buffering_max_messages=0, **ours | settings))

    def send(self, topic, records, producer=None):
        """Takes Records or documents."""
        producer = self.producer() if producer is None else producer
        errors = []
        producer.list_topics(topic, PATIENCE)  # Or the first send waits for a periodic look-up.
        for each in records:
            each = each if isinstance(each, Record) else record(each)
            producer.produce(
                topic,
                each.value,
                each.key,
                each.partition,
                lambda error, _: error and errors.append(error),
                timestamp=each.timestamp,
                headers=list(each.headers),
            )
        assert producer.flush(PATIENCE) == 0
        assert not errors

    def messages(self, topic, isolation="read_committed"):
        """Yields all that a reader can see now."""
        reader = ck.Consumer(
            self.client_settings(
                group_id="reader",
                enable_auto_commit=False,
                enable_partition_eof=True,
                isolation_level=isolation,
                fetch_wait_max_ms=5,
                fetch_queue_backoff_ms=10,
            )
        )
        unfinished = set(range(len(reader.list_topics(topic, PATIENCE).topics[topic].partitions)))
        reader.assign([ck.TopicPartition(topic, each, ck.OFFSET_BEGINNING) for each in unfinished])
        while unfinished:
            message = reader.poll(PATIENCE)
            if message.error():
                assert message.error().code() == ck.KafkaError._PARTITION_EOF, message.error()
                unfinished.discard(message.partition())
            else:
                yield message
        reader.close()

    def read(self, topic, isolation="read_committed"):
        """The topic's Records, a partition after another."""
        found = (
            Record(m.value(), m.key(), tuple(m.headers() or ()), m.timestamp()[1], m.partition())
            for m in self.messages(topic, isolation)
        )
        return sorted(found, key=lambda each: each.partition)

    def open_transactions(self, topic):
        """Whether any holds up the topic's read_committed readers."""
        latest = admin.OffsetSpec.latest()
        asked = {ck.TopicPartition(topic, each): latest for each in range(self.partitions(topic))}

        def ends(level):
            answers = self.admin.list_offsets(asked, isolation_level=level).values()
            return sum(answer.result().offset for answer in answers)

        return ends(ck.IsolationLevel.READ_UNCOMMITTED) > ends(ck.IsolationLevel.READ_COMMITTED)

    def _bystander(self, group):
        """Not the admin client, whose calls for offsets crash while the coordinator is starting."""
        if group not in self._bystanders:
            settings = self.client_settings(
                group_id=group, enable_auto_commit=False, isolation_level="read_uncommitted"
            )
            self._bystanders[group] = ck.Consumer(settings)
        return self._bystanders[group]

    def committed(self, group, topic):
        """The sum of the group's offsets."""
        asked = [ck.TopicPartition(topic, each) for each in range(self.partitions(topic))]

        def answer():
            with contextlib.suppress(ck.KafkaException):
                return self._bystander(group).committed(asked, 5)

        return sum(max(0, each.offset) for each in until(answer, "offsets"))

    def rewind(self, group, topic, offset):
        self.committed(group, topic)  # Finds the coordinator.
        offsets = [ck.TopicPartition(topic, 0, offset)]
        self._bystander(group).commit(offsets=offsets, asynchronous=False)


def _dotted(settings):
    return {name.replace("_", "."): value for name, value in settings.items()}


class Process(subprocess.Popen):
    def __init__(self, command, log, env):
        self._log = log
        with log.open("wb") as file:
            super().__init__(list(map(str, command)), stdout=file, stderr=file, env=env)

    @property
    def log(self):
        return self._log.read_text()

    def says(self, text, times=1):
        def said():
            ended = self.poll() is not None
            assert self.log.count(text) >= times or not ended, self.log
            return self.log.count(text) >= times

        until(said, repr(text))

    def finish(self, code=0):
        """Waits for the exit, checks its code and returns the log."""
        try:
            self.wait(PATIENCE)
        finally:
            assert self.returncode == code, f"exit code {self.returncode}:\n{self.log}"
        assert "Traceback" not in self.log, self.log
        return self.log

    def stop(self):
        self.terminate()
        return self.finish()


class Pipeline:
    """Two topics, a group and a database. Change any attribute before starting a worker."""

    def __init__(self, broker, folder, client="kafka-python", partitions=1):
        self.broker, self.folder, self.client = broker, Path(folder), client
        self.brokers = broker.address
        self.input, self.output = broker.topic(partitions), broker.topic(partitions)
        self.group = f"group-{self.input}"
        self.db = self.folder / f"{self.input}.db"
        self.fields = FIELDS
        self.env = {"XDG_STATE_HOME": str(self.folder)}
        self._processes = []
        self._numbers = itertools.count()

    def send(self, records):
        self.broker.send(self.input, records)

    def published(self):
        return self.broker.read(self.output)

    def ids(self):
        return [each.document["id"] for each in self.published()]

    def committed(self):
        return self.broker.committed(self.group, self.input)

    def reaches(self, offsets):
        until(lambda: self.committed() >= offsets, f"{offsets} committed offsets")

    def command(self, *arguments, fault=None):
        program = [_FAULTY, fault] if fault else ["-m", "firstseen_consumer"]
        return [
            *(sys.executable, *program, "consume", "--client", self.client),
            *("--brokers", self.brokers, "--input", self.input, "--output", self.output),
            *("--group", self.group, "--db", self.db, *self.fields, *arguments),
        ]

    def start(self, *arguments, fault=None, env=None):
        """A running worker. `fault` is as faulty.py takes it."""
        log = self.folder / f"{self.input}-{next(self._numbers)}.log"
        env = os.environ | self.env | (env or {})
        self._processes.append(Process(self.command(*arguments, fault=fault), log, env))
        return self._processes[-1]

    def drain(self, *arguments, code=0, **how):
        """Runs a worker to the end of the input and returns its log."""
        return self.start("--drain", *arguments, **how).finish(code)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.wait()
