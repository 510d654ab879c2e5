#include "digest.h"

#include <string.h>

#include "base/kernels.h"
#include "base/sha256.h"
#include "unicode.h"

/* Whether nothing is joined or reordered across the start of this character. */
static int is_boundary(const fs_character *character)
{
    return character->traits & FS_WHITE ||
           (!character->combining_class && !(character->traits & FS_UNSTABLE));
}

static const uint8_t *next_boundary(const uint8_t *at, const uint8_t *end)
{
    uint32_t point;
    for (int size; at < end && (size = fs_decode(at, end, &point)); at += size)
        if (is_boundary(fs_lookup(point)))
            break;
    return at;
}

/* The end of the characters from `at` on that are canonical: see fs_fold. */
static const uint8_t *skip_canonical(const uint8_t *at, const uint8_t *end)
{
    for (uint8_t last_class = 0; at < end;) {
        uint64_t eight;
        if (end - at >= 8 && (memcpy(&eight, at, 8), !(eight & 0x8080808080808080))) {
            at += 8;
            last_class = 0;
            continue;
        }
        uint32_t point;
        int size = fs_decode(at, end, &point);
        if (!size)
            break;
        const fs_character *character = fs_lookup(point);
        if ((size > 1 && character->traits & (FS_WHITE | FS_UNSTABLE)) ||
            fs_out_of_order(last_class, character->combining_class))
            break;
        last_class = character->combining_class;
        at += size;
    }
    return at;
}

/* Where the characters that may be joined to the one at `at` start, in canonical text. */
static const uint8_t *last_boundary(const uint8_t *floor, const uint8_t *at)
{
    uint32_t point;
    for (const uint8_t *end = at; at > floor && !fs_is_ascii_white(at[-1]);)
        if (fs_decode(--at, end, &point) && is_boundary(fs_lookup(point)))
            break;
    return at;
}

/* Appends a value in its canonical form; `out` must end in the NUL that follows its name.
 * Nearly all text is NFC already, so it is copied, and only a stretch that may not be is redone.
 * An invalid byte stays as it is. */
static int append_value(fs_buffer *out, const uint8_t *at, const uint8_t *end, int canonical)
{
    uint8_t *to = fs_reserve(out, (size_t)(end - at) + FS_KERNEL_SLACK);
    if (!to)
        return -1;
    /* While the value is read, a space before it makes its leading white space collapse away. */
    size_t start = out->size;
    to[-1] = ' ';
    while (at < end) {
        const uint8_t *odd = canonical ? end : skip_canonical(at, end);
        uint32_t point;
        int size = odd < end ? fs_decode(odd, end, &point) : 0;
        int white = size && fs_lookup(point)->traits & FS_WHITE;
        const uint8_t *stretch = size && !white ? last_boundary(at, odd) : odd;
        to = fs_kernel_in_use->collapse(at, (size_t)(stretch - at), to);
        if (odd == end)
            break;
        if (!size) {
            *to++ = *odd;
            at = odd + 1;
        } else if (white) {
            *to = ' ';
            to += to[-1] != ' ';
            at = odd + size;
        } else {
            out->size = (size_t)(to - out->bytes);
            at = next_boundary(odd, end);
            if (fs_append_nfc(out, stretch, (size_t)(at - stretch)) ||
                !(to = fs_reserve(out, (size_t)(end - at) + FS_KERNEL_SLACK)))
                return -1;
        }
    }
    out->bytes[start - 1] = 0;
    out->size = (size_t)(to - out->bytes) - (to[-1] == ' ');
    return 0;
}

int fs_digest_in(fs_buffer *scratch, const fs_text *names, const fs_text *values, uint32_t count,
                 int canonical, uint8_t *digest)
{
    int filled = 0;
    scratch->size = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint8_t *to = fs_reserve(scratch, names[i].size + 2);
        if (!to)
            return -1;
        if (i)
            *to++ = 0;
        memcpy(to, names[i].bytes, names[i].size);
        to[names[i].size] = 0;
        size_t start = scratch->size += names[i].size + 1 + (i > 0);
        const uint8_t *value = (const uint8_t *)values[i].bytes;
        if (append_value(scratch, value, value + values[i].size, canonical))
            return -1;
        filled += scratch->size > start;
    }
    fs_sha256(count ? scratch->bytes : (const uint8_t *)"", scratch->size, digest);
    return filled;
}

int fs_digest(const fs_text *names, const fs_text *values, uint32_t count, uint8_t *digest)
{
    fs_buffer scratch = {0};
    int filled = fs_digest_in(&scratch, names, values, count, 0, digest);
    free(scratch.bytes);
    return filled;
}
