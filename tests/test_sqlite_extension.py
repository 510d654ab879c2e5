"""What is particular to SQLite: loading, its types, schemas that call us, and the plugin."""

import json
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

import apsw
import pytest
import sqlite_utils

from firstseen.fingerprint import digest, simhash
from firstseen.sql.functions import register_functions, sqlite_extension_path
from sql_extensions import ROOT, shell, shell_rows


def test_our_declarations_agree_with_sqlites_header(tmp_path):
    header = ROOT / "csrc/sql/sqlite/routines.h"
    routines = re.findall(r"^    \w.*?\(\*(\w+)\)\(", header.read_text(), re.MULTILINE)
    constants = re.findall(r"FS_(SQLITE_\w+) =", header.read_text())
    assert (len(routines), len(constants)) == (12, 9)
    checks = [f"FS_{name} == (long){name}" for name in constants]
    for name in routines:
        checks.append(f"offsetof(ours, {name}) == offsetof(theirs, {name})")
        types = f"__typeof__(((ours *)0)->{name}), __typeof__(((theirs *)0)->{name})"
        checks.append(f"__builtin_types_compatible_p({types})")
    source = tmp_path / "check.c"
    source.write_text(
        f'#include <stddef.h>\n#include <sqlite3ext.h>\n#include "{header}"\n'
        "typedef fs_sqlite_routines ours;\ntypedef sqlite3_api_routines theirs;\n"
        + "".join(f'_Static_assert({check}, "{check}");\n' for check in checks)
    )
    done = subprocess.run(["cc", "-fsyntax-only", source], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_an_untrusted_schema_may_call_the_functions():
    rows = shell_rows(
        """PRAGMA trusted_schema = OFF;
        CREATE TABLE t (body, hash AS (simhash(body)) STORED);
        CREATE UNIQUE INDEX once ON t (content_digest('body', body));
        INSERT OR IGNORE INTO t VALUES ('a b'), (' a  b ');
        SELECT hash FROM t;"""
    )
    assert rows == [(simhash("a b"),)]


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16le"])
def test_values_of_every_type(encoding):
    connection = sqlite3.connect(":memory:")
    register_functions(connection)
    query = """SELECT simhash('Größe é'), simhash(x'c3a9'), simhash(x''), simhash(-12),
        content_digest('n', 'a' || char(0) || 'b'), hamming('-1', 0);"""
    expected = [(*map(simhash, ["Größe é", "é", "", "-12"]), digest({"n": "a b"}), 64)]
    connection.execute(f"PRAGMA encoding = '{encoding}'")
    assert connection.execute(query).fetchall() == expected
    assert shell_rows(f"PRAGMA encoding = '{encoding}'; {query}") == expected
    with pytest.raises(sqlite3.OperationalError):
        connection.execute("SELECT simhash(1.5)")
    connection.close()
    assert "CAST it" in shell("SELECT simhash(1.5);").stderr


def test_invalid_text_and_100_megabytes_get_answers():
    rows = shell_rows(
        """WITH t (bad, big) AS (SELECT CAST(x'61ffc0' AS TEXT), hex(zeroblob(50000000)) || ' a')
        SELECT simhash(bad), is_repeat(bad, bad), resemblance(big, bad), is_repeat(big, bad),
            simhash(big) != 0, length(content_digest('n', big)) FROM t;"""
    )
    assert rows == [(simhash(b"a\xff\xc0"), 1, 0, 0, 1, 64)]


def test_the_extension_loads_in_the_newest_sqlite_without_its_suffix():
    connection = apsw.Connection(":memory:")
    connection.enable_load_extension(True)
    connection.load_extension(str(Path(sqlite_extension_path()).with_suffix("")))
    assert connection.execute("SELECT simhash('a b')").fetchall() == [(simhash("a b"),)]


@pytest.mark.parametrize("allowed", [False, True])
def test_registering_leaves_the_right_to_load_extensions_as_it_was(allowed):
    class CanLoad(apsw.Connection):
        OperationalError = apsw.ExtensionLoadingError

    connection = CanLoad(":memory:")
    connection.enable_load_extension(allowed)
    register_functions(connection)
    assert connection.execute("SELECT hamming(-1, 0)").fetchall() == [(64,)]
    with pytest.raises(apsw.Error) as error:
        connection.load_extension("missing")
    assert ("not authorized" in str(error.value)) != allowed


def test_the_sqlite_utils_command_has_the_functions():
    query = "SELECT simhash(:text) AS hash, hamming(:a, 0) AS bits"
    command = [sys.executable, "-m", "sqlite_utils", "memory", query, "-p", "text", "a b"]
    output = subprocess.check_output([*command, "-p", "a", "-1"])
    assert json.loads(output) == [{"hash": simhash("a b"), "bits": 64}]


def test_the_plugin_accepts_a_connection_twice_and_in_use():
    database = sqlite_utils.Database(memory=True)
    running = database.execute("VALUES (1), (2), (3)")
    again = sqlite_utils.Database(database.conn)
    assert again.execute("SELECT hamming(3, 0)").fetchall() == [(2,)]
    assert len(running.fetchall()) == 3
    database.close()
