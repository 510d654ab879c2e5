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

/* The end of the characters from `at` on that need no change: they are valid, pass NFC's quick
 * check, and hold no white space but single spaces. Stops early where ASCII takes over. */
static const uint8_t *skip_unchanged(const uint8_t *at, const uint8_t *end, int after_space)
{
    uint8_t last_class = 0;
    while (at < end) {
        if (*at < 0x80) {
            if (after_space || !fs_is_lone_space(at, end))
                break;
            at++;
            last_class = 0;
            continue;
        }
        uint32_t point;
        int size = fs_decode(at, end, &point);
        if (!size)
            break;
        const fs_character *character = fs_lookup(point);
        if (character->traits & (FS_WHITE | FS_UNSTABLE) ||
            fs_out_of_order(last_class, character->combining_class))
            break;
        last_class = character->combining_class;
        after_space = 0;
        at += size;
    }
    return at;
}

/* The start of the last boundary before `at`, in valid text; `floor` if there is none after it. */
static const uint8_t *last_boundary(const uint8_t *floor, const uint8_t *at)
{
    uint32_t point;
    for (const uint8_t *end = at; at > floor;)
        if (fs_decode(--at, end, &point) && is_boundary(fs_lookup(point)))
            break;
    return at;
}

/* Appends a value in its canonical form; `out` must end in the NUL that follows its name.
 * Nearly all text is NFC already, so it is copied, and only a stretch that may not be is redone.
 * An invalid byte stays as it is. */
static int append_value(fs_buffer *out, const uint8_t *at, const uint8_t *end)
{
    uint8_t *to = fs_reserve(out, (size_t)(end - at) + FS_KERNEL_SLACK);
    if (!to)
        return -1;
    /* While the value is read, a space before it makes its leading white space collapse away. */
    size_t start = out->size;
    to[-1] = ' ';
    while (at < end) {
        const uint8_t *copied = at; /* from here up to `at`, the output is the same as the input */
        if (*at < 0x80) {
            at += fs_kernel_in_use->collapse(at, (size_t)(end - at), &to);
            copied = to[-1] == ' ' ? at : at - 1;
        }
        size_t unchanged = (size_t)(skip_unchanged(at, end, to[-1] == ' ') - at);
        memcpy(to, at, unchanged);
        to += unchanged;
        at += unchanged;
        if (at == end || *at < 0x80)
            continue;

        uint32_t point;
        int size = fs_decode(at, end, &point);
        if (!size) {
            *to++ = *at++;
        } else if (fs_lookup(point)->traits & FS_WHITE) {
            *to = ' ';
            to += to[-1] != ' ';
            at += size;
        } else {
            const uint8_t *stretch = last_boundary(copied, at);
            out->size = (size_t)(to - out->bytes - (at - stretch));
            at = next_boundary(at, end);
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
                 uint8_t *digest)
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
        if (append_value(scratch, value, value + values[i].size))
            return -1;
        filled += scratch->size > start;
    }
    fs_sha256(count ? scratch->bytes : (const uint8_t *)"", scratch->size, digest);
    return filled;
}

int fs_digest(const fs_text *names, const fs_text *values, uint32_t count, uint8_t *digest)
{
    fs_buffer scratch = {0};
    int filled = fs_digest_in(&scratch, names, values, count, digest);
    free(scratch.bytes);
    return filled;
}
