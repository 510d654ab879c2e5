/* The index: a cache in memory of the heads of a keyspace's entries.
 *
 * A worker's index learns only from committed heads. A batch being decided goes into a second
 * index on top of it, which is thrown away afterwards, so there is never anything to undo. */
#ifndef FS_INDEX_H
#define FS_INDEX_H

#include "base/buffer.h"
#include "entry.h"
#include "hamming_index.h"
#include "keymap.h"

/* python: begin */
typedef struct fs_index fs_index;

typedef enum { FS_OK, FS_NO_MEMORY, FS_DAMAGED, FS_WANTS_RECORDS, FS_WANTS_CHOICE, FS_WAITS } fs_status;

/* `distance` is that of the simhash preset, or -1 for the others. NULL when out of memory. */
fs_index *fs_index_new(int distance);
void fs_index_free(fs_index *index);
uint32_t fs_index_count(const fs_index *index);

/* Takes in heads laid end to end, each scope's in order. After a failure, free the index. */
fs_status fs_index_load(fs_index *index, const char *heads, size_t size);

/* Makes room for `times` as many entries again as it holds, to spare a long load regrowing. */
fs_status fs_index_reserve(fs_index *index, double times);
/* python: end */

#define FS_NO_SLOT UINT32_MAX

/* What stays in memory of an entry. Slots are numbered in the order they were added. */
typedef struct {
    uint64_t number;
    int64_t time;
    uint64_t simhash;
    uint64_t outline[FS_OUTLINE_WORDS];
    uint64_t handles[2];
    uint32_t previous[2]; /* the last slot with the same id, and key, that is not a drop */
    uint8_t kind;
} fs_slot;

struct fs_index {
    const fs_index *below;
    uint32_t first, count; /* its slots are numbered on from those of the index below */
    fs_buffer slots;
    /* Apart, since a key that many entries share pushes out any other that collides with it. */
    fs_keymap similar, digests;
    fs_keymap unique; /* ids, Kafka keys, origins and forgotten entries: one slot for each */
    int distance;
    fs_hamming_index *simhashes;
};

/* What a key stands for. */
typedef enum { FS_ID = FS_BY_ID, FS_KEY = FS_BY_KEY, FS_DIGEST, FS_ORIGIN, FS_FORGOTTEN, FS_SIMILAR } fs_topic;

static inline uint32_t fs_key(uint64_t scope, fs_topic topic, uint64_t value)
{
    uint64_t mixed = (value ^ (scope * 8 + topic + 1) * 0x9E3779B97F4A7C15u) * 0xD6E8FEB86659FD93u;
    return (uint32_t)((mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93u >> 32);
}

static inline uint64_t fs_origin(const fs_head *head)
{
    return head->source + (uint64_t)head->position;
}

static inline const fs_slot *fs_index_slot(const fs_index *index, uint32_t slot)
{
    if (slot < index->first)
        index = index->below;
    return (const fs_slot *)index->slots.bytes + (slot - index->first);
}

/* Which of a head's keys may lead anywhere, a bit a key. */
typedef struct {
    uint32_t below;  /* to the index below */
    uint32_t beside; /* to another document of its batch */
} fs_leads;

/* An empty index on top of another, sized for `count` entries and their `keys`. Lookups see both. */
fs_index *fs_index_on(const fs_index *below, uint32_t count, size_t keys);

/* Of the head's keys it takes only those with a bit in `keys`. */
fs_status fs_index_add(fs_index *index, const fs_head *head, uint32_t keys);

/* Starts fetching the memory that looking up or adding this head, with these keys, will touch. */
void fs_index_prefetch(const fs_index *index, uint64_t scope, const fs_head *head, uint32_t keys);

/* The newest slots under a key. A few may be there by a collision, even from another scope. */
int fs_index_find(const fs_index *index, uint64_t scope, fs_topic topic, uint64_t value,
                  uint32_t slots[FS_KEY_DEPTH]);

/* The same for one of a head's keys, in an index on top of another. */
int fs_index_similar(const fs_index *index, const fs_head *head, int which, fs_leads leads,
                     uint32_t slots[FS_KEY_DEPTH]);

/* The newest slot of an id or key, or FS_NO_SLOT. */
uint32_t fs_index_newest(const fs_index *index, uint64_t scope, int by, uint64_t handle);

int fs_index_forgot(const fs_index *index, uint64_t number);

/* Sets `slots` to the novel entries within the index's distance, and perhaps other scopes'. */
fs_status fs_index_within(const fs_index *index, uint64_t scope, uint64_t simhash,
                          fs_buffer *slots);

#endif
