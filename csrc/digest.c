#include "digest.h"

#include <string.h>

#include "kernels.h"
#include "sha256.h"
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

/* Appends a value in its canonical form; `out` must end in the NUL that follows its name.
 * Nearly all text is NFC already, so it is copied, and only a stretch that may not be is redone.
 * An invalid byte stays as it is. */
static int append_value(fs_buffer *out, const uint8_t *at, const uint8_t *end)
{
    const fs_kernel *kernel = fs_kernel_in_use;
    /* While the value is read, a space before it makes its leading white space collapse away. */
    size_t start = out->size;
    out->bytes[start - 1] = ' ';

    uint8_t *to = fs_reserve(out, (size_t)(end - at) + FS_KERNEL_SLACK);
    const uint8_t *stretch = at; /* has been copied as it is, from here up to `at` */
    int last_class = 0;
    while (to && at < end) {
        uint32_t point;
        int size = fs_decode(at, end, &point);
        if (size == 1 && end - at >= 8 && fs_eight_ascii(at)) {
            at += kernel->collapse(at, (size_t)(end - at), &to);
            stretch = to[-1] == ' ' ? at : at - 1;
            last_class = 0;
            continue;
        }
        const fs_character *character = fs_lookup(size ? point : 0);
        int class = character->combining_class;
        if (!size || character->traits & FS_WHITE) {
            *to = size ? ' ' : *at;
            to += !size || to[-1] != ' ';
            stretch = at += size ? size : 1;
        } else if (character->traits & FS_UNSTABLE || (class && class < last_class)) {
            out->size = (size_t)(to - out->bytes - (at - stretch));
            at = next_boundary(at, end);
            if (fs_append_nfc(out, stretch, (size_t)(at - stretch)))
                return -1;
            to = fs_reserve(out, (size_t)(end - at) + FS_KERNEL_SLACK);
            stretch = at;
        } else {
            stretch = class ? stretch : at;
            if (end - at >= 4)
                memcpy(to, at, 4); /* a fixed size is one move */
            else
                memcpy(to, at, (size_t)size);
            to += size;
            at += size;
        }
        last_class = class;
    }
    if (!to)
        return -1;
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
