"""Real Postgres and PgBouncer servers on loopback, for the tests, the soak and the benchmarks.

with Postgres() as postgres, PgBouncer(postgres) as bouncer:
    name = postgres.create_database()
    direct, pooled = postgres.url(name), bouncer.url(name)
"""

import itertools
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from pathlib import Path

import psycopg

HOST = "127.0.0.1"
ROLE = "firstseen"
START_SECONDS = 60


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def program(name):
    """The path of a server program, which distributions often keep off PATH."""
    folders = [os.environ["PATH"], "/usr/sbin"]
    if shutil.which("pg_config"):
        folders.insert(0, subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
    path = shutil.which(name, path=os.pathsep.join(folders))
    if path is None:
        raise RuntimeError(f"{name} is not installed: `make test` installs it")
    return path


def _unprivileged():
    """Popen's arguments for a server that refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class Server(ABC):
    """A child process with a folder and a port, both of which outlast a restart."""

    stop_signal = signal.SIGTERM

    def __init__(self):
        self.port = free_port()
        self.process = None
        self.folder = Path(tempfile.mkdtemp(prefix=f"firstseen-{type(self).__name__.lower()}-"))
        self.log = self.folder / "log"
        if account := _unprivileged():
            os.chown(self.folder, account["user"], account["group"])

    @abstractmethod
    def command(self):
        """The arguments that start it."""

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0

    def start(self):
        """Returns once the server answers. Does nothing to one that is running."""
        if self.process:
            return
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, stdout=log, stderr=log, **_unprivileged()
            )
        deadline = time.monotonic() + START_SECONDS
        while not self.answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"{self.command()[0]} did not start:\n{self.log.read_text()}")
            time.sleep(0.02)

    def stop(self, how=None):
        if self.process:
            self.process.send_signal(how or self.stop_signal)
            self.process.wait()
            self.process = None

    def restart(self):
        self.stop()
        self.start()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Server):
    """Keywords are server settings. Clients log in by password as a role with no special rights."""

    stop_signal = signal.SIGINT  # A fast shutdown; SIGTERM would wait for every client.

    def __init__(self, *, durable=False, **settings):
        super().__init__()
        self.password = secrets.token_hex(12)
        self._numbers = itertools.count(1)
        self._settings = {
            "listen_addresses": HOST,
            "port": self.port,
            "unix_socket_directories": "",
            "fsync": "on" if durable else "off",
            **settings,
        }
        secret = self.folder / "password"
        secret.write_text(self.password)
        secret.chmod(0o644)
        # md5 keeps the machine's other users out without SCRAM's cost on every connection.
        options = f"-D data -U postgres -A md5 -E UTF8 --no-locale --no-sync --pwfile={secret.name}"
        subprocess.run(
            [program("initdb"), *options.split()],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            check=True,
            **_unprivileged(),
        )

    def __enter__(self):
        super().__enter__()
        self.admin(
            "SET password_encryption = md5", f"CREATE USER {ROLE} PASSWORD '{self.password}'"
        )
        return self

    def command(self):
        settings = [f"--{name}={value}" for name, value in self._settings.items()]
        return [program("postgres"), "-D", "data", *settings]

    def answers(self):
        try:
            self.admin()
        except psycopg.OperationalError:
            return False
        return True

    def crash(self):
        """Stops with no checkpoint, so the next start recovers from the write-ahead log."""
        self.stop(signal.SIGQUIT)

    def url(self, database, role=ROLE):
        return f"postgresql://{role}:{self.password}@{HOST}:{self.port}/{database}"

    def admin_url(self, database="postgres"):
        return self.url(database, "postgres")

    def admin(self, *statements):
        """Runs statements as the superuser."""
        with psycopg.connect(self.admin_url(), autocommit=True) as connection:
            for statement in statements:
                connection.execute(statement)

    def create_database(self, template="template1"):
        """The name of a new database that the role owns."""
        name = f"test_{next(self._numbers)}"
        self.admin(f"CREATE DATABASE {name} OWNER {ROLE} TEMPLATE {template}")
        return name

    def drop_database(self, name):
        self.admin(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")

    def cut_connections(self):
        self.admin(
            f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = '{ROLE}'"
        )


class PgBouncer(Server):
    """Transaction mode, handing each transaction the server connection that was idle longest."""

    stop_signal = signal.SIGKILL  # It keeps no state, and its gentler stops wait for clients.

    def __init__(self, postgres):
        super().__init__()
        self._password = postgres.password
        files = {
            "users.txt": f'"{ROLE}" "{postgres.password}"\n',
            "pgbouncer.ini": "\n".join(
                [
                    "[databases]",
                    f"* = host={HOST} port={postgres.port}",
                    "[pgbouncer]",
                    f"listen_addr = {HOST}",
                    f"listen_port = {self.port}",
                    "unix_socket_dir =",
                    "auth_type = md5",
                    "auth_file = users.txt",
                    "pool_mode = transaction",
                    "server_round_robin = 1",
                    "server_login_retry = 1\n",
                ]
            ),
        }
        for name, content in files.items():
            (self.folder / name).write_text(content)
            (self.folder / name).chmod(0o644)

    def command(self):
        return [program("pgbouncer"), "pgbouncer.ini"]

    def url(self, database):
        return f"postgresql://{ROLE}:{self._password}@{HOST}:{self.port}/{database}"
