"""Runs firstseen with a fault at one step of delivery: faulty.py ACTION:STEP:N ARGUMENT...

At the Nth batch to reach STEP, ACTION is `kill` (SIGKILL), `freeze` (SIGSTOP) or `term` (SIGTERM).
`impatient` instead leaves the group as soon as the database is away, and `none` plants nothing.
In every case SIGUSR1 cuts the process's own connections.
"""

import contextlib
import importlib
import itertools
import os
import signal
import socket
import sys
import threading

SIGNALS = {"kill": signal.SIGKILL, "freeze": signal.SIGSTOP, "term": signal.SIGTERM}
STEPS = [
    "before-database-commit",
    "after-database-commit",
    "mid-produce",
    "before-kafka-commit",
    "offsets-sent",
    "after-kafka-commit",
]


def wrap(owner, name, before=None, after=None):
    original = getattr(owner, name)

    def wrapped(*arguments, **keywords):
        if before:
            before(*arguments)
        result = original(*arguments, **keywords)
        if after:
            after(*arguments)
        return result

    setattr(owner, name, wrapped)


def plant(step, strike):
    from firstseen import delivery
    from firstseen.store import log

    confluent = "confluent-kafka" in sys.argv
    name = "confluent_client" if confluent else "python_client"
    client = importlib.import_module(f"firstseen_consumer.kafka.{name}.producer")

    send = client.Producer.send

    def send_halves(producer, records):
        send(producer, records[: len(records) // 2])
        producer.flush()
        strike()
        send(producer, records[len(records) // 2 :])

    match step:
        case "before-database-commit":
            wrap(log.Store, "append", after=strike)
        case "after-database-commit":
            wrap(delivery.Run, "add", after=strike)
        case "mid-produce":
            client.Producer.send = send_halves
        case "before-kafka-commit":
            wrap(client.Producer, "commit", before=strike)
        case "offsets-sent" if confluent:
            # A subclass, since the library's own type is written in C.
            subclass = type("Producer", (client.confluent_kafka.Producer,), {})
            client.confluent_kafka.Producer = subclass
            wrap(subclass, "commit_transaction", before=strike)
        case "offsets-sent":
            wrap(client.kafka.KafkaProducer, "commit_transaction", before=strike)
        case "after-kafka-commit":
            wrap(client.Producer, "commit", after=strike)
        case _:
            sys.exit(f"the steps are {STEPS}")


def cut_connections_on_request():
    while signal.sigwait([signal.SIGUSR1]):
        for descriptor in map(int, os.listdir("/proc/self/fd")):
            with contextlib.suppress(OSError):
                if os.readlink(f"/proc/self/fd/{descriptor}").startswith("socket:"):
                    with socket.socket(fileno=os.dup(descriptor)) as connection:
                        if connection.family == socket.AF_INET:
                            connection.shutdown(socket.SHUT_RDWR)


def main():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    threading.Thread(target=cut_connections_on_request, daemon=True).start()
    fault = sys.argv.pop(1)
    if fault == "impatient":
        from firstseen_consumer.kafka import patience

        patience.GIVE_WAY_SECONDS = 0
    elif fault != "none":
        action, step, nth = fault.split(":")
        calls = itertools.count(1)

        def strike(*_):
            if next(calls) == int(nth):
                print(f"fault: {fault}", flush=True)
                signal.raise_signal(SIGNALS[action])

        plant(step, strike)

    from firstseen_consumer import cli

    cli.main()


if __name__ == "__main__":
    main()
