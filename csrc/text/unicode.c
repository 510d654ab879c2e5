#include "unicode.h"

#include <string.h>

/* splits: {composite, first, second or 0}. joins: {first, second, composite}. Both are sorted. */
typedef uint32_t triple[3];

#include "unicode_tables.inc"

#define COUNT(array) (sizeof array / sizeof *array)

/* The most that one character's canonical decomposition takes: four characters of four bytes. */
enum { LONGEST_SPLIT = 16 };

/* The first row that is not below {a, b}, or else the last. */
static const uint32_t *find(const triple *rows, size_t count, uint32_t a, uint32_t b)
{
    uint64_t key = (uint64_t)a << 32 | b;
    while (count > 1) {
        size_t half = count / 2;
        rows += ((uint64_t)rows[half - 1][0] << 32 | rows[half - 1][1]) < key ? half : 0;
        count -= half;
    }
    return *rows;
}

static int split(uint8_t *at, uint32_t point)
{
    if (fs_is_syllable(point))
        return fs_split_syllable(at, point);
    if (!(fs_lookup(point)->traits & FS_DECOMPOSES))
        return fs_encode(at, point);
    const uint32_t *row = find(splits, COUNT(splits), point, 0);
    int size = split(at, row[1]);
    return row[2] ? size + split(at + size, row[2]) : size;
}

/* The composite of two characters, or 0. */
static uint32_t join(uint32_t first, uint32_t second)
{
    uint32_t lead = first - FS_LEAD_BASE, vowel = second - FS_VOWEL_BASE;
    if (lead < FS_LEADS && vowel < FS_VOWELS)
        return FS_SYLLABLE_BASE + (lead * FS_VOWELS + vowel) * FS_TRAILS;
    if (fs_is_syllable(first) && (first - FS_SYLLABLE_BASE) % FS_TRAILS == 0 &&
        second - FS_TRAIL_BASE - 1 < FS_TRAILS - 1)
        return first + second - FS_TRAIL_BASE;
    const uint32_t *row = find(joins, COUNT(joins), first, second);
    return row[0] == first && row[1] == second ? row[2] : 0;
}

/* Steps over a character, or an invalid byte, and returns its combining class. */
static int step(const uint8_t **at, const uint8_t *end)
{
    uint32_t point;
    int size = fs_decode(*at, end, &point);
    *at += size ? size : 1;
    return size ? fs_lookup(point)->combining_class : 0;
}

/* A counting sort, since a run may be as long as the text. */
static int sort_run(uint8_t *run, size_t size)
{
    uint8_t *copy = malloc(size);
    if (!copy)
        return -1;
    memcpy(copy, run, size);
    size_t places[257] = {0};
    for (const uint8_t *at = copy, *mark = at; at < copy + size; mark = at) {
        int class = step(&at, copy + size);
        places[class + 1] += (size_t)(at - mark);
    }
    for (int class = 1; class < 256; class++)
        places[class] += places[class - 1];
    for (const uint8_t *at = copy, *mark = at; at < copy + size; mark = at) {
        int class = step(&at, copy + size);
        memcpy(run + places[class], mark, (size_t)(at - mark));
        places[class] += (size_t)(at - mark);
    }
    free(copy);
    return 0;
}

int fs_order_marks(uint8_t *text, size_t size)
{
    const uint8_t *at = text, *end = text + size;
    while (at < end) {
        const uint8_t *run = at, *run_end = at;
        int ordered = 1;
        for (int last = 0, class; at < end && (class = step(&at, end)); last = class) {
            ordered &= last <= class;
            run_end = at;
        }
        if (!ordered && sort_run(text + (run - text), (size_t)(run_end - run)))
            return -1;
    }
    return 0;
}

/* Composes decomposed text in place, and returns its new size. A composite never takes more bytes
 * than its two parts, so writing does not overtake reading. */
static size_t compose(uint8_t *text, size_t size)
{
    uint8_t *out = text, *starter_at = NULL;
    uint32_t starter = 0, point;
    int starter_size = 0, last_class = -1; /* of the last mark kept since the starter */
    for (const uint8_t *at = text, *end = text + size; at < end;) {
        at += fs_decode(at, end, &point);
        const fs_character *character = fs_lookup(point);
        int class = character->combining_class;
        int may_join = starter_at && last_class < class && character->traits & FS_UNSTABLE;
        uint32_t composite = may_join ? join(starter, point) : 0;
        if (composite) {
            uint8_t bytes[4];
            int new_size = fs_encode(bytes, starter = composite);
            uint8_t *marks = starter_at + starter_size;
            memmove(starter_at + new_size, marks, (size_t)(out - marks));
            memcpy(starter_at, bytes, (size_t)new_size);
            out += new_size - starter_size;
            starter_size = new_size;
        } else if (class) {
            out += fs_encode(out, point);
            last_class = class;
        } else {
            starter_at = out;
            out += starter_size = fs_encode(out, starter = point);
            last_class = -1;
        }
    }
    return (size_t)(out - text);
}

int fs_append_nfc(fs_buffer *out, const uint8_t *text, size_t size)
{
    size_t start = out->size;
    for (const uint8_t *end = text + size; text < end;) {
        uint8_t *at = fs_reserve(out, LONGEST_SPLIT);
        if (!at)
            return -1;
        uint32_t point;
        text += fs_decode(text, end, &point);
        out->size += (size_t)split(at, point);
    }
    if (fs_order_marks(out->bytes + start, out->size - start))
        return -1;
    out->size = start + compose(out->bytes + start, out->size - start);
    return 0;
}
