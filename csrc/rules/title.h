/* The title rule: two titles match when they have one host and the same figures, months and
 * negations in the same order, and the Jaccard similarity of their word sets reaches a threshold.
 *
 * A title's sketch is its context (8 bytes, the hash of the host and those words), then the 4-byte
 * hashes of its distinct words in rising order. A title that cannot match has an empty sketch. */
#ifndef FS_TITLE_H
#define FS_TITLE_H

#include "text/tokens.h"
#include "verify.h"

#define FS_TITLE_MAX_TOKENS 256
#define FS_TITLE_CONTEXT 8

/* python: begin */
/* A damaged sketch is never a repeat, and is never read past its size. */
fs_finding fs_verify_title(const uint8_t *newcomer, size_t newcomer_size, const uint8_t *parent,
                           size_t parent_size, double threshold);
/* python: end */

/* Appends the sketch of the title that is the last field of `tokens`. 0, or -1 when out of memory. */
int fs_title_words(const fs_tokens *tokens, uint64_t host, fs_buffer *sketches);

/* The same, and sets the keys and outline. `values` are the canonical URL, host and title. */
int fs_title_sketch(const fs_tokens *tokens, const fs_text *values, fs_print *print,
                    fs_buffer *sketches);

static inline uint32_t fs_title_size(size_t sketch_size)
{
    return sketch_size ? (uint32_t)((sketch_size - FS_TITLE_CONTEXT) / 4) : 0;
}

static inline uint32_t fs_title_word(const uint8_t *sketch, uint32_t at)
{
    uint32_t word;
    memcpy(&word, sketch + FS_TITLE_CONTEXT + 4 * (size_t)at, 4);
    return word;
}

/* The one comparison with the threshold, so that no filter rounds differently from the rule. */
static inline int fs_title_reaches(uint32_t shared, uint32_t all, double threshold)
{
    return (double)shared / all >= threshold;
}

/* The most words that a title and its match can differ in, and so the most bits of their outlines. */
static inline int fs_title_reach(size_t sketch_size, double threshold)
{
    uint32_t words = fs_title_size(sketch_size), more = 0;
    while (more < 64 * FS_OUTLINE_WORDS && fs_title_reaches(words, words + more + 1, threshold))
        more++;
    return (int)more;
}

#endif
