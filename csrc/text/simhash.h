/* The 64-bit simhash, and the resemblance that it estimates. All of it is thread-safe. */
#ifndef FS_SIMHASH_H
#define FS_SIMHASH_H

#include "tokens.h"

/* python: begin */
/* These return 0, or -1 when out of memory. */
int fs_simhash(const char *text, size_t size, int fold_digits, uint64_t *simhash);
int fs_simhashes(const fs_text *texts, size_t count, int fold_digits, uint64_t *simhashes);

/* The Jaccard similarity of the two sets of shingles; 0 if either text is blank. */
int fs_resemblance(const char *a, size_t a_size, const char *b, size_t b_size, double *resemblance);

/* fs_simhash for callers that pay for every pointer. Out of memory, it gives 0 and sets errno;
 * otherwise it clears errno. */
int64_t fs_signed_simhash(const char *text, size_t size, int fold_digits);
/* python: end */

uint64_t fs_simhash_of(const fs_tokens *tokens);

#endif
