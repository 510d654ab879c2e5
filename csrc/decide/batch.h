/* A batch ready to be decided. Everything in it is worked out before any lock is taken. */
#ifndef FS_BATCH_H
#define FS_BATCH_H

#include "entry.h"

/* python: begin */
typedef enum { FS_JUDGE, FS_PASS, FS_FORGET_KEY, FS_FORGET_ID, FS_FORGET_ALL, FS_RETRACT } fs_action;

typedef struct {
    uint32_t count;
    uint32_t passed; /* how many have FS_PASS */
    const fs_prints *prints;
    fs_head *heads;   /* but for number and kind */
    uint8_t *actions; /* FS_JUDGE has become FS_PASS for empty documents */
    uint32_t *scopes; /* places in the list of scopes that the judge is given */
} fs_batch;

/* Each array has a value for every document; `actions`, `scopes`, `urls` and `key_sizes` may be
 * NULL. `ids` are NUL-terminated and `keys` end to end, with size -1 for none. A URL's hash of 0 is
 * none. `prints` must outlive the batch. NULL when out of memory. */
fs_batch *fs_batch_new(const fs_prints *prints, const char *actions, const uint32_t *scopes,
                       const int64_t *times, const uint64_t *sources, const int64_t *positions,
                       int replayable, const uint32_t *urls, const char *ids, const char *keys,
                       const int32_t *key_sizes);
void fs_batch_free(fs_batch *batch);

/* The stored hash of an id or a Kafka key. */
int64_t fs_handle(const char *bytes, size_t size);
/* python: end */

#endif
