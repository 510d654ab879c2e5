import re
import runpy
from pathlib import Path

DEMO = Path(__file__).resolve().parents[2] / "demo" / "run.py"


def test_the_demo_shows_what_was_dropped_and_why(broker, tmp_path, capsys):
    runpy.run_path(str(DEMO))["demonstrate"](broker.address, str(tmp_path / "seen.db"))
    dropped, kept = capsys.readouterr().out.split("Kept, though")
    parents = dict(re.findall(r"^  (\S+) +(?:exact|near), \d+% like (\S+)$", dropped, re.MULTILINE))
    assert parents == {
        "ferry-resent": "ferry",
        "bridge-syndicated": "bridge",
        "ferry-edited": "ferry",
        "orchard-trimmed": "orchard",
        "tram-respaced": "tram",
        "library-credited": "library",
        "dividend-norrin-resent": "dividend-norrin",
        "reading-room-edited": "reading-room",
        "comet-edited": "comet",
    }
    assert re.search(r"bridge-corrected +changed-figure.*\n +'12' -> '21'", kept)
    assert re.search(r"furnace-corrected +changed-negation.*\n +adds 'not'", kept)
