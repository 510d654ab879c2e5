#include "figures.h"

#include "text/fold.h"
#include "text/unicode.h"

static int is_sign(uint8_t byte)
{
    return byte == '+' || byte == '-';
}

static int is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

/* The role of the symbol token that starts at `at`; a gap for anything else. */
static fs_role symbol_at(const uint8_t *text, const uint8_t *kinds, uint32_t at)
{
    uint32_t point, size = 1;
    if (kinds[at] != FS_KIND_SYMBOL)
        return FS_IS_GAP;
    while (size < 4 && kinds[at + size] == FS_KIND_TAIL)
        size++;
    return fs_decode(text + at, text + at + size, &point) ? fs_lookup(point)->role : FS_IS_SYMBOL;
}

/* A sign or point directly after a word, a figure or one of its own kind is punctuation, as in
 * "covid-19", "5%-10%", "said--5" and "no.5". */
static int stands_free(const uint8_t *text, const uint8_t *kinds, uint32_t floor, uint32_t at)
{
    return !at || (at > floor && !(kinds[at - 1] & FS_KIND_LETTER) && text[at - 1] != text[at]);
}

static uint32_t find_start(const uint8_t *text, const uint8_t *kinds, uint32_t floor, uint32_t start)
{
    if (start > floor && text[start - 1] == '.' && stands_free(text, kinds, floor, start - 1))
        start--;
    if (start > floor && is_sign(text[start - 1]) && stands_free(text, kinds, floor, start - 1))
        start--;
    uint32_t at = start;
    while (at > floor && text[at - 1] <= ' ')
        at--;
    while (at > floor && kinds[at - 1] == FS_KIND_TAIL)
        at--;
    if (at == floor || symbol_at(text, kinds, at - 1) != FS_IS_CURRENCY)
        return start;
    start = at - 1;
    if (start > floor && is_sign(text[start - 1]) && stands_free(text, kinds, floor, start - 1))
        start--;
    return start;
}

static uint32_t find_end(const uint8_t *text, const uint8_t *kinds, uint32_t size, uint32_t end)
{
    for (;; end++) {
        while (is_digit(text[end]))
            end++;
        int joins = (text[end] >= ',' && text[end] <= '/') || text[end] == ':'; /* , - . / : */
        if (!joins || !is_digit(text[end + 1]))
            break;
    }
    uint32_t at = end;
    while (at < size && text[at] <= ' ')
        at++;
    fs_role role = symbol_at(text, kinds, at);
    if (role != FS_IS_PERCENT && role != FS_IS_CURRENCY)
        return end;
    do
        at++;
    while (kinds[at] == FS_KIND_TAIL);
    /* In "2026 $30" the currency is the next figure's. */
    int leads = is_digit(text[at]) || (text[at] == '.' && is_digit(text[at + 1]));
    return role == FS_IS_CURRENCY && leads ? end : at;
}

fs_figure fs_find_figure(const uint8_t *text, const uint8_t *kinds, uint32_t size, uint32_t floor,
                         uint32_t digit)
{
    return (fs_figure){find_start(text, kinds, floor, digit), find_end(text, kinds, size, digit)};
}
