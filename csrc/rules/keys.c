#include "keys.h"

#include "base/kernels.h"
#include "sketch.h"

#define BANDS 10
#define SHARES 2
#define OPENING 16 /* terms */
#define EMPTY UINT32_MAX

static void add_key(fs_print *print, uint64_t hash)
{
    uint64_t salt = (print->key_count + 1) * 0x9e3779b97f4a7c15;
    print->keys[print->key_count++] = (uint32_t)fs_mix(hash ^ salt, 0xd1342543de82ef95);
}

/* An empty bin takes after the next full one, going round. It stays above every true minimum. */
static void fill_empty(uint32_t *minima)
{
    uint32_t first = 0;
    while (first < FS_BINS - 1 && minima[first] == EMPTY)
        first++;
    uint32_t next = minima[first];
    for (uint32_t step = 1; step < FS_BINS; step++) {
        uint32_t *bin = &minima[(first - step) % FS_BINS];
        uint32_t borrowed = (next | 0x80000000) + 7;
        next = *bin = *bin < borrowed ? *bin : borrowed;
    }
}

static uint32_t least_of_three(const uint32_t *minima)
{
    uint32_t least = minima[0] < minima[1] ? minima[0] : minima[1];
    return least < minima[2] ? least : minima[2];
}

/* Bands lead to a crowd when most of a text is a template. These keys depend on all of its words,
 * so they stay rare, and a small edit leaves one of them standing. */
static void add_tight_keys(const fs_terms *terms, fs_print *print)
{
    uint32_t shares[SHARES] = {0}, figures = 0;
    for (size_t i = 0; i < terms->count; i++) {
        fs_term term = terms->terms[i];
        uint32_t value = fs_value(term) & -(((term & FS_TERM_TITLE) == 0) & fs_is_content(term));
        for (uint32_t share = 0; share < SHARES; share++)
            shares[share] += value & -(value * SHARES >> 24 == share);
        figures += value & -(fs_kind_of(term) == FS_KIND_FIGURE);
    }
    for (int i = 0; i < SHARES; i++)
        add_key(print, shares[i] ? shares[i] : print->simhash);
    add_key(print, figures ? figures : print->simhash);
    add_key(print, print->simhash >> 32);
    add_key(print, (uint32_t)print->simhash);
}

/* An abridged or reworded copy shares few bands with its source, but opens with much the same
 * words. The key is of the three least among them. */
static void add_opening_key(const fs_terms *terms, fs_print *print)
{
    uint32_t least[3] = {EMPTY, EMPTY, EMPTY};
    for (uint32_t i = 0, taken = 0; i < terms->count && taken < OPENING; i++) {
        fs_term term = terms->terms[i];
        uint32_t counts = ((term & FS_TERM_TITLE) == 0) & fs_is_content(term);
        uint32_t value = fs_value(term) | (counts - 1);
        taken += counts;
        for (int rank = 0; rank < 3; rank++) {
            uint32_t held = least[rank];
            least[rank] = value < held ? value : held;
            value = (value > held ? value : held) | -(value == held);
        }
    }
    add_key(print, fs_shingle(least[0], least[1], least[2]));
}

/* A title starts with its subject. Short texts, whose bands are unsteady, meet under it. */
static void add_subject_key(const fs_terms *terms, fs_print *print)
{
    const fs_term *title = terms->terms + FS_BREAK_TERMS;
    if (terms->count > 2 * FS_BREAK_TERMS + 3 && title[0] & title[2] & FS_TERM_TITLE)
        add_key(print, fs_shingle(fs_value(title[0]), fs_value(title[1]), fs_value(title[2])));
}

static void set_keys(const fs_terms *terms, uint32_t *minima, fs_print *print)
{
    fill_empty(minima);
    for (int word = 0; word < FS_OUTLINE_WORDS; word++) {
        uint64_t bits = 0;
        for (int i = 0; i < 16; i++)
            bits |= (uint64_t)(minima[16 * word + i] & 15) << 4 * i;
        print->outline[word] = bits;
    }
    add_tight_keys(terms, print);
    add_opening_key(terms, print);
    for (const uint32_t *band = minima; band < minima + 6 * BANDS; band += 6)
        add_key(print, (uint64_t)least_of_three(band) << 32 | least_of_three(band + 3));
    add_subject_key(terms, print);
}

FS_WIDE static void set_keys_wide(const fs_terms *terms, uint32_t *minima, fs_print *print)
{
    set_keys(terms, minima, print);
}

void fs_set_keys(const fs_terms *terms, uint32_t *minima, fs_print *print)
{
    (FS_RUNS_WIDE ? set_keys_wide : set_keys)(terms, minima, print);
}
