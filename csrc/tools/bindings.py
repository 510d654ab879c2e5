"""Write the C source of the cffi module `firstseen._core` to the path given.

Python sees what the headers declare between `/* python: begin */` and `/* python: end */`.
"""

import re
import sys
from pathlib import Path

from cffi import FFI

CSRC = Path(__file__).resolve().parent.parent
EXPORTED = re.compile(r"/\* python: begin \*/(.*?)/\* python: end \*/", re.DOTALL)
INCLUDED = re.compile(r'#include "([\w/]+\.h)"')


def declarations(header: Path, done: set[Path]) -> str:
    """What a header exports, after the exports of the headers it includes."""
    if header in done:
        return ""
    done.add(header)
    source = header.read_text("utf-8")
    included = [
        (CSRC if "/" in name else header.parent) / name for name in INCLUDED.findall(source)
    ]
    needed = [declarations(other, done) for other in included]
    return "\n".join(needed + EXPORTED.findall(source))


def main(target: str) -> None:
    headers = [h for h in sorted(CSRC.glob("*/*.h")) if EXPORTED.search(h.read_text("utf-8"))]
    done: set[Path] = set()
    builder = FFI()
    builder.cdef("\n".join(declarations(header, done) for header in headers))
    builder.set_source(
        "firstseen._core", "".join(f'#include "{h.relative_to(CSRC)}"\n' for h in headers)
    )
    builder.emit_c_code(target)


if __name__ == "__main__":
    main(sys.argv[1])
