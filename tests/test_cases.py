"""Every case of cases.jsonl, through `firstseen filter`."""

import json

import pytest

from comparing import CASES
from firstseen_consumer.commands.filter import command


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, tmp_path, capfd):
    source = tmp_path / "in.jsonl"
    source.write_text("".join(json.dumps(document) + "\n" for document in case["docs"]))
    arguments = [str(source), "--db", str(tmp_path / "seen.db"), *case["args"]]
    command.main(arguments, standalone_mode=False)
    kept = [json.loads(line)["id"] for line in capfd.readouterr().out.splitlines()]
    assert kept == case["keep"]
