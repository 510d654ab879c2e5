/* What is kept of a text in order to verify repeats of it. docs/sketches.md gives the format. */
#ifndef FS_SKETCH_H
#define FS_SKETCH_H

#include "text/fingerprint.h"
#include "terms.h"

/* Sets the print's keys, outline and trace_size, and appends the sketch and then the trace to
 * `sketches`. The simhash is already set. 0, or -1 when out of memory. */
int fs_sketch(const fs_tokens *tokens, fs_print *print, fs_buffer *sketches, fs_buffer *scratch);

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Sketches are stored little-endian."
#endif

#define FS_MAX_TERMS 32000 /* A longer text keeps only its header. */
#define FS_TINY_WORDS 20   /* Under this length, only the same tokens make a repeat. */
#define FS_FACT_SIZE 5

/* A sketch is this header, the filter's blocks of 8 bytes, and the facts. */
typedef struct __attribute__((packed)) {
    uint64_t wording; /* hash of the terms in order, and of the tokens of a tiny or huge text */
    uint16_t terms, body, facts;
    uint16_t characters; /* modulo 65,536 */
    uint8_t words; /* 255 for any more */
    uint8_t legible;
} fs_sketch_header;

/* The filter is a Bloom filter of the content terms and of every three terms in a row. */
static inline uint32_t fs_filter_blocks(uint32_t terms)
{
    return (terms + 3) / 4;
}

static inline uint64_t fs_term_hash(fs_term term)
{
    return fs_value(term) * 0x9e3779b97f4a7c15;
}

/* Of three terms in a row, from theirs. */
static inline uint64_t fs_triple_hash(uint64_t first, uint64_t second, uint64_t third)
{
    return (first << 21 | first >> 43) + (second << 42 | second >> 22) + ~third;
}

/* A hash stands for three bits of one block. */
static inline size_t fs_filter_offset(uint64_t hash, uint32_t blocks)
{
    return ((hash >> 32) * blocks >> 32) * 8;
}

static inline uint64_t fs_filter_bits(uint64_t hash)
{
    return 1ull << (hash & 63) | 1ull << (hash >> 6 & 63) | 1ull << (hash >> 12 & 63);
}

/* A fact is a term and its neighbours in 40 bits: kind (5), value (17), left (9), right (9). */
typedef uint64_t fs_fact;

#define FS_FACT_RIGHT 0x1ffull
#define FS_FACT_LEFT (0x1ffull << 9)
#define FS_FACT_VALUE (0x1ffffull << 18)
#define FS_FACT_KIND_SHIFT 35

static inline fs_fact fs_make_fact(fs_term left, fs_term term, fs_term right)
{
    return (fs_fact)fs_kind_of(term) << FS_FACT_KIND_SHIFT | (fs_fact)(term >> 15) << 18 |
           (fs_value(left) & 0x1ff) << 9 | (fs_value(right) & 0x1ff);
}

#endif
