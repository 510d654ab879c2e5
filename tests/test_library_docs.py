"""The examples of the library's page run, in order."""

import re
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs/library.md"


def test_the_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)), {})
    assert capsys.readouterr().out == "['feed:1', 'feed:2']\n"
