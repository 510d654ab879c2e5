"""Settings, logs, errors and the commands that read a keyspace."""

import inspect
import json
import re
from pathlib import Path

import click
import pytest

import firstseen
import texts
from command import FIELDS, jsonl, run
from firstseen.store.database import connect
from firstseen_consumer import logs
from firstseen_consumer.cli import cli
from servers import free_port

DOCS = "\n".join(page.read_text() for page in (Path(__file__).parents[1] / "docs").glob("*.md"))
CONTEXT = click.Context(cli)
COMMANDS = cli.list_commands(CONTEXT)

ORIGINAL = texts.document(1)
STORIES = jsonl(
    [
        ORIGINAL | {"id": "a"},
        texts.near_copy(ORIGINAL, 1) | {"id": "b"},
        ORIGINAL | {"id": "\x1b[2J"},
    ]
)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    assert f"firstseen {name}" in DOCS
    options = [p for p in cli.get_command(CONTEXT, name).params if isinstance(p, click.Option)]
    assert [option.name for option in options if not option.help] == []
    flags = {flag for option in options for flag in option.opts if flag.startswith("--")}
    assert flags - set(re.findall(r"--[a-z][a-z-]*", DOCS)) == set()
    assert f"firstseen {name}".encode() in run(name, "--help").out


def test_every_setting_of_the_library_is_an_option():
    options = {param.name for param in cli.get_command(CONTEXT, "filter").params}
    assert set(inspect.signature(firstseen.open).parameters) - options == set()


def test_the_version_names_the_kernel():
    assert f"(kernel: {firstseen.kernel()})".encode() in run("--version").out


def test_file_then_environment_then_flag(monkeypatch):
    def keyspace_used(*flags):
        run("filter", "--config", "f.toml", *flags, stdin=STORIES)
        database = connect("seen.db")
        (name,) = database.execute("SELECT name FROM firstseen_keyspaces ORDER BY rowid")[-1]
        database.close()
        return name

    shared = '\ufeffdb = "seen.db"\nfield = ["title", "body"]\nkeyspace = "top"\nlock_timeout = 5\n'
    Path("f.toml").write_text(shared + 'brokers = "for:1"\n[consume]\nkeyspace = "not ours"\n')
    assert keyspace_used() == "top"
    Path("f.toml").write_text(shared + '[filter]\nkeyspace = "table"\n')
    assert keyspace_used() == "table"
    monkeypatch.setenv("FIRSTSEEN_KEYSPACE", "environment")
    assert keyspace_used() == "environment"
    assert keyspace_used("--keyspace", "flag") == "flag"


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('fields = ["a"]', "unknown key 'fields'. Did you mean 'field'?"),
        ('[consume]\nbroker = "a"', "[consume]: unknown key 'broker'. Did you mean 'brokers'?"),
        ('[filtre]\ndb = "a"', "Did you mean 'filter'?"),
        ('db = ["a"]', "takes one value"),
        ("distance = 2.5", "--distance"),
        ("db = seen.db", "line 1"),
    ],
)
def test_mistakes_in_the_file(toml, message):
    Path("f.toml").write_text(toml)
    assert message in run("filter", "--config", "f.toml", code=2).err


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (["filtr"], 2, "Did you mean 'filter'?"),
        (["filter"], 2, "--db seen.db"),
        (["filter", "--feild", "a"], 2, "--field"),
        (["filter", "--config", "absent.toml"], 2, "absent.toml"),
        (["filter", "absent.jsonl", "--db", "a.db"], 2, "does not exist"),
        (["filter", "--db", "a.db", "--preset", "txet"], 2, "text"),
        (["filter", "--db", "a.db", "--window", "soon"], 2, "soon"),
        (["filter", "--db", "a.db", "--encoding", "hex"], 2, "no text encoding"),
        (["filter", "--db", "a.db", "--choose", "absent:f"], 2, "cannot load absent:f"),
        (["filter", "--db", "a.db", "--verdicts", "absent/v"], 2, "cannot write absent/v"),
        (["filter", "--db", "absent/a.db"], 3, "absent"),
    ],
)
def test_a_mistake_gets_one_line_and_its_exit_code(args, code, message):
    (line,) = run(*args, code=code).err.splitlines()
    assert message in line


def test_a_password_reaches_no_message():
    url = f"postgresql://me:hunter2@127.0.0.1:{free_port()}/db?password=hunter2"
    assert "hunter2" not in run("stats", "--db", url, code=3).err
    assert "hunter2" not in run("filter", url, code=2).err
    assert "hunter2" not in run(url, code=2).err


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at postgresql://me:p@ss/w@host/db now", "at postgresql://***@host/db now"),
        ("host=h PASSWORD='a b' user=u", "host=h PASSWORD=*** user=u"),
        ("https://example.org:443/a", "https://example.org:443/a"),
    ],
)
def test_redaction(text, shown):
    assert logs.redact(text) == shown


def test_json_logs_with_progress():
    args = ["--db", ":memory:", *FIELDS, "--log-format", "json", "--progress-interval", "1e-9"]
    lines = [json.loads(line) for line in run("filter", *args, stdin=STORIES).err.splitlines()]
    assert (lines[0]["event"], lines[-1]["event"]) == ("progress", "summary")
    assert lines[-1]["dropped"] == {"near": 1, "exact": 1}
    assert json.loads(run("filter", "--log-format", "json", code=2).err)["level"] == "error"


def test_choose(db):
    Path("choosers.py").write_text(
        "def fail(transaction, document, hits): raise KeyError('lost')\n"
        "def exact(transaction, document, hits):\n"
        "    return next((hit for hit in hits if hit.rule == 'exact'), None)\n"
    )
    args = ["filter", "--db", db, *FIELDS, "--choose"]
    failed = run(*args, "choosers:fail", stdin=STORIES, code=2)
    assert "KeyError('lost')" in failed.err
    assert failed.out == b""
    assert run(*args, "choosers:exact", stdin=STORIES).ids == ["a", "b"]


def test_explain_and_stats(db):
    run("filter", "--db", db, *FIELDS, stdin=STORIES)

    text = run("explain", "b", "--db", db).out.decode()
    assert text.startswith("b was dropped as a repeat of a, by the rule near\n")
    assert "a, from stdin:1" in text
    assert rb"2 dropped in its favour: b, \x1b[2J" in run("explain", "a", "--db", db).out
    entry = json.loads(run("explain", "b", "--db", db, "--json").out)
    assert (entry["parent"], entry["origin"]) == ("a", "stdin:2")
    assert "no verdict on 'z'" in run("explain", "z", "--db", db, code=1).err

    assert b"2 (1 exact, 1 near)" in run("stats", "--db", db).out
    stats = json.loads(run("stats", "--db", db, "--json").out)
    assert (stats["novel"], stats["recipe"]["fields"]) == (1, ["title", "body"])
    assert "--keyspace: default" in run("stats", "--db", db, "--keyspace", "other", code=2).err


@pytest.mark.parametrize("command", [["stats"], ["explain", "a"]])
def test_looking_creates_nothing(command, postgres_url):
    assert "no database" in run(*command, "--db", "seen.db", code=2).err
    assert list(Path().iterdir()) == []
    assert "no keyspace" in run(*command, "--db", postgres_url, code=2).err
    database = connect(postgres_url)
    assert not database.has_table("firstseen_keyspaces")
    database.close()


def test_a_misspelled_variable_is_refused_and_others_are_left_alone(monkeypatch):
    command = ["filter", "--db", ":memory:", *FIELDS]
    for name in ("PORT", "SERVICE_HOST", "SASL_PASSWORD", "SOURCE_FIELD"):
        monkeypatch.setenv(f"FIRSTSEEN_{name}", "x")
    assert run(*command, stdin=STORIES).ids == ["a"]
    run("report", "--out", "-", *FIELDS, "--source-field", "id", stdin=STORIES)
    monkeypatch.setenv("FIRSTSEEN_SCOPE_FEILD", "tenant")
    assert "Did you mean FIRSTSEEN_SCOPE_FIELD?" in run(*command, stdin=STORIES, code=2).err
