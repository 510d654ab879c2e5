#include "markup.h"

#include "terms.h"

/* The size of the styling tag at `at`, which points to a <, or 0. */
static size_t tag_size(const char *at, const char *end)
{
    static const char *const names[] = {"b>", "i>", "u>", "em>", "strong>", "sub>", "sup>", "inf>"};
    const char *name = at + 1 + (end - at > 1 && at[1] == '/');
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        size_t size = strlen(names[i]);
        if ((size_t)(end - name) >= size && !memcmp(name, names[i], size))
            return (size_t)(name - at) + size;
    }
    return 0;
}

static int has_tag(fs_text field)
{
    const char *at = field.bytes, *end = at + field.size;
    for (; at < end && (at = memchr(at, '<', (size_t)(end - at))); at++)
        if (at[at + 1 < end] == '/' && tag_size(at, end))
            return 1;
    return 0;
}

static fs_text copy_without_tags(fs_text field, char *copy)
{
    size_t size = 0;
    for (const char *at = field.bytes, *end = at + field.size; at < end;) {
        size_t tag = *at == '<' ? tag_size(at, end) : 0;
        if (!tag)
            copy[size++] = *at++;
        at += tag;
    }
    return (fs_text){copy, size};
}

int fs_ignore_markup(fs_tokens *tokens, const fs_text *fields, int fold_digits, fs_buffer *scratch)
{
    uint32_t count = tokens->fields, tagged = 0;
    size_t size = 0;
    for (uint32_t f = 0; f < count && tokens->count >= FS_SHORT_WORDS; f++) {
        tagged |= has_tag(fields[f]);
        size += fields[f].size;
    }
    if (!tagged)
        return 0;
    scratch->size = 0;
    fs_text *copies = fs_reserve(scratch, count * sizeof *copies + size);
    if (!copies)
        return -1;
    char *room = (char *)(copies + count);
    for (uint32_t f = 0; f < count; room += fields[f++].size)
        copies[f] = copy_without_tags(fields[f], room);
    return fs_tokenise(tokens, copies, count, fold_digits);
}
