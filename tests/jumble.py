"""Seeded texts that put every kind of character beside every other."""

import random

ASCII = [
    *"aeiIZ0159  \n\t\0\x1f\x7f+-.,:/%$#&!?'`|<_",
    *["the ", "Harbour ", "   ", "\r\n", "1,203", "3.5", "-4", "$ ", " %", "--", "..", "x" * 17],
]
OTHERS = [
    *"éÉİıßẞΣςǅﬁⅣ²½™℃ＡＺ１％＄．。！…‘’ʼ–—−€£‰≠٣٫٪७ก้ำเ中ーガｶﾞ각가🎉🏽ᾳᾼﷺ\U0001d400\U0002f800",
    *"\u0301\u0307\u0323\u0328\u0338\u0344\u0345\u05b4\u05bc\u093c\u093f\u094d\u0958\u0f73\u3099",
    *"\u0085\u00a0\u00ad\u034f\u2000\u200b\u200d\u2028\u3000\ufe0f\ufeff\ue000\U000e0067",
    *"\u1100\u1161\u11a8\u09c7\u09be\u212b\U0001d15e\U0001d165\U00011099\U000110ba",
    *["Привет ", "שָׁלוֹם ", "हिन्दी "],
]
INVALID = [
    *[b"\x80", b"\xcc", b"\x81", b"\xff", b"\xc0\xaf", b"\xe2\x82", b"\xe0\x80\x80"],
    *[b"\xed\xa0\x80", b"\xf0\x9f\x8e", b"\xf4\x90\x80\x80", b"\xf8\x88\x80\x80"],
]


def jumbles(count, seed):
    chance = random.Random(seed)
    plain, others = [piece.encode() for piece in ASCII], [piece.encode() for piece in OTHERS]
    for _ in range(count):
        pieces = chance.choice([plain, others, plain + others + INVALID, plain * 30 + others])
        # A few pieces, often, find more than all of them, seldom.
        pieces = chance.sample(pieces, chance.choice([4, 12, len(pieces)]))
        yield b"".join(chance.choices(pieces, k=chance.choice([1, 2, 5, 20, 60, 200])))
