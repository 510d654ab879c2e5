"""Builds the Postgres extension for a test server, and runs SQL in the sqlite3 shell."""

import fcntl
import json
import os
import subprocess
from pathlib import Path

import psycopg

from firstseen.sql.functions import sqlite_extension_path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build" / "postgres"


def offer_extension(server, database):
    """Lets `database` create the extension, which is installed in the server's own folder.

    `extension_destdir` is a setting of Debian's and Ubuntu's packages.
    """
    destination = server.folder / "extension"
    if not destination.exists():
        BUILD.mkdir(parents=True, exist_ok=True)
        makefile = os.path.relpath(ROOT / "dbext/postgres/Makefile", BUILD)
        command = ["make", "-sj2", "-f", makefile, "install", f"DESTDIR={destination}"]
        with (BUILD / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            subprocess.run([*command, "COPT=-Werror"], cwd=BUILD, check=True, umask=0o022)
    server.admin(f"ALTER DATABASE {database} SET extension_destdir = '{destination}'")


def create_extension(server, database):
    offer_extension(server, database)
    with psycopg.connect(server.admin_url(database)) as connection:
        connection.execute("CREATE EXTENSION firstseen")


def shell(script, database=":memory:", *, load=True):
    """The finished sqlite3 shell, having run `script` and printed its rows as JSON."""
    loading = f".load '{sqlite_extension_path()}'\n" if load else ""
    command = ["sqlite3", "-init", os.devnull, "-bail", "-json", str(database)]
    return subprocess.run(command, input=loading + script, capture_output=True, encoding="utf-8")


def shell_rows(script, database=":memory:", *, load=True):
    """The rows of the one query in `script` that has any."""
    done = shell(script, database, load=load)
    if done.returncode:
        raise RuntimeError(done.stderr)
    pairs = json.loads(done.stdout or "[]", object_pairs_hook=list)
    return [tuple(value for _, value in row) for row in pairs]
