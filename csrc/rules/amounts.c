/* Reads figures together with the words around them. */
#include "field.h"

uint32_t fs_rounded(const fs_field *field, uint32_t at)
{
    const uint8_t *figure = field->tokens->text + field->tokens->starts[at];
    uint32_t size = field->tokens->ends[at] - field->tokens->starts[at], signs = 0;
    if (size < 9 || size > 19 || figure[size - 4] != ',' || figure[size - 8] != ',')
        return 0;
    while ((unsigned)(figure[signs] - '0') > 9)
        signs++;
    uint64_t number = 0;
    for (uint32_t i = signs; i < size; i++) {
        if ((size - i) % 4 ? (unsigned)(figure[i] - '0') > 9 : figure[i] != ',')
            return 0;
        number = figure[i] == ',' ? number : number * 10 + figure[i] - '0';
    }
    int billions = number >= 1000000000;
    uint64_t tenths = ((billions ? number / 1000 : number) + 50000) / 100000;
    uint8_t text[32], *end = text + sizeof text, *start = end;
    if (tenths % 10) {
        *--start = (uint8_t)('0' + tenths % 10);
        *--start = '.';
    }
    for (uint64_t whole = tenths / 10; whole; whole /= 10)
        *--start = (uint8_t)('0' + whole % 10);
    start = memcpy(start - signs, figure, signs);
    return fs_value_of(field, start, (size_t)(end - start)) +
           fs_value_of(field, billions ? "billion" : "million", 7);
}

/* A figure takes in its scale word, and may be counting the word that follows it. */
static void read_figure(const fs_field *field, uint32_t at)
{
    const fs_tokens *tokens = field->tokens;
    fs_term *terms = field->terms;
    uint32_t next = at + 1, size = tokens->ends[at] - tokens->starts[at];
    if (next < field->end && fs_kind_of(terms[next]) == FS_KIND_FIGURE &&
        fs_role_of(fs_look_up(field->lexicon, tokens->hashes[next])) == FS_ROLE_SCALE) {
        const uint8_t *figure = tokens->text + tokens->starts[at];
        if (size > 2 && !memcmp(figure + size - 2, ".0", 2))
            terms[at] = (terms[at] & 0xff) | fs_value_of(field, figure, size - 2);
        terms[at] += terms[next] & 0xffffff00;
        terms[next] = fs_with_kind(terms[next], FS_KIND_SKIPPED);
        next++;
    } else if (fs_rounded(field, at)) {
        terms[at] = fs_with_kind(terms[at], FS_KIND_EXACT);
    }
    if (next < field->end && fs_kind_of(terms[next]) == FS_KIND_PLAIN && !field->title &&
        tokens->starts[next] - tokens->ends[next - 1] <= 1 && !(tokens->flags[next] & FS_UNSPACED))
        terms[next] = fs_with_kind(terms[next], FS_KIND_COUNTED);
}

void fs_read_figures(const fs_field *field, const uint32_t *figures, uint32_t count, int is_long)
{
    for (const uint32_t *at = figures; is_long && at < figures + count; at++)
        if (field->tokens->flags[*at] & FS_FIGURE &&
            fs_kind_of(field->terms[*at]) != FS_KIND_SKIPPED)
            fs_skip_stamp(field, *at);
    for (const uint32_t *at = figures; at < figures + count; at++)
        if (fs_kind_of(field->terms[*at]) != FS_KIND_SKIPPED)
            read_figure(field, *at);
}
