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

/* The value of a figure, alike for "17.5" and "17-1/2", and for "7" and "7.0". */
static uint32_t plain_value(const fs_field *field, uint32_t at)
{
    static const char endings[][2][5] = {
        {".0", ""}, {".00", ""}, {"-1/2", ".5"}, {"-1/4", ".25"}, {"-3/4", ".75"},
    };
    const uint8_t *figure = field->tokens->text + field->tokens->starts[at];
    size_t size = field->tokens->ends[at] - field->tokens->starts[at];
    uint8_t text[32];
    const uint8_t *end = figure + size;
    int may_end_so = size >= 3 && size <= sizeof text &&
                     (end[-2] == '/') | ((end[-1] == '0') & ((end[-2] == '.') | (end[-3] == '.')));
    for (size_t i = 0; may_end_so && i < sizeof endings / sizeof *endings; i++) {
        size_t old = strlen(endings[i][0]), new = strlen(endings[i][1]);
        if (size <= old || memcmp(figure + size - old, endings[i][0], old))
            continue;
        memcpy(text, figure, size - old);
        memcpy(text + size - old, endings[i][1], new);
        return fs_value_of(field, text, size - old + new);
    }
    return field->terms[at] & 0xffffff00;
}

/* Accounts write a loss as "(1.5)". A plain "(2)" is more often an item's number. */
static int is_bracketed_amount(const fs_field *field, uint32_t at)
{
    const uint8_t *text = field->tokens->text;
    uint32_t start = field->tokens->starts[at], end = field->tokens->ends[at];
    return text[end] == ')' && start && text[start - 1] == '(' && end - start > 2 &&
           field->tokens->flags[at] & FS_FIGURE;
}

/* A figure takes in its scale word, and may be counting the word that follows it. */
static void read_figure(const fs_field *field, uint32_t at)
{
    const fs_tokens *tokens = field->tokens;
    fs_term *terms = field->terms;
    uint32_t next = at + 1;
    terms[at] = (terms[at] & 0xff) | plain_value(field, at);
    if (is_bracketed_amount(field, at))
        terms[at] ^= FS_TERM_OPPOSITE;
    if (next < field->end && fs_kind_of(terms[next]) == FS_KIND_FIGURE &&
        fs_role_of(fs_look_up(field->lexicon, tokens->hashes[next])) == FS_ROLE_SCALE) {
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
