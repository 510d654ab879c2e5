"""Runs the `firstseen` command: in this process, which is quick, or as a process of its own."""

import gc
import json
import logging
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from typing import NamedTuple
from unittest import mock

from firstseen_consumer.cli import main

COMMAND = [sys.executable, "-m", "firstseen_consumer"]
FIELDS = ["--field", "title", "--field", "body"]


class Result(NamedTuple):
    code: int
    out: bytes
    err: str

    @property
    def ids(self):
        return ids(self.out)


def ids(output):
    return [json.loads(line)["id"] for line in output.splitlines()]


def jsonl(documents):
    return b"".join(json.dumps(d, ensure_ascii=False).encode() + b"\n" for d in documents)


def _keep_global_state(stack):
    root = logging.getLogger()
    stack.enter_context(mock.patch.object(root, "handlers", []))
    for logger in (root, logging.getLogger("firstseen"), logging.getLogger("firstseen_consumer")):
        stack.callback(logger.setLevel, logger.level)
    stack.callback(logging.captureWarnings, False)
    stack.callback(gc.set_threshold, *gc.get_threshold())


def run(*args, stdin=b"", code=0):
    with ExitStack() as stack:
        streams = {
            name: stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8"))
            for name in ("stdin", "stdout", "stderr")
        }
        streams["stdin"].buffer.write(stdin)
        streams["stdin"].seek(0)
        _keep_global_state(stack)
        argv = ["firstseen", *map(str, args)]
        with mock.patch.multiple(sys, argv=argv, path=list(sys.path), **streams):
            try:
                main()
            except SystemExit as exit:
                status = exit.code
        for stream in streams.values():
            stream.seek(0)
        result = Result(status, streams["stdout"].buffer.read(), streams["stderr"].read())
    assert "Traceback" not in result.err, result.err
    assert result.code == code, result.err
    return result


def start(*args, **how):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *map(str, args)], **(pipes | how))
