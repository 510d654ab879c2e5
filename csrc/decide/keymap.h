/* A map from a well-mixed 32-bit key to the FS_KEY_DEPTH greatest values given for it. */
#ifndef FS_KEYMAP_H
#define FS_KEYMAP_H

#include <stddef.h>
#include <stdint.h>

/* Bounds the work that a key shared by very many documents can cause. */
#define FS_KEY_DEPTH 8

#define FS_BUCKET 8
#define FS_SHARD_BITS 4

/* One cache line. It fills from the front; a full one overflows into the next. */
typedef struct {
    uint32_t keys[FS_BUCKET]; /* 0 marks a free place */
    uint32_t values[FS_BUCKET];
} fs_bucket;

typedef struct {
    fs_bucket *buckets;
    uint32_t size, used;
} fs_shard;

/* All zeros is an empty map. Shards grow one at a time, so growing never doubles the memory. */
typedef struct {
    fs_shard shards[1 << FS_SHARD_BITS];
    uint32_t shard_mask; /* 0 keeps a small map in one allocation */
} fs_keymap;

void fs_keymap_free(fs_keymap *map);

/* Each returns 0, or -1 when out of memory. Values must be given in rising order. */
int fs_keymap_reserve(fs_keymap *map, size_t more);
int fs_keymap_add(fs_keymap *map, uint32_t key, uint32_t value);

/* The same for many, whose cache misses overlap. */
int fs_keymap_add_all(fs_keymap *map, const uint32_t *keys, const uint32_t *values, size_t count);

/* Sets, for each key, whether the map has it. */
void fs_keymap_has_all(const fs_keymap *map, const uint32_t *keys, size_t count, uint8_t *has);

/* Changes one value that the key has. */
void fs_keymap_replace(fs_keymap *map, uint32_t key, uint32_t old, uint32_t value);

/* Writes the key's values, in no particular order, and returns how many. */
int fs_keymap_find(const fs_keymap *map, uint32_t key, uint32_t values[FS_KEY_DEPTH]);

static inline uint32_t fs_keymap_home(const fs_shard *shard, uint32_t key)
{
    return (uint32_t)(((uint64_t)key * shard->size) >> 32);
}

static inline void fs_keymap_prefetch(const fs_keymap *map, uint32_t key)
{
    const fs_shard *shard = &map->shards[key & map->shard_mask];
    if (shard->size)
        __builtin_prefetch(&shard->buckets[fs_keymap_home(shard, key)]);
}

#endif
