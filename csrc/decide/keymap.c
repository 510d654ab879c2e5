#define _DEFAULT_SOURCE
#include "keymap.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Large shards are mapped, so that the memory of an outgrown one goes back to the system. */
#define MAPPED_BUCKETS 16384

typedef uint32_t lanes __attribute__((vector_size(16)));

static fs_bucket *allocate(uint32_t size)
{
    size_t bytes = size * sizeof(fs_bucket);
    if (size < MAPPED_BUCKETS) {
        fs_bucket *buckets = aligned_alloc(sizeof(fs_bucket), bytes);
        return buckets ? memset(buckets, 0, bytes) : NULL;
    }
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
#ifdef MADV_HUGEPAGE
    madvise(pages, bytes, MADV_HUGEPAGE);
#endif
    return pages;
}

static void release(fs_shard *shard)
{
    if (shard->size < MAPPED_BUCKETS)
        free(shard->buckets);
    else
        munmap(shard->buckets, shard->size * sizeof(fs_bucket));
}

void fs_keymap_free(fs_keymap *map)
{
    for (uint32_t i = 0; i <= map->shard_mask; i++)
        release(&map->shards[i]);
}

/* One bit for each place of the bucket that holds the key. */
static inline uint32_t places(const fs_bucket *bucket, uint32_t key)
{
    lanes low, high;
    memcpy(&low, bucket->keys, sizeof low);
    memcpy(&high, bucket->keys + 4, sizeof high);
    lanes bits = ((lanes)(low == key) & (lanes){1, 2, 4, 8}) |
                 ((lanes)(high == key) & (lanes){16, 32, 64, 128});
    uint64_t halves[2];
    memcpy(halves, &bits, sizeof halves);
    uint64_t both = halves[0] | halves[1];
    return (uint32_t)(both | both >> 32);
}

static inline fs_bucket *after(const fs_shard *shard, const fs_bucket *bucket)
{
    size_t next = (size_t)(bucket - shard->buckets) + 1;
    return &shard->buckets[next == shard->size ? 0 : next];
}

static inline int is_full(const fs_bucket *bucket)
{
    return bucket->keys[FS_BUCKET - 1] != 0;
}

static inline void put(fs_bucket *bucket, uint32_t key, uint32_t value)
{
    int place = __builtin_ctz(places(bucket, 0));
    bucket->keys[place] = key;
    bucket->values[place] = value;
}

static inline int fits(const fs_shard *shard, uint64_t keys)
{
    return keys * 5 < (uint64_t)shard->size * FS_BUCKET * 4;
}

static int grow(fs_keymap *map, uint32_t which, uint64_t keys)
{
    fs_shard *old = &map->shards[which];
    /* Shards start at different sizes, so that they are never all at their emptiest together. */
    fs_shard grown = {.size = map->shard_mask ? 32 + which : 2, .used = old->used};
    while (!fits(&grown, keys)) {
        if (grown.size > UINT32_MAX / FS_BUCKET / 2)
            return -1;
        grown.size += grown.size < MAPPED_BUCKETS ? grown.size : grown.size / 2;
    }
    if (!(grown.buckets = allocate(grown.size)))
        return -1;
    for (uint32_t at = 0; at < old->size; at++) {
        const fs_bucket *from = &old->buckets[at];
        for (int i = 0; i < FS_BUCKET && from->keys[i]; i++) {
            fs_bucket *to = &grown.buckets[fs_keymap_home(&grown, from->keys[i])];
            while (is_full(to))
                to = after(&grown, to);
            put(to, from->keys[i], from->values[i]);
        }
    }
    release(old);
    *old = grown;
    return 0;
}

int fs_keymap_reserve(fs_keymap *map, size_t more)
{
    for (uint32_t i = 0; i <= map->shard_mask; i++) {
        uint64_t keys = map->shards[i].used + more / (map->shard_mask + 1);
        if (!fits(&map->shards[i], keys) && grow(map, i, keys))
            return -1;
    }
    return 0;
}

int fs_keymap_add(fs_keymap *map, uint32_t key, uint32_t value)
{
    key += !key;
    fs_shard *shard = &map->shards[key & map->shard_mask];
    if (!fits(shard, shard->used + 1) && grow(map, key & map->shard_mask, shard->used + 1))
        return -1;
    fs_bucket *bucket = &shard->buckets[fs_keymap_home(shard, key)];
    uint32_t *least = &value;
    for (int found = 0;; bucket = after(shard, bucket)) {
        for (uint32_t bits = places(bucket, key); bits; bits &= bits - 1) {
            uint32_t *held = &bucket->values[__builtin_ctz(bits)];
            least = *held < *least ? held : least;
            if (++found == FS_KEY_DEPTH) {
                *least = value;
                return 0;
            }
        }
        if (!is_full(bucket))
            break;
    }
    put(bucket, key, value);
    shard->used++;
    return 0;
}

void fs_keymap_replace(fs_keymap *map, uint32_t key, uint32_t old, uint32_t value)
{
    key += !key;
    fs_shard *shard = &map->shards[key & map->shard_mask];
    for (fs_bucket *bucket = &shard->buckets[fs_keymap_home(shard, key)];; bucket = after(shard, bucket)) {
        for (uint32_t bits = places(bucket, key); bits; bits &= bits - 1)
            if (bucket->values[__builtin_ctz(bits)] == old) {
                bucket->values[__builtin_ctz(bits)] = value;
                return;
            }
        if (!is_full(bucket))
            return;
    }
}

int fs_keymap_find(const fs_keymap *map, uint32_t key, uint32_t values[FS_KEY_DEPTH])
{
    key += !key;
    const fs_shard *shard = &map->shards[key & map->shard_mask];
    if (!shard->used)
        return 0;
    const fs_bucket *bucket = &shard->buckets[fs_keymap_home(shard, key)];
    for (int found = 0;; bucket = after(shard, bucket)) {
        for (uint32_t bits = places(bucket, key); bits; bits &= bits - 1)
            values[found++] = bucket->values[__builtin_ctz(bits)];
        if (found == FS_KEY_DEPTH || !is_full(bucket))
            return found;
    }
}
