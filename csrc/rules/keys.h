/* The keys under which a text finds its candidates, and the outline that ranks them. */
#ifndef FS_KEYS_H
#define FS_KEYS_H

#include "text/fingerprint.h"
#include "terms.h"

#define FS_BINS 64

/* One-permutation MinHash: each triple competes in one bin. The minima start with all bits set. */
static inline void fs_offer_triple(uint32_t *minima, uint64_t triple)
{
    uint64_t hash = triple * 0xd1342543de82ef95;
    uint32_t *least = &minima[hash >> 58], value = hash >> 28 & 0x3fffffff;
    *least = value < *least ? value : *least;
}

void fs_set_keys(const fs_terms *terms, uint32_t *minima, fs_print *print);

#endif
