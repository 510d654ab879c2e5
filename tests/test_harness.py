"""The benchmarks' arithmetic, on sides that state their own time."""

import json
import runpy
import sys
from pathlib import Path

import pytest

harness = runpy.run_path(str(Path(__file__).resolve().parent.parent / "bench" / "harness.py"))


def taking(seconds, log, name):
    def side(timer):
        timer.seconds = seconds.pop(0)
        with log.open("a") as file:
            file.write(name)
        return 7

    return side


def test_sides_take_turns_and_the_ratio_is_of_medians_to_the_best_peer(
    tmp_path, monkeypatch, capsys
):
    log, saved = tmp_path / "turns", tmp_path / "rows"
    monkeypatch.setenv(harness["ROWS_VARIABLE"], str(saved))
    times = {"a": [9, 1, 2], "b": [8, 8, 8], "c": [3, 3, 1]}
    sides = {name: taking(seconds, log, name) for name, seconds in times.items()}
    row = harness["compare"]("work", sides, 24, target=2)
    assert log.read_text() == "abcabcabc"
    assert [side["median"] for side in row["sides"]] == [12, 3, 8]
    assert json.loads(saved.read_text()) == row
    assert "1.50x (target at least 2: MISSED)" in capsys.readouterr().out


@pytest.mark.parametrize("megabytes", [20, 80])
def test_peak_memory_is_the_side_s_own(megabytes):
    def in_process(_):
        return len(b"x" * (megabytes * 10**6))

    def as_command(timer):
        timer.run([sys.executable, "-S", "-c", f"b'x' * {megabytes * 10**6}"])

    results = harness["measure"]({"in process": in_process, "command": as_command}, runs=1)
    assert results["in process"][0][1] / 1e6 < megabytes + 15
    assert megabytes < results["command"][0][1] / 1e6 < megabytes + 15
