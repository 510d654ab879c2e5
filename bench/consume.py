"""`firstseen consume` on a real broker: throughput beside two peers, and latency."""

import json
import os
import random
import statistics
import string
import sys
import threading
import time
from pathlib import Path

import confluent_kafka as ck

import harness

sys.path.append(str(harness.ROOT / "tests" / "kafka"))

from broker import CLIENTS, Broker, Pipeline, Record, record

import texts

PEERS = Path(__file__).with_name("consume_peers.py")
RATE = 1000  # records a second, for latency
WARM_UP_SECONDS = 3


def lengthened(corpus, count):
    """The corpus over and over. Each pass has its own alphabet, so it repeats no other."""
    letters, steps = string.ascii_lowercase, (1, 3, 5, 7, 9, 11, 15, 17, 19, 21, 23, 25)
    if count > (most := len(corpus.documents) * len(letters) * len(steps)):
        sys.exit(f"{corpus.name} is enough for {most:,} records: pass --records {most}")
    for number in range(count):
        turn, at = divmod(number, len(corpus.documents))
        step, shift = steps[turn // 26], turn % 26
        if at == 0:
            moved = "".join(letters[(step * n + shift) % 26] for n in range(26))
            digits = "".join(
                random.Random(turn).sample(string.digits, 10) if turn else string.digits
            )
            table = str.maketrans(
                letters + letters.upper() + string.digits, moved + moved.upper() + digits
            )
        document = corpus.documents[at]
        fields = {name: (document.get(name) or "").translate(table) for name in corpus.fields}
        yield Record(json.dumps({**document, **fields, "id": str(number)}).encode())


def throughput(broker, folder, corpus, count, runs):
    """Whole processes, each from its start to the end of one partition."""
    topic = broker.topic()
    broker.send(topic, lengthened(corpus, count))
    broker.disconnect()  # A client's threads would not survive the fork.

    def side(client, peer=None):
        def run(timer):
            pipeline = Pipeline(broker, folder, client)
            pipeline.input = topic
            pipeline.fields = [part for name in corpus.fields for part in ("--field", name)]
            command = pipeline.command("--drain", "--log-level", "warning")
            if peer:
                topics = [topic, pipeline.output]
                command = [
                    sys.executable,
                    PEERS,
                    peer,
                    broker.address,
                    *topics,
                    count,
                    *corpus.fields,
                ]
            timer.run(command, env=os.environ | pipeline.env)
            return count - sum(1 for _ in broker.messages(pipeline.output))

        return run

    rows = [
        (CLIENTS[0], "bare transactional relay", "relay", 0.7),
        (CLIENTS[1], "confluent-kafka, orjson, gaoya", "gaoya", 2),
    ]
    for client, name, peer, target in rows:
        sides = {"firstseen": side(client), name: side(client, peer)}
        title = f"consume with {client}, {corpus.name} re-lettered"
        harness.compare(title, sides, count, "records/s", target=target, runs=runs)


def latency(broker, folder, client, seconds):
    """Milliseconds from a record's send to its sight by a read_committed reader."""
    count = RATE * (WARM_UP_SECONDS + seconds)
    values = [record(document).value for document in texts.documents(count)]
    with Pipeline(broker, folder, client) as pipeline:
        worker = pipeline.start()
        worker.says("reading")
        producer = broker.producer(linger_ms=1)
        producer.list_topics(pipeline.input)
        reader = ck.Consumer(broker.client_settings(group_id="bench", fetch_wait_max_ms=100))
        reader.assign([ck.TopicPartition(pipeline.output, 0, 0)])

        def send():
            start = time.monotonic()
            for number, value in enumerate(values):
                time.sleep(max(0, start + number / RATE - time.monotonic()))
                producer.produce(pipeline.input, value, key=repr(time.monotonic()))
            producer.flush()

        sender = threading.Thread(target=send)
        sender.start()
        delays = []
        while len(delays) < count:
            message = reader.poll(60)
            delays.append(1000 * (time.monotonic() - float(message.key())))
        sender.join()
        reader.close()
        worker.stop()
    percentiles = statistics.quantiles(delays[RATE * WARM_UP_SECONDS :], n=100)
    title = f"consume with {client}, record in to record visible at {RATE:,}/s"
    harness.report(f"{title}, median", percentiles[49], "ms")
    harness.report(f"{title}, p99", percentiles[98], "ms", at_most=100)


def main():
    options = harness.parser(__doc__)
    options.add_argument("--records", type=int, default=150_000, help="for throughput; 0 for none")
    options.add_argument("--seconds", type=int, default=10, help="for latency; 0 for none")
    arguments = options.parse_args()
    with harness.scratch() as folder, Broker(java="-Xmx1g -XX:+UseSerialGC") as broker:
        for path in arguments.corpora if arguments.records else []:
            throughput(broker, folder, harness.load(path), arguments.records, arguments.runs)
        for client in CLIENTS if arguments.seconds else []:
            latency(broker, folder, client, arguments.seconds)


if __name__ == "__main__":
    main()
