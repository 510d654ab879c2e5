"""docs/fingerprints.md in plain Python. It shares no code or table with the core.

Python and the system may each have another Unicode version, so it is only asked about characters
that `is_settled` in all three.
"""

import hashlib
import re
import struct
import unicodedata
from functools import cache
from itertools import groupby, islice
from pathlib import Path

UCD = Path("/usr/share/unicode")


def having(file, wanted):
    """The characters whose property value in that file is `wanted`."""
    rows = re.findall(r"^(\w+)(?:\.\.(\w+))? *; ([\w.]+)", (UCD / file).read_text("utf-8"), re.M)
    spans = (range(int(a, 16), int(b or a, 16) + 1) for a, b, value in rows if wanted(value))
    return {chr(point) for span in spans for point in span}


SCRIPTS = """Han Hiragana Katakana Bopomofo Yi Tangut Nushu Thai Lao Khmer Myanmar Tai_Le
    New_Tai_Lue Tai_Tham Tai_Viet Ahom Balinese Javanese Buginese"""
UNSPACED = having("Scripts.txt", set(SCRIPTS.split()).__contains__) | {"\u3006", "\u30fc"}
WHITE = having("PropList.txt", "White_Space".__eq__)
IGNORABLE = having("DerivedCoreProperties.txt", "Default_Ignorable_Code_Point".__eq__)
LATER = having("DerivedAge.txt", lambda age: float(age) > 15.0)
TAGS = set(map(chr, range(0xE0020, 0xE0080)))
SPELLED = dict(
    zip(
        "\u2010\u2012\u2013\u2212\u02bc\u2019\u066a\u066b\u066c\u2044\u0131\u200b\u0345",
        "----''%.,/i \u0345",
        strict=True,
    )
)


def is_settled(char):
    return unicodedata.category(char) not in ("Cn", "Cs") and char not in LATER


def read(text):
    data = text if isinstance(text, bytes) else text.encode("utf-8", "surrogatepass")
    return data.decode("utf-8", "surrogateescape")


def digest(fields):
    parts = []
    for name, value in fields.items():
        words = re.split(f"[\0{''.join(WHITE)}]", unicodedata.normalize("NFC", read(value)))
        parts += [name, " ".join(filter(None, words))]
    return hashlib.sha256("\0".join(parts).encode("utf-8", "surrogateescape")).hexdigest()


def replace(char):
    if char in SPELLED:
        return SPELLED[char]
    if char in WHITE:
        return " "
    if char in IGNORABLE and char not in TAGS:
        return ""
    return str(unicodedata.digit(char)) if unicodedata.category(char) == "Nd" else char.casefold()


def decompose(char):
    category, mapping = unicodedata.category(char), unicodedata.decomposition(char)
    if category == "No" or (category == "So" and "<super>" in mapping):
        return char
    parts = [decompose(chr(int(part, 16))) for part in re.findall("[0-9A-F]{4,}", mapping)]
    return "".join(parts) or unicodedata.normalize("NFD", char)


@cache
def fold_character(char):
    folded = "".join(map(replace, decompose(char)))
    return folded if folded == char else "".join(map(fold_character, folded))


def fold(text):
    runs = [""]
    folded = "".join(map(fold_character, read(text)))
    for combining, chars in groupby(folded, lambda char: unicodedata.combining(char) > 0):
        run = "".join(sorted(chars, key=unicodedata.combining))
        runs.append(run.replace("\u0307", "") if combining and runs[-1].endswith("i") else run)
    return "".join(runs)


@cache
def role(char):
    """One letter for the role. Characters that figures are made of stand for themselves."""
    category = unicodedata.category(char)
    if char <= " ":
        return " "
    if char in "+-.,:/":
        return char
    if category[0] == "M" or char in TAGS:
        return "m"
    if category[0] == "L" or category == "Nl":
        return "u" if char in UNSPACED else "l"
    if char in "%‰‱":
        return "%"
    if (category[0] == "S" and char not in "`|") or char in "#&@" or category in ("Co", "Cs", "Cn"):
        return "$" if category == "Sc" else "s"
    return {"Nd": "0", "No": "n"}.get(category, "g")


# "#" stands for the last character of the figure before, and "l" for the marks of a word too.
FIGURE = re.compile(
    r"(?:(?:(?<![l#+])\+|(?<![l#-])-)?\$m* *)?(?:(?<![l#+])\+|(?<![l#-])-)?(?:(?<![l#.])\.)?"
    r"0+(?:[.,:/-]0+)*(?: *(?:%m*|\$m*+(?!\.?0)))?"
)
OTHER = re.compile(r"l+|[u$%ns+]m*")


def tokens(text):
    """Each token's role, and its text."""
    text = fold(text)
    roles = re.sub(r"l[lm]*", lambda word: "l" * len(word[0]), "".join(map(role, text)))
    found, at = [], 0
    while figure := FIGURE.search(roles, at):
        found += [(t[0][0], *t.span()) for t in OTHER.finditer(roles, at, figure.start())]
        found.append(("0", *figure.span()))
        at = figure.end()
        roles = roles[: at - 1] + "#" + roles[at:]
    found += [(t[0][0], *t.span()) for t in OTHER.finditer(roles, at)]
    spans = found or [("s", 0, len(text))]
    cut = [(kind, re.sub(r"[\0- ]", "", text[start:end])) for kind, start, end in spans]
    return [(kind, token) for kind, token in cut if token]


def mix(a, b):
    high, low = divmod(a * b, 1 << 64)
    return high ^ low


def token_hash(token):
    data, result = token.encode("utf-8", "surrogatepass"), 0
    for low, high in struct.iter_unpack("<QQ", data + bytes(-len(data) % 16)):
        block = mix(low ^ 0xBB67AE8584CAA73B, high ^ 0xA54FF53A5F1D36F1)
        result = mix(result ^ block, 0x9E3779B97F4A7C15)
    return result


def rotate(value, bits):
    return (value << bits | value >> 64 - bits) % (1 << 64)


def shingles(text, fold_digits=False):
    cut = tokens(text)
    if fold_digits and sum({"l": 3, "u": 1}.get(kind, 0) for kind, _ in cut) >= 180:
        cut = [(kind, "0" if kind in "0n" else token) for kind, token in cut]
    hashes = [token_hash(token) for _, token in cut]
    hashes += [0] * (3 - len(hashes)) if hashes else []
    triples = zip(*(islice(hashes, skip, None) for skip in range(3)), strict=False)
    return {mix(a ^ rotate(b, 21) ^ rotate(c, 42), 0x9E3779B97F4A7C15) for a, b, c in triples}


def simhash(text, fold_digits=False):
    rows = [f"{shingle:064b}" for shingle in shingles(text, fold_digits)]
    bits = "".join("01"[2 * column.count("1") > len(rows)] for column in zip(*rows, strict=True))
    return int.from_bytes(int(bits or "0", 2).to_bytes(8), signed=True)


def resemblance(a, b):
    first, second = shingles(a), shingles(b)
    return len(first & second) / len(first | second) if first and second else 0.0
