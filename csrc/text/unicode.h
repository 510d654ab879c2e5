/* What the core knows of characters: UTF-8, and the properties of one pinned Unicode version. */
#ifndef FS_UNICODE_H
#define FS_UNICODE_H

#include "base/buffer.h"

typedef enum {
    FS_IS_GAP,
    FS_IS_STOP,
    FS_IS_LETTER,
    FS_IS_UNSPACED,
    FS_IS_MARK,
    FS_IS_DIGIT,
    FS_IS_NUMERAL,
    FS_IS_SYMBOL,
    FS_IS_CURRENCY,
    FS_IS_PERCENT,
} fs_role;

enum {
    FS_UPPER = 1,
    FS_WHITE = 2,
    FS_DECOMPOSES = 4,
    FS_UNSTABLE = 8,  /* NFC may change it, or join it to what comes before */
    FS_FOLDS = 16,    /* folding may do more than copy it */
    FS_ACCENTED = 32, /* folds to a letter and marks: fold_length bytes of fs_spellings[fold] */
};

typedef struct {
    uint8_t role, traits, combining_class;
    uint8_t fold_length;
    int32_t fold; /* to add to the code point if fold_length is 1, else a place in fs_expansions */
} fs_character;

typedef struct {
    uint8_t bytes[7];
    uint8_t last_class;
} fs_spelling;

#pragma GCC visibility push(hidden)
extern const uint8_t fs_character_groups[];
extern const uint16_t fs_character_blocks[], fs_character_leaves[];
extern const fs_character fs_characters[];
extern const uint32_t fs_expansions[];
extern const fs_spelling fs_spellings[];
#pragma GCC visibility pop

static inline const fs_character *fs_lookup(uint32_t point)
{
    uint32_t block = point >> 6;
    if (__builtin_expect(point > 0xffff, 0))
        block = (16u + fs_character_groups[(point >> 12) - 16]) << 6 | (block & 63);
    return &fs_characters[fs_character_leaves[fs_character_blocks[block] << 6 | (point & 63)]];
}

/* The size of the character at `at`, which is before `end`; 0 if no valid one starts there. */
static inline int fs_decode(const uint8_t *at, const uint8_t *end, uint32_t *point)
{
    uint32_t lead = *point = at[0];
    if (lead < 0x80)
        return 1;
    if (end - at < 2 || (at[1] & 0xc0) != 0x80)
        return 0;
    if (lead < 0xe0) {
        *point = (lead & 31) << 6 | (at[1] & 63);
        return lead >= 0xc2 ? 2 : 0;
    }
    if (end - at < 3 || (at[2] & 0xc0) != 0x80)
        return 0;
    if (lead < 0xf0) {
        *point = (lead & 15) << 12 | (at[1] & 63) << 6 | (at[2] & 63);
        return *point >= 0x800 && *point - 0xd800 >= 0x800 ? 3 : 0;
    }
    if (end - at < 4 || (at[3] & 0xc0) != 0x80)
        return 0;
    *point = (lead & 15) << 18 | (at[1] & 63) << 12 | (at[2] & 63) << 6 | (at[3] & 63);
    return *point - 0x10000 < 0x100000 ? 4 : 0;
}

/* NUL counts, since it parts the values of a digest. */
static inline int fs_is_ascii_white(uint8_t byte)
{
    return (byte == ' ') | (byte == 0) | (byte >= '\t' && byte <= '\r');
}

static inline int fs_encode(uint8_t *at, uint32_t point)
{
    static const uint8_t leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    int size = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    for (int i = size - 1; i > 0; i--, point >>= 6)
        at[i] = 0x80 | (point & 63);
    at[0] = (uint8_t)(leads[size] | point);
    return size;
}

enum {
    FS_SYLLABLE_BASE = 0xac00,
    FS_LEAD_BASE = 0x1100,
    FS_VOWEL_BASE = 0x1161,
    FS_TRAIL_BASE = 0x11a7,
    FS_LEADS = 19,
    FS_VOWELS = 21,
    FS_TRAILS = 28,
    FS_SYLLABLES = FS_LEADS * FS_VOWELS * FS_TRAILS,
};

static inline int fs_is_syllable(uint32_t point)
{
    return point - FS_SYLLABLE_BASE < FS_SYLLABLES;
}

/* Writes a Hangul syllable's two or three letters, and returns their size. Needs room for three. */
static inline int fs_split_syllable(uint8_t *at, uint32_t point)
{
    uint32_t index = point - FS_SYLLABLE_BASE, trail = index % FS_TRAILS;
    fs_encode(at, FS_LEAD_BASE + index / FS_TRAILS / FS_VOWELS % 32);
    fs_encode(at + 3, FS_VOWEL_BASE + index / FS_TRAILS % FS_VOWELS);
    fs_encode(at + 6, FS_TRAIL_BASE + trail);
    return trail ? 9 : 6;
}

/* Whether a character of combining class `next` belongs before one of class `last`. */
static inline int fs_out_of_order(uint8_t last, uint8_t next)
{
    return (uint8_t)(next - 1) + 1 < last; /* class 0 wraps round, above every other */
}

/* Sorts each run of combining marks by class, in linear time. 0, or -1 when out of memory. */
int fs_order_marks(uint8_t *text, size_t size);

/* Appends the NFC of valid UTF-8. 0, or -1 when out of memory. */
int fs_append_nfc(fs_buffer *out, const uint8_t *text, size_t size);

#endif
