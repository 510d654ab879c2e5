#define _DEFAULT_SOURCE
#include "keymap.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Large shards are mapped, so that the memory of an outgrown one goes back to the system. They
 * take whole huge pages: finding a small page costs more than reading it. */
#define MAPPED_BUCKETS 8192
#define HUGE_PAGE (2u << 20)

/* How many keys ahead a home bucket is fetched, and then the next one if that is full. */
enum { HOME_AHEAD = 32, OVERFLOW_AHEAD = 12 };

typedef uint32_t lanes __attribute__((vector_size(16)));

static fs_bucket *map_huge_pages(size_t bytes)
{
    char *all = mmap(NULL, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (all == MAP_FAILED)
        return NULL;
    size_t before = -(uintptr_t)all % HUGE_PAGE;
    if (before)
        munmap(all, before);
    munmap(all + before + bytes, HUGE_PAGE - before);
#ifdef MADV_HUGEPAGE
    madvise(all + before, bytes, MADV_HUGEPAGE);
#endif
    return (fs_bucket *)(all + before);
}

/* May round the shard's size up. */
static fs_bucket *allocate(fs_shard *shard)
{
    if (shard->size >= MAPPED_BUCKETS) {
        shard->size += -shard->size % (HUGE_PAGE / (uint32_t)sizeof(fs_bucket));
        return map_huge_pages(shard->size * sizeof(fs_bucket));
    }
    fs_bucket *buckets = aligned_alloc(sizeof(fs_bucket), shard->size * sizeof(fs_bucket));
    return buckets ? memset(buckets, 0, shard->size * sizeof(fs_bucket)) : NULL;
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
    fs_shard grown = {.size = map->shard_mask ? 32 + 2 * which : 2, .used = old->used};
    for (; !fits(&grown, keys); grown.size *= 2)
        if (grown.size > UINT32_MAX / FS_BUCKET / 4)
            return -1;
    /* Counting is quicker than looking for the free place in a bucket that was just written. */
    uint8_t *filled = NULL;
    if (!(grown.buckets = allocate(&grown)))
        return -1;
    if (old->used && !(filled = calloc(grown.size, 1))) {
        release(&grown);
        return -1;
    }
    for (const fs_bucket *from = old->buckets; old->used && from < old->buckets + old->size; from++)
        for (int i = 0; i < FS_BUCKET && from->keys[i]; i++) {
            uint32_t to = fs_keymap_home(&grown, from->keys[i]);
            while (filled[to] == FS_BUCKET)
                to = to + 1 == grown.size ? 0 : to + 1;
            grown.buckets[to].keys[filled[to]] = from->keys[i];
            grown.buckets[to].values[filled[to]++] = from->values[i];
        }
    free(filled);
    release(old);
    *old = grown;
    return 0;
}

int fs_keymap_reserve(fs_keymap *map, size_t more)
{
    for (uint32_t i = 0; i <= map->shard_mask; i++) {
        uint64_t keys = map->shards[i].used + more / (map->shard_mask + 1);
        if (keys && !fits(&map->shards[i], keys) && grow(map, i, keys))
            return -1;
    }
    return 0;
}

static inline int add(fs_keymap *map, uint32_t key, uint32_t value)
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

int fs_keymap_add(fs_keymap *map, uint32_t key, uint32_t value)
{
    return add(map, key, value);
}

/* Starts fetching the buckets that the keys a little after `at` will need. */
static inline void look_ahead(const fs_keymap *map, const uint32_t *keys, size_t at, size_t count)
{
    for (size_t i = at ? at + HOME_AHEAD : 0; i <= at + HOME_AHEAD && i < count; i++)
        fs_keymap_prefetch(map, keys[i]);
    if (at + OVERFLOW_AHEAD >= count)
        return;
    uint32_t key = keys[at + OVERFLOW_AHEAD];
    const fs_shard *shard = &map->shards[key & map->shard_mask];
    if (shard->size) {
        const fs_bucket *home = &shard->buckets[fs_keymap_home(shard, key)];
        __builtin_prefetch(home + is_full(home));
    }
}

int fs_keymap_add_all(fs_keymap *map, const uint32_t *keys, const uint32_t *values, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        look_ahead(map, keys, at, count);
        if (add(map, keys[at], values[at]))
            return -1;
    }
    return 0;
}

void fs_keymap_has_all(const fs_keymap *map, const uint32_t *keys, size_t count, uint8_t *has)
{
    for (size_t at = 0; at < count; at++) {
        look_ahead(map, keys, at, count);
        uint32_t key = keys[at] + !keys[at], found = 0;
        const fs_shard *shard = &map->shards[key & map->shard_mask];
        const fs_bucket *bucket = shard->used ? &shard->buckets[fs_keymap_home(shard, key)] : NULL;
        for (; bucket; bucket = is_full(bucket) && !found ? after(shard, bucket) : NULL)
            found = places(bucket, key);
        has[at] = found != 0;
    }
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
