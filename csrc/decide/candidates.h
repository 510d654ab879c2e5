/* The few entries worth comparing a document with, chosen from memory alone. */
#ifndef FS_CANDIDATES_H
#define FS_CANDIDATES_H

#include "index.h"

#define FS_MAX_CANDIDATES 8

typedef struct {
    int count;
    int capped; /* there were more, or may have been */
    struct {
        uint64_t number;
        int gap;
    } best[FS_MAX_CANDIDATES]; /* nearest first, then earliest */
} fs_candidates;

/* Whether two times are close enough to match. A window of 0 has no end. */
static inline int fs_in_window(int64_t window, int64_t a, int64_t b)
{
    return !window || (a > b ? (uint64_t)a - (uint64_t)b : (uint64_t)b - (uint64_t)a) < (uint64_t)window;
}

/* Whether an entry can be the parent of the document with this head. */
int fs_can_be_parent(const fs_index *index, const fs_slot *slot, const fs_head *head, int64_t window);

/* Entries that share a key with the head, and whose outline is at most `reach` bits from its. */
void fs_candidates_by_keys(const fs_index *index, const fs_head *head, int64_t window, int reach,
                           int tight_keys, fs_leads leads, fs_candidates *candidates);

/* Entries whose simhash is within the index's distance. */
fs_status fs_candidates_by_simhash(const fs_index *index, const fs_head *head, int64_t window,
                                   fs_buffer *scratch, fs_candidates *candidates);

#endif
