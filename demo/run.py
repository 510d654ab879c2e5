"""Sends stories.jsonl through a local Kafka and `firstseen consume`, and shows what was dropped."""

import difflib
import json
import os
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

from kafka.admin import NewTopic

import firstseen
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition

ROOT = Path(__file__).resolve().parent.parent
SAMPLE = ROOT / "demo" / "stories.jsonl"
INPUT, OUTPUT, DUPLICATES = "news", "news-novel", "news-duplicates"


def send(address, lines):
    admin = KafkaAdminClient(bootstrap_servers=address)
    admin.create_topics([NewTopic(name, 1, 1) for name in (INPUT, OUTPUT, DUPLICATES)])
    admin.close()
    producer = KafkaProducer(bootstrap_servers=address)
    for sent in [producer.send(INPUT, line) for line in lines]:
        sent.get(timeout=60)
    producer.close()


def read(address, topic):
    consumer = KafkaConsumer(bootstrap_servers=address, isolation_level="read_committed")
    partition = TopicPartition(topic, 0)
    consumer.assign([partition])
    consumer.seek_to_beginning()
    end, records = consumer.end_offsets([partition])[partition], []
    while consumer.position(partition) < end:
        records += consumer.poll(timeout_ms=200).get(partition, [])
    consumer.close()
    return [json.loads(record.value)["id"] for record in records]


def changes(earlier, later):
    """How one story differs from another, in a few words."""
    old, new = (f"{story['title']} {story['body']}".split() for story in (earlier, later))
    if old == new:
        return "the same words"
    old, new, gap = [word.lower() for word in old], [word.lower() for word in new], " "
    if len(old) <= 2:  # Written without spaces.
        old, new, gap = "".join(old), "".join(new), ""
    edits = []
    for kind, a, b, c, d in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        before, after = (textwrap.shorten(gap.join(part), 32) for part in (old[a:b], new[c:d]))
        if kind != "equal":
            wording = {"insert": "adds {1!r}", "delete": "cuts {0!r}", "replace": "{0!r} -> {1!r}"}
            edits.append(wording[kind].format(before, after))
    return ", ".join(edits[:3]) or "only the letter case differs"


def show(heading, verdicts, other, stories):
    print(f"\n{heading}")
    for verdict in verdicts:
        id, earlier = verdict["id"], verdict[other]
        why = f"{verdict['rule']}, {verdict['similarity']:.0%} like {earlier}"
        print(f"  {id:<24}{why}\n  {'':<24}  {changes(stories[earlier], stories[id])}")


def demonstrate(address, db):
    lines = SAMPLE.read_bytes().splitlines()
    stories = {story["id"]: story for story in map(json.loads, lines)}
    send(address, lines)
    print(f"Sent {len(lines)} fictional news stories to the topic {INPUT}.")
    arguments = [
        *("consume", "--brokers", address, "--input", INPUT, "--output", OUTPUT),
        *("--duplicates", DUPLICATES, "--db", db, "--field", "title", "--field", "body", "--drain"),
    ]
    print(f"\n$ firstseen {shlex.join(arguments)}", flush=True)
    subprocess.run([sys.executable, "-m", "firstseen_consumer", *arguments], check=True)

    novel, dropped = read(address, OUTPUT), read(address, DUPLICATES)
    with firstseen.open(db) as seen:
        repeats = [verdict for id in dropped for verdict in seen.explain(id)]
        saved = [verdict for id in novel for verdict in seen.explain(id) if verdict["nearest"]]
    show(f"Dropped, and sent to {DUPLICATES}:", repeats, "parent", stories)
    show("Kept, though close to an earlier story:", saved, "nearest", stories)
    print(f"\n{len(novel)} of {len(lines)} stories reached {OUTPUT}. To look further:")
    print(f"  .venv/bin/firstseen explain {dropped[-1]} --db {db}")
    print(f"  .venv/bin/firstseen report {os.path.relpath(SAMPLE)} --field title --field body")


def main(folder):
    broker = ROOT / "deploy" / "local-kafka"
    environment = {**os.environ, "LOCAL_KAFKA_DIR": str(folder / "kafka")}
    stop = [broker, "stop"]
    subprocess.run(stop, env=environment, check=True)  # A killed demo leaves its broker running.
    shutil.rmtree(folder, ignore_errors=True)
    print("Starting a one-node Apache Kafka on loopback.", flush=True)
    try:
        started = subprocess.check_output([broker, "start"], env=environment, text=True)
        demonstrate(started.splitlines()[-1], os.path.relpath(folder / "seen.db"))
    finally:
        subprocess.run(stop, env=environment, check=True)


if __name__ == "__main__":
    try:
        main(ROOT / "build" / "demo")
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)  # The program has named the cause itself.
