/* The distinct values among some hashes, in order of first appearance. */
#ifndef FS_SET_H
#define FS_SET_H

#include <string.h>

#include "buffer.h"

typedef struct {
    uint64_t *members;
    uint32_t count;
    uint32_t *slots; /* a member's place plus one, or 0 */
    uint64_t scatter;
    int shift;
} fs_set;

/* An empty set that keeps up to `most` members in `members`, and its table in `scratch`. 0, or -1
 * when out of memory. */
static inline int fs_set_start(fs_set *set, fs_buffer *scratch, uint64_t *members, size_t most)
{
    /* A table that stays in the cache is kept sparse, since a collision is a mispredicted branch. */
    size_t wanted = most * (most < 1024 ? 8 : most < 65536 ? 4 : 2);
    int shift = __builtin_clzll(wanted | 1);
    size_t size = sizeof(uint32_t) << (64 - shift);
    uint32_t *slots = fs_reserve(scratch, size);
    if (!slots)
        return -1;
    memset(slots, 0, size);
    /* Addresses differ from run to run, so no text can be written to crowd one part of the table.
     * They decide only where a member's slot is, never the result. */
    uint64_t scatter = (uintptr_t)slots * 0x9e3779b97f4a7c15;
    *set = (fs_set){members, 0, slots, (scatter ^ scatter >> 32) | 1, shift};
    return 0;
}

static inline void fs_set_add(fs_set *set, uint64_t hash)
{
    uint64_t at = hash * set->scatter >> set->shift;
    for (; set->slots[at]; at = (at + 1) & UINT64_MAX >> set->shift)
        if (set->members[set->slots[at] - 1] == hash)
            return;
    set->members[set->count] = hash;
    set->slots[at] = ++set->count;
}

#endif
