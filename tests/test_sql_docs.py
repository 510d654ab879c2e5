"""Runs every SQL example in docs/, a page at a time, in both databases.

A block that opens with `-- SQLite` or `-- Postgres` is for that database alone. `-- gives` after a
statement lists its rows. On the pages about SQL, the commands run too.
"""

import re
import shlex
from contextlib import closing

import pytest
from click.testing import CliRunner

import firstseen
from firstseen.sql.functions import register_functions
from firstseen.store.database import connect, is_postgres
from firstseen_consumer.cli import cli
from sql_extensions import ROOT, create_extension

PAGES = [page for page in sorted((ROOT / "docs").glob("*.md")) if "```sql" in page.read_text()]
BLOCK = re.compile(r"^```(sql|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
STATEMENT = re.compile(r"(.+?(?:;|\Z))(?: *-- gives ([^\n]*)| *--[^\n]*)?", re.DOTALL)


def shown(rows):
    return "; ".join(", ".join(str(int(v) if type(v) is bool else v) for v in row) for row in rows)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_give_what_they_say(page, db, request, monkeypatch):
    monkeypatch.setattr("firstseen_consumer.logs.configure", lambda *_: None)
    if is_postgres(db):
        create_extension(*map(request.getfixturevalue, ["postgres", "postgres_database"]))
    firstseen.open(db).close()
    with closing(connect(db)) as database:
        if database.dialect == "sqlite":
            register_functions(database.connection)
        other = "-- Postgres" if database.dialect == "sqlite" else "-- SQLite"
        for language, block in BLOCK.findall(page.read_text()):
            if language == "sql" and not block.startswith(other):
                for statement, expected in STATEMENT.findall(block.strip()):
                    rows = database.execute(statement)
                    assert expected in ("", shown(rows)), statement
            elif language == "sh" and page.stem in ("sql", "backfill"):
                for line in block.splitlines():
                    words = [db if word == "app.db" else word for word in shlex.split(line)[1:]]
                    done = CliRunner().invoke(cli, words, catch_exceptions=False)
                    assert done.exit_code == 0, done.output
