"""Runs workers through seeded faults on a real broker and Postgres, then checks the topics."""

import argparse
import itertools
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from broker import CLIENTS, Broker, Pipeline, record, until
from checker import check
from faulty import STEPS

import texts
from servers import Postgres

WORKERS, PARTITIONS = 3, 6
SESSION_SECONDS = 3
# Short timeouts fit more faults into a minute, and small batches more commits into a fault.
OPTIONS = [
    *("--kafka", f"session.timeout.ms={SESSION_SECONDS * 1000}"),
    *("--kafka", f"transaction.timeout.ms={SESSION_SECONDS * 1000}"),
    *("--lock-timeout", SESSION_SECONDS, "--batch-size", 100),
]
KINDS = {
    "kill": 4,
    "kill_at_a_commit_step": 4,
    "freeze": 2,
    "freeze_at_a_commit_step": 2,
    "join": 2,
    "leave": 2,
    "cut_worker_connections": 3,
    "cut_database_connections": 2,
    "restart_database": 2,
    "restart_broker": 1,
}


class Soak:
    """Each fault is a method named in KINDS. It strikes while `feed` keeps the workers busy."""

    def __init__(self, pipeline, postgres, seed):
        self.pipeline, self.broker, self.postgres = pipeline, pipeline.broker, postgres
        self.rng = random.Random(seed)
        self.duplicates = self.broker.topic(PARTITIONS)
        self.producer = self.broker.producer()
        self.workers, self.thaws, self.leavers = [], [], []
        self.waiting, self.sent, self.missed = [], 0, 0

    def hire(self, fault="none", elsewhere=False):
        """A worker `elsewhere` cannot inherit a killed one's name, as on another machine."""
        env = {"XDG_STATE_HOME": tempfile.mkdtemp(dir=self.pipeline.folder)} if elsewhere else {}
        worker = self.pipeline.start(
            *OPTIONS, "--duplicates", self.duplicates, fault=fault, env=env
        )
        self.workers.append(worker)
        return worker

    def take(self):
        """Removes a worker that is in the group from those that later faults may hit."""
        worker = self.rng.choice(self.workers)
        worker.says("reading")
        self.workers.remove(worker)
        return worker

    def feed(self, share=1.0):
        count = max(1, int(len(self.waiting) * share))
        records, self.waiting = self.waiting[:count], self.waiting[count:]
        self.broker.send(self.pipeline.input, records, self.producer)
        self.sent += len(records)

    def get_busy(self):
        self.feed()
        time.sleep(self.rng.random() * 0.1)

    def reach_a_step(self, action):
        """A new worker, which has just met `action` at a commit step."""
        worker = self.hire(f"{action}:{self.rng.choice(STEPS)}:1")
        self.workers.remove(worker)
        worker.says("reading")
        self.feed(0.5)
        deadline = time.monotonic() + 2 * SESSION_SECONDS
        while "fault:" not in worker.log and time.monotonic() < deadline:
            self.feed(0.1)
            time.sleep(0.1)
        if "fault:" not in worker.log:  # It had nothing to read.
            worker.kill()
            self.missed += 1
        return worker

    def thaw_later(self, worker):
        def thaw():
            worker.send_signal(signal.SIGCONT)
            time.sleep(1)  # Time for it to try to commit what it held.
            worker.terminate()

        self.leavers.append(worker)
        self.thaws.append(threading.Timer(SESSION_SECONDS * self.rng.uniform(1.2, 2), thaw))
        self.thaws[-1].start()

    def kill(self):
        worker = self.take()
        self.get_busy()
        worker.kill()
        worker.wait()
        self.hire(elsewhere=self.rng.random() < 0.5)

    def kill_at_a_commit_step(self):
        self.reach_a_step("kill").wait()

    def freeze(self):
        worker = self.take()
        self.get_busy()
        worker.send_signal(signal.SIGSTOP)
        time.sleep(SESSION_SECONDS * self.rng.uniform(1.2, 1.6))
        worker.send_signal(signal.SIGCONT)
        self.workers.append(worker)

    def freeze_at_a_commit_step(self):
        self.thaw_later(self.reach_a_step("freeze"))

    def join(self):
        self.hire().says("reading")
        self.get_busy()

    def leave(self):
        worker = self.take()
        self.get_busy()
        worker.terminate()
        self.leavers.append(worker)

    def cut_worker_connections(self):
        worker = self.take()
        self.get_busy()
        worker.send_signal(signal.SIGUSR1)
        self.workers.append(worker)

    def cut_database_connections(self):
        self.get_busy()
        self.postgres.cut_connections()

    def restart_database(self):
        self.get_busy()
        self.rng.choice([self.postgres.stop, self.postgres.crash])()
        self.postgres.start()

    def restart_broker(self):
        for worker in self.workers:  # One that finds no broker at its start exits, as it should.
            worker.says("reading")
        self.get_busy()
        self.rng.choice([self.broker.stop, self.broker.kill])()
        self.broker.start()

    def keep_the_team(self):
        for worker in self.workers:
            assert worker.poll() is None, f"a worker exited by itself:\n{worker.log}"
        while len(self.workers) < WORKERS:
            self.hire()
        while len(self.workers) > WORKERS:
            self.leavers.append(self.take())
            self.leavers[-1].terminate()

    def run(self, documents, kinds, say):
        """Returns the violations that the checker finds."""
        stream = texts.stream(documents, self.rng.randrange(1 << 30), 0.1, 0.1, reach=200)
        for number, kind in enumerate(kinds):
            # Copies follow closely on other partitions, so that workers race for them.
            share = documents * (number + 1) // len(kinds) - self.sent
            self.waiting = [
                record(each, key=each["id"].encode(), partition=self.rng.randrange(PARTITIONS))
                for each in itertools.islice(stream, share)
            ]
            self.keep_the_team()
            self.pipeline.reaches(self.sent - share // 2)
            say(f"fault {number + 1}: {kind.replace('_', ' ')}, after {self.sent:,} documents")
            getattr(self, kind)()
            self.feed()
        self.keep_the_team()
        self.pipeline.reaches(documents)
        for thaw in self.thaws:
            thaw.join()
        for worker in self.workers:
            worker.says("reading")
            worker.stop()
        for worker in self.leavers:
            worker.finish(-signal.SIGKILL if worker.poll() == -signal.SIGKILL else 0)
        until(lambda: not self.broker.open_transactions(self.pipeline.output), "open transactions")
        until(lambda: not self.broker.open_transactions(self.duplicates), "open transactions")
        topics = [self.pipeline.input, self.pipeline.output, self.duplicates]
        sent, published, dropped = map(self.broker.read, topics)
        assert len(sent) == documents
        say(f"{len(sent):,} sent, {len(published):,} published, {len(dropped):,} dropped")
        say(f"{self.missed} workers never came to their commit step, and were killed instead")
        return check(sent, published, dropped)


def schedule(faults, seed):
    """Every kind in its proportion, shuffled."""
    rng = random.Random(seed)
    deck = [*KINDS, *(kind for kind, weight in KINDS.items() for _ in range(weight - 1))]
    kinds = list(itertools.islice(itertools.cycle(deck), faults))
    rng.shuffle(kinds)
    return kinds


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--client", choices=CLIENTS, action="append", help="default: each in turn")
    options.add_argument("--documents", type=int, default=200_000)
    options.add_argument("--faults", type=int, default=100)
    options.add_argument("--seed", type=int, default=1)
    arguments = options.parse_args()
    kinds = schedule(arguments.faults, arguments.seed)
    folder = tempfile.mkdtemp(prefix="firstseen-soak-")
    print(f"seed {arguments.seed}; faults {dict(Counter(kinds))}; workers' logs in {folder}")
    failed = False
    with Broker() as broker, Postgres() as postgres:
        for client in arguments.client or CLIENTS:
            with Pipeline(broker, folder, client, PARTITIONS) as pipeline:
                pipeline.db = postgres.url(postgres.create_database())
                soak = Soak(pipeline, postgres, arguments.seed)
                found = soak.run(arguments.documents, kinds, lambda line: print(line, flush=True))
            for kind, examples in found.items():
                print(f"{client}: {len(examples):,} {kind}", *examples[:5])
            failed |= any(found.values())
    sys.exit(failed)


if __name__ == "__main__":
    main()
