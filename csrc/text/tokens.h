/* Cuts text into tokens and shingles. docs/fingerprints.md gives the rules. */
#ifndef FS_TOKENS_H
#define FS_TOKENS_H

#include <string.h>

#include "base/buffer.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || !defined __SIZEOF_INT128__
#error "firstseen needs a 64-bit little-endian processor"
#endif

/* A token with none of FIGURE, UNSPACED and SYMBOL is a word: a run of letters and marks. */
enum {
    FS_FIGURE = 1,    /* "-1.5%", "$20", "09:15", "7-3/8"; with SYMBOL, a numeral such as "½" */
    FS_CAPITAL = 2,   /* a word whose first letter was upper case */
    FS_UNSPACED = 4,  /* one character, with its marks, of a script written without spaces */
    FS_SYMBOL = 8,    /* one symbol or emoji, an invalid byte, or a figure that was folded */
    FS_SENTENCE = 16, /* first in its field, or first after . ! ? or their like */
};

/* Starts zeroed. Each fs_tokenise replaces the contents and reuses the memory. */
typedef struct {
    uint32_t count;
    uint64_t *hashes;
    uint8_t *flags;

    /* Token i is text[starts[i]] up to text[ends[i]]. The text is folded: lower case, decomposed,
     * with ASCII digits, and the fields joined by newlines. 16 bytes past its end can be read. */
    uint32_t *starts, *ends;
    const uint8_t *text;
    uint32_t text_size;
    int canonical; /* see fs_fold */

    /* Field f has the tokens from field_ends[f - 1] (0 for the first) up to field_ends[f]. */
    uint32_t fields;
    uint32_t *field_ends;

    /* The distinct 3-token shingles, across fields, in order of first appearance. One or two tokens
     * make one shingle. */
    uint32_t shingle_count;
    uint64_t *shingles;

    fs_buffer folded, kinds, layout, arrays, table;
} fs_tokens;

/* Takes one field or more. Only blank text has no tokens. 0, or -1 when out of memory. */
int fs_tokenise(fs_tokens *tokens, const fs_text *fields, uint32_t count, int fold_digits);
void fs_tokens_free(fs_tokens *tokens);

/* The two halves of the 128-bit product, folded together. */
static inline uint64_t fs_mix(uint64_t a, uint64_t b)
{
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Adds 16 bytes, as two little-endian halves, to a token's hash. */
static inline uint64_t fs_hash_block(uint64_t hash, uint64_t low, uint64_t high)
{
    uint64_t block = fs_mix(low ^ 0xbb67ae8584caa73b, high ^ 0xa54ff53a5f1d36f1);
    return fs_mix(hash ^ block, 0x9e3779b97f4a7c15);
}

/* The hash of the token with this folded text, such as "not". */
static inline uint64_t fs_hash(const void *bytes, size_t size)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < size; at += 16) {
        uint64_t block[2] = {0, 0};
        memcpy(block, (const uint8_t *)bytes + at, size - at < 16 ? size - at : 16);
        hash = fs_hash_block(hash, block[0], block[1]);
    }
    return hash;
}

/* The hash of three tokens in a row, from theirs. */
static inline uint64_t fs_shingle(uint64_t first, uint64_t second, uint64_t third)
{
    uint64_t joined = first ^ (second << 21 | second >> 43) ^ (third << 42 | third >> 22);
    return fs_mix(joined, 0x9e3779b97f4a7c15);
}

#endif
