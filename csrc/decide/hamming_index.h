/* Finds every 64-bit fingerprint within a Hamming distance of another. */
#ifndef FS_HAMMING_INDEX_H
#define FS_HAMMING_INDEX_H

#include <stddef.h>
#include <stdint.h>

/* python: begin */
typedef struct fs_hamming_index fs_hamming_index;

/* `distance`, 0 to 64, is that of every search. NULL when out of memory. */
fs_hamming_index *fs_hamming_index_new(int distance);
void fs_hamming_index_free(fs_hamming_index *index);

/* 0, or -1 when out of memory. */
int fs_hamming_index_add(fs_hamming_index *index, uint64_t fingerprint, uint32_t value);

/* Writes the values of up to `room` matches, each once, and returns how many there are in all. */
size_t fs_hamming_index_search(const fs_hamming_index *index, uint64_t fingerprint,
                               uint32_t *values, size_t room);

/* Adds with consecutive values, and returns how many: fewer than `count` when out of memory. */
size_t fs_hamming_index_add_many(fs_hamming_index *index, const uint64_t *fingerprints,
                                 size_t count, uint32_t first_value);

/* Appends each query's matches to the `used` values, and writes where they end to `ends`. Returns
 * how many queries were answered: it stops at the first whose matches do not fit in `room`. */
size_t fs_hamming_index_search_many(const fs_hamming_index *index, const uint64_t *fingerprints,
                                    size_t count, uint64_t *ends, uint32_t *values, size_t used,
                                    size_t room);
/* python: end */

#endif
