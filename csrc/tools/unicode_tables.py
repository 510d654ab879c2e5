"""Write csrc/text/unicode_tables.inc from the Unicode Character Database.

    python csrc/tools/unicode_tables.py /usr/share/unicode

The version is pinned because fingerprints depend on it: another version is another scheme.
Python's own `unicodedata` is not used, since it follows the interpreter.
"""

import sys
import textwrap
from collections import defaultdict
from pathlib import Path

VERSION = "15.0.0"
TARGET = Path(__file__).resolve().parent.parent / "text/unicode_tables.inc"
BLOCK = 64
GROUP = 64

UNSPACED_SCRIPTS = (
    "Han Hiragana Katakana Bopomofo Yi Tangut Nushu Thai Lao Khmer Myanmar "
    "Tai_Le New_Tai_Lue Tai_Tham Tai_Viet Ahom Balinese Javanese Buginese"
)
UNSPACED_OTHERS = "\u3006\u30fc"
SYMBOL_PUNCTUATION = "#&@"
GAP_SYMBOLS = "`|"
PERCENT_SIGNS = "%\u2030\u2031"
DOT_ABOVE = 0x307
EMOJI_TAGS = range(0xE0020, 0xE0080)
SPELLINGS = {
    "-": "\u2010\u2012\u2013\u2212",
    "'": "\u02bc\u2019",
    "%": "\u066a",
    ".": "\u066b",
    ",": "\u066c",
    "/": "\u2044",
    " ": "\0\u200b",
    "i": "\u0131",
    # Case folding would make this mark a letter, and so depend on the order of the marks.
    "\u0345": "\u0345",
}


class Database:
    def __init__(self, folder):
        self.folder = folder
        if not (folder / "Scripts.txt").read_text("utf-8").startswith(f"# Scripts-{VERSION}.txt"):
            sys.exit(f"{folder} is not Unicode {VERSION}: name a folder that holds that version")
        self.category = self.values("extracted/DerivedGeneralCategory.txt")
        self.combining = self.values("extracted/DerivedCombiningClass.txt")
        self.has = defaultdict(set)
        for name in ("PropList", "DerivedCoreProperties", "DerivedNormalizationProps", "Scripts"):
            for points, row in self.rows(f"{name}.txt"):
                self.has[row[0]].update(points)
        self.unspaced = set(map(ord, UNSPACED_OTHERS))
        self.unspaced.update(*(self.has[script] for script in UNSPACED_SCRIPTS.split()))

        self.canonical, self.compatible, self.simple = {}, {}, {}
        for (point,), row in self.rows("UnicodeData.txt"):
            tag, _, parts = row[4].rpartition(">")
            if parts and not tag:
                self.canonical[point] = numbers(parts)
            # "10²" is not "102", nor "Acme™" one word.
            if parts and row[1] != "No" and (row[1], tag) != ("So", "<super"):
                self.compatible[point] = numbers(parts)
            if row[1] == "Nd":
                self.simple[point] = [ord(row[5])]
        for (point,), row in self.rows("CaseFolding.txt"):
            if row[0] in "CF":
                self.simple[point] = numbers(row[1])
        for point in self.has["Default_Ignorable_Code_Point"].difference(EMOJI_TAGS):
            self.simple[point] = []
        for point in self.has["White_Space"] - {ord("\n")}:
            self.simple[point] = [ord(" ")]
        for plain, others in SPELLINGS.items():
            self.simple.update({ord(other): [ord(plain)] for other in others})

    def rows(self, name):
        for line in (self.folder / name).read_text("utf-8").splitlines():
            span, *row = (cell.strip() for cell in line.partition("#")[0].split(";"))
            if span:
                first, _, last = span.partition("..")
                yield range(int(first, 16), int(last or first, 16) + 1), row

    def values(self, name):
        return {point: row[0] for points, row in self.rows(name) for point in points}

    def fold(self, point):
        parts = expand(point, self.compatible)
        folded = [new for part in parts for new in self.simple.get(part, [part])]
        return folded if folded == [point] else [p for new in folded for p in self.fold(new)]

    def role(self, point):
        category, char = self.category[point], chr(point)
        if category[0] == "M" or point in EMOJI_TAGS:
            return "MARK"
        if category[0] == "L" or category == "Nl":
            return "UNSPACED" if point in self.unspaced else "LETTER"
        if category[0] == "N":
            return "DIGIT" if category == "Nd" else "NUMERAL"
        if category == "Sc":
            return "CURRENCY"
        if char in PERCENT_SIGNS:
            return "PERCENT"
        if point in self.has["Sentence_Terminal"]:
            return "STOP"
        if char in GAP_SYMBOLS:
            return "GAP"
        if category[0] == "S" or category in ("Co", "Cn", "Cs") or char in SYMBOL_PUNCTUATION:
            return "SYMBOL"
        return "GAP"

    def is_accented(self, folded):
        """Whether this is a letter and its marks, in order, that can be copied as one piece."""
        classes = [int(self.combining.get(point, 0)) for point in folded[1:]]
        return (
            bool(classes)
            and self.role(folded[0]) == "LETTER"
            and all(classes)
            and classes == sorted(classes)
            and len(utf8(folded)) <= 7
            and (folded[0] != ord("i") or DOT_ABOVE not in folded)
        )

    def traits(self, point, folded):
        upper = self.category[expand(point, self.compatible)[0]] in ("Lu", "Lt")
        traits = {
            "UPPER": upper,
            "WHITE": point == 0 or point in self.has["White_Space"],
            "DECOMPOSES": point in self.canonical,
            "FOLDS": folded != (point,) or point == DOT_ABOVE or upper,
            "ACCENTED": self.is_accented(folded),
            "UNSTABLE": point in self.has["NFC_QC"],
        }
        return "|".join(f"FS_{name}" for name, held in traits.items() if held) or "0"


def numbers(text):
    return [int(part, 16) for part in text.split()]


def utf8(points):
    return "".join(map(chr, points)).encode()


def expand(point, mappings):
    if point not in mappings:
        return [point]
    return [leaf for part in mappings[point] for leaf in expand(part, mappings)]


def share(items):
    """The distinct items, and the place of each item among them."""
    places = {}
    index = [places.setdefault(item, len(places)) for item in items]
    return list(places), index


def share_runs(items, size):
    runs, index = share(tuple(items[at : at + size]) for at in range(0, len(items), size))
    return [item for run in runs for item in run], index


def array(declaration, items):
    body = textwrap.fill(" ".join(f"{item}," for item in items), 100)
    return f"{declaration}[] = {{\n{body}\n}};\n".replace(", ", ",")


def tables(data):
    expansions, places, spellings = [], {}, {}

    def record(point):
        folded = tuple(data.fold(point))
        length = len(folded)
        if length == 1:
            fold = folded[0] - point
        elif data.is_accented(folded):
            length = len(utf8(folded))
            spelling = ",".join(map(str, utf8(folded))), data.combining[folded[-1]]
            fold = spellings.setdefault("{{{{{}}},{}}}".format(*spelling), len(spellings))
        else:
            if folded not in places:
                places[folded] = len(expansions)
                expansions.extend(folded)
            fold = places[folded]
        role, combining = data.role(point), data.combining.get(point, 0)
        return f"{{FS_IS_{role},{data.traits(point, folded)},{combining},{length},{fold}}}"

    records, index = share(map(record, range(0x110000)))
    leaves, index = share_runs(index, BLOCK)
    # The first plane's blocks are listed in full, which saves most characters a step.
    first_plane = index[: 0x10000 // BLOCK]
    blocks, groups = share_runs(index[len(first_plane) :], GROUP)
    splits = sorted((point, *[*parts, 0][:2]) for point, parts in data.canonical.items())
    excluded = data.has["Full_Composition_Exclusion"]
    joins = sorted((a, b, point) for point, a, b in splits if point not in excluded)
    return [
        array("const uint8_t fs_character_groups", groups),
        array("const uint16_t fs_character_blocks", first_plane + blocks),
        array("const uint16_t fs_character_leaves", leaves),
        array("const fs_character fs_characters", records),
        array("const uint32_t fs_expansions", expansions),
        array("const fs_spelling fs_spellings", spellings),
        array("static const triple splits", ("{{{},{},{}}}".format(*row) for row in splits)),
        array("static const triple joins", ("{{{},{},{}}}".format(*row) for row in joins)),
    ]


def main(folder):
    heading = (
        f"/* Generated by tools/unicode_tables.py from the Unicode Character Database {VERSION}.\n"
        " * The data is copyright Unicode, Inc.: see unicode_notice.txt. */\n"
    )
    TARGET.write_text("\n".join([heading, *tables(Database(Path(folder)))]), "utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
