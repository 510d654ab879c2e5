"""The golden vectors in golden.jsonl, a text a line.

    text, or hex       the text; in hex if it is not valid UTF-8 or holds a NUL
    simhash            and simhash_folded, with fold_digits
    digest             of the one field "text"
    resemblance        with the text of the line before; the first line's with ""
    print, title       the start of a SHA-256 of the keys, outline and sketch under each rule

`python tests/golden.py` writes every result afresh, which is right only for a new scheme. To add
a vector, append a line with just its text, run that, and see that no other line changes.
"""

import json
import tempfile
from pathlib import Path

PATH = Path(__file__).with_suffix(".jsonl")
VECTORS = [json.loads(line) for line in PATH.read_bytes().splitlines()]


def data(vector):
    return bytes.fromhex(vector["hex"]) if "hex" in vector else vector["text"].encode()


def results(vector):
    return {key: value for key, value in vector.items() if key not in ("text", "hex")}


if __name__ == "__main__":
    import native

    with tempfile.TemporaryDirectory() as folder:
        _, rows = native.run_driver([native.build_driver(Path(folder))], map(data, VECTORS))
    lines = (
        json.dumps(old | new, ensure_ascii=False) for old, new in zip(VECTORS, rows, strict=True)
    )
    PATH.write_text("\n".join(lines) + "\n", "utf-8")
