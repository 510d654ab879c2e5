"""`firstseen filter` keeps its promises: through reruns, kills, closed pipes and full disks."""

import fcntl
import gzip
import json
import os
import pty
import resource
import select
import struct
import subprocess
import termios
import zlib
from contextlib import suppress

import pytest

import texts
from command import FIELDS, ids, jsonl, run, start
from firstseen_consumer.decode import MAX_RECORD_BYTES

STREAM = list(texts.stream(400, seed=1))
# The first document of each story.
_FIRST = {d["story"]: d["id"] for d in reversed(STREAM)}
NOVEL = [d["id"] for d in STREAM if _FIRST[d["story"]] == d["id"]]


@pytest.fixture
def feed(tmp_path):
    path = tmp_path / "feed.jsonl"
    path.write_bytes(jsonl(STREAM))
    return path


def test_novel_records_pass_once(feed, db, tmp_path):
    result = run("filter", feed, "--db", db, *FIELDS, "--verdicts", tmp_path / "verdicts")
    assert result.out == jsonl(d for d in STREAM if d["id"] in NOVEL)
    assert f"400 read, {len(NOVEL)} novel" in result.err

    verdicts = [json.loads(line) for line in (tmp_path / "verdicts").read_text().splitlines()]
    assert [v["id"] for v in verdicts] == [str(d["id"]) for d in STREAM]
    stories = {str(d["id"]): d["story"] for d in STREAM}
    dropped = [v for v in verdicts if not v["novel"]]
    assert {v["rule"] for v in dropped} == {"exact", "near"}
    for verdict in dropped:
        assert stories[verdict["parent"]] == stories[verdict["id"]]
        assert 0 < verdict["similarity"] <= 1
        assert 0 <= verdict["distance"] <= 64

    assert run("filter", feed, "--db", db).out == b""


def test_what_cannot_be_judged_passes_every_time(db):
    lines = b'oops\n{"text": ""}\n{"text": "\xff"}\n[1]\n'
    judged = b'{"id": "\\ud800\\u0000", "text": "fine \\ud800"}\n'
    args = ["filter", "--db", db, "--field", "text", "--verdicts", os.devnull]
    first = run(*args, stdin=lines + judged)
    assert first.out == lines + judged
    assert "4 passed unjudged (3 unreadable, 1 empty)" in first.err
    assert run(*args, stdin=lines + judged).out == lines


@pytest.mark.parametrize(
    "mistake",
    [
        [],
        ["--field", "title", "--field", "bdoy"],
        [*FIELDS, "--scope-field", "tenant"],
        [*FIELDS, "--id-field", "di"],
    ],
)
def test_a_mistyped_field_drops_and_stores_nothing(feed, db, mistake, tmp_path):
    verdicts = tmp_path / "verdicts"
    verdicts.write_text("of an earlier run")
    result = run("filter", feed, "--db", db, "--verdicts", verdicts, *mistake, code=2)
    assert result.out == b""
    assert "id, title, body" in result.err
    assert verdicts.read_text() == "of an earlier run"
    assert run("filter", feed, "--db", db, *FIELDS).ids == NOVEL


def test_unreadable_records_do_not_vouch_for_a_field(feed, tmp_path):
    db = tmp_path / "seen.db"
    run("filter", "--db", db, "--field", "bdoy", stdin=b'{"cut short\n')
    assert run("filter", feed, "--db", db, *FIELDS).ids == NOVEL


@pytest.mark.parametrize("name", ["x.jsonl", "x.csv"])
def test_an_optional_field_may_be_missing(tmp_path, name):
    path = tmp_path / name
    path.write_text("title\na\na\n" if "csv" in name else '{"title": "a"}\n' * 2)
    result = run("filter", path, "--db", ":memory:", *FIELDS, "--optional-field", "body")
    assert "1 dropped" in result.err


@pytest.mark.parametrize("zipped", [False, True])
def test_a_slow_pipe_is_answered_as_lines_arrive(tmp_path, zipped):
    stream = zlib.compressobj(wbits=31)
    with start("filter", "--db", tmp_path / "seen.db", bufsize=0) as process:
        for sent, answer in [
            (b"one\n", b"one\n"),
            (b"one\ntwo\nthr", b"two\n"),
            (b"ee\n", b"three\n"),
        ]:
            process.stdin.write(
                stream.compress(sent) + stream.flush(zlib.Z_SYNC_FLUSH) if zipped else sent
            )
            assert process.stdout.readline() == answer
        assert process.communicate(stream.flush() if zipped else b"")[0] == b""
    assert process.returncode == 0


def blocked_on_its_output(feed, db):
    """A run that has committed its batch, and written only what fits in the pipe."""
    process = start("filter", feed, "--db", db, *FIELDS)
    assert select.select([process.stdout], [], [], 60)[0]
    return process


def test_a_kill_between_commit_and_output_loses_nothing(feed, db):
    with blocked_on_its_output(feed, db) as process:
        process.kill()
    assert run("filter", feed, "--db", db).ids == NOVEL
    assert run("filter", feed, "--db", db).out == b""


@pytest.mark.parametrize("count", [3, 400], ids=["within the pipe's buffer", "beyond it"])
def test_a_closed_pipe_loses_nothing(feed, db, count):
    feed.write_bytes(jsonl(STREAM[:count]))
    with blocked_on_its_output(feed, db) as process:
        process.stdout.close()
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 141
    assert run("filter", feed, "--db", db).ids == [
        d["id"] for d in STREAM[:count] if d["id"] in NOVEL
    ]


def test_a_reader_that_stalls_and_then_dies_loses_nothing(feed, tmp_path):
    feed.write_bytes(jsonl(STREAM[:3]))
    with start("filter", feed, "--db", tmp_path / "seen.db", *FIELDS) as process:
        assert process.wait() == 0
    assert run("filter", feed, "--db", tmp_path / "seen.db").ids == NOVEL[:3]


def test_a_full_disk_loses_nothing(feed, db):
    with (
        open("/dev/full", "wb") as full,
        start("filter", feed, "--db", db, *FIELDS, stdout=full) as p,
    ):
        assert b"cannot write stdout: No space left" in p.stderr.read()
    assert p.returncode == 1
    assert "No space" in run("filter", feed, "--db", db, "--verdicts", "/dev/full", code=1).err
    assert run("filter", feed, "--db", db).ids == NOVEL


def test_a_file_is_synced_before_it_counts_as_delivered(feed, tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(5, "Input/output error")

    args = ["filter", feed, "--db", tmp_path / "seen.db", *FIELDS]
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        run(*args, code=1)
    assert run(*args).ids == NOVEL


def test_appending_mends_a_torn_line_and_repeats_no_header(tmp_path):
    out = tmp_path / "out.csv"
    out.write_bytes(b"text\nhal")
    with out.open("ab") as appended:
        args = ["filter", "--db", ":memory:", "--field", "text"]
        start(*args, stdout=appended).communicate(b"text\nhalf\n")
    assert out.read_bytes() == b"text\nhal\nhalf\n"


def test_overlapping_runs_give_one_winner(db, tmp_path):
    documents = list(texts.stream(1500, seed=2))
    outputs = [tmp_path / f"out{n}" for n in range(3)]
    processes = []
    for out in outputs:
        with out.open("wb") as file:
            processes.append(start("filter", "--db", db, *FIELDS, stdout=file))
    # Each part is larger than a pipe, so the three advance together.
    for at in range(0, len(documents), 100):
        for process in processes:
            process.stdin.write(jsonl(documents[at : at + 100]))
    for process in processes:
        log = process.communicate()[1]
        assert process.returncode == 0, log
    stories = {d["id"]: d["story"] for d in documents}
    printed = [stories[id] for out in outputs for id in ids(out.read_bytes())]
    assert sorted(printed) == sorted(set(stories.values()))


@pytest.mark.parametrize("target", ["feed.jsonl", "link", "seen.db", "seen.db-wal"])
def test_an_output_may_not_be_an_input_or_the_database(feed, tmp_path, target):
    os.link(feed, tmp_path / "link")
    args = ["filter", feed, "--db", tmp_path / "seen.db", *FIELDS]
    assert "is also" in run(*args, "--verdicts", tmp_path / target, code=2).err
    assert feed.read_bytes() == jsonl(STREAM)
    assert not (tmp_path / "seen.db").exists()


def test_stdout_may_not_be_stdin(feed):
    with feed.open("rb") as read, feed.open("ab") as appended:
        process = start("filter", "--db", ":memory:", *FIELDS, stdin=read, stdout=appended)
        assert b"stdout is also an input" in process.communicate()[1]
    assert feed.read_bytes() == jsonl(STREAM)


MEMORY = 250 << 20
AROUND = {
    "jsonl": (b'{"text": "a"}\n', b'{"text": "', b'"}\n', b'{"text": "a"}\n', b'{"text": "b"}\n'),
    "json": (b'[{"text": "a"}', b',{"text": "', b'"}', b',{"text": "a"}', b',{"text": "b"}]\n'),
    "csv": (b"text\na\n", b'"', b'"\n', b"a\n", b"b\n"),
}


@pytest.mark.parametrize("format", AROUND)
def test_a_record_larger_than_memory_passes_and_spares_its_neighbours(tmp_path, format):
    first, opening, closing, copy, last = AROUND[format]
    piece, pieces = b"x" * MAX_RECORD_BYTES, MEMORY // MAX_RECORD_BYTES + 1
    path = tmp_path / f"large.{format}.gz"
    zipped = (
        gzip.compress(first + opening),
        gzip.compress(piece),
        gzip.compress(closing + copy + last),
    )
    path.write_bytes(zipped[0] + zipped[1] * pieces + zipped[2])

    with start(
        *("filter", path, "--db", tmp_path / "seen.db", "--field", "text"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY)),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    ) as process:
        assert process.stdout.read(len(first + opening)) == first + opening
        assert all(process.stdout.read(len(piece)) == piece for _ in range(pieces))
        rest, log = process.stdout.read(), process.stderr.read()
    assert rest == closing + last
    assert b"4 read, 2 novel, 1 dropped (1 exact), 1 passed unjudged (1 too-large)" in log


@pytest.mark.parametrize("name", ["x.jsonl", "x.json"])
def test_a_record_nested_too_deep_passes_and_spares_its_neighbours(tmp_path, name):
    deep = b'{"text": ' + b"[" * 1_000_000 + b"]" * 1_000_000 + b"}"
    records = [b'{"text": "a"}', deep, b'{"text": "a"}']

    def saved(records):
        return b"\n".join(records) + b"\n" if name == "x.jsonl" else b"[%s]\n" % b",".join(records)

    (tmp_path / name).write_bytes(saved(records))
    with start(
        *("filter", tmp_path / name, "--db", ":memory:", "--field", "text"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY)),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    ) as process:
        out, log = process.communicate()
    assert out == saved(records[:2])
    assert b"1 too-deep" in log


def test_a_terminal_gets_a_progress_bar(feed):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 120, 0, 0))
    args = ["filter", feed, "--db", ":memory:", *FIELDS]
    with start(*args, stdout=subprocess.DEVNULL, stderr=terminal):
        os.close(terminal)
        shown = b""
        with suppress(OSError), open(screen, "rb", buffering=0) as file:
            while part := file.read(4096):
                shown += part
    assert b"%|" in shown
    assert b"400 read" in shown.splitlines()[-1]
