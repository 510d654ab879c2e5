#include "index.h"

#include <stdlib.h>
#include <string.h>

#define LOAD_STEP 64 /* heads */

static fs_index *create(int distance)
{
    fs_index *index = calloc(1, sizeof *index);
    if (!index)
        return NULL;
    index->distance = distance;
    if (distance >= 0 && !(index->simhashes = fs_hamming_index_new(distance))) {
        free(index);
        return NULL;
    }
    return index;
}

fs_index *fs_index_new(int distance)
{
    fs_index *index = create(distance);
    if (index)
        index->similar.shard_mask = index->digests.shard_mask = index->unique.shard_mask =
            (1 << FS_SHARD_BITS) - 1;
    return index;
}

fs_index *fs_index_on(const fs_index *below, uint32_t count, size_t keys)
{
    fs_index *index = create(below->distance);
    if (!index)
        return NULL;
    index->below = below;
    index->first = below->count;
    if (fs_keymap_reserve(&index->similar, keys) ||
        fs_keymap_reserve(&index->digests, (size_t)count * 2) ||
        fs_keymap_reserve(&index->unique, (size_t)count * 4) ||
        !fs_reserve(&index->slots, count * sizeof(fs_slot))) {
        fs_index_free(index);
        return NULL;
    }
    return index;
}

void fs_index_free(fs_index *index)
{
    if (!index)
        return;
    if (index->simhashes)
        fs_hamming_index_free(index->simhashes);
    fs_keymap_free(&index->similar);
    fs_keymap_free(&index->digests);
    fs_keymap_free(&index->unique);
    free(index->slots.bytes);
    free(index);
}

uint32_t fs_index_count(const fs_index *index)
{
    return index->count;
}

static int reserve(fs_keymap *map, double times)
{
    size_t used = 0;
    for (uint32_t i = 0; i <= map->shard_mask; i++)
        used += map->shards[i].used;
    return fs_keymap_reserve(map, (size_t)((double)used * times));
}

fs_status fs_index_reserve(fs_index *index, double times)
{
    int failed = reserve(&index->similar, times) || reserve(&index->digests, times) ||
                 reserve(&index->unique, times);
    return failed ? FS_NO_MEMORY : FS_OK;
}

static const fs_keymap *map_of(const fs_index *index, fs_topic topic)
{
    return topic == FS_DIGEST ? &index->digests : &index->unique;
}

/* Adds the newest of the older slots, up to exactly those that one index would have kept.
 * Otherwise verdicts would depend on batch size. */
static int top_up(uint32_t *slots, int count, uint32_t *older, int left)
{
    for (; count + left > FS_KEY_DEPTH; left--) {
        int oldest = 0;
        for (int i = 1; i < left; i++)
            oldest = older[i] < older[oldest] ? i : oldest;
        older[oldest] = older[left - 1];
    }
    while (left)
        slots[count++] = older[--left];
    return count;
}

int fs_index_find(const fs_index *index, uint64_t scope, fs_topic topic, uint64_t value,
                  uint32_t slots[FS_KEY_DEPTH])
{
    uint32_t key = fs_key(scope, topic, value), older[FS_KEY_DEPTH];
    int count = fs_keymap_find(map_of(index, topic), key, slots);
    if (!index->below)
        return count;
    return top_up(slots, count, older, fs_keymap_find(map_of(index->below, topic), key, older));
}

int fs_index_similar(const fs_index *index, const fs_head *head, int which, fs_leads leads,
                     uint32_t slots[FS_KEY_DEPTH])
{
    uint32_t key = fs_key(fs_scope_of(head->number), FS_SIMILAR, head->keys[which]);
    int count = leads.beside >> which & 1 ? fs_keymap_find(&index->similar, key, slots) : 0;
    if (count == FS_KEY_DEPTH || !(leads.below >> which & 1))
        return count;
    uint32_t older[FS_KEY_DEPTH];
    return top_up(slots, count, older, fs_keymap_find(&index->below->similar, key, older));
}

uint32_t fs_index_newest(const fs_index *index, uint64_t scope, int by, uint64_t handle)
{
    uint32_t slots[FS_KEY_DEPTH], newest = FS_NO_SLOT;
    int count = handle ? fs_index_find(index, scope, (fs_topic)by, handle, slots) : 0;
    while (count--) {
        if (newest != FS_NO_SLOT && slots[count] < newest)
            continue;
        const fs_slot *slot = fs_index_slot(index, slots[count]);
        if (slot->handles[by] == handle && fs_scope_of(slot->number) == scope)
            newest = slots[count];
    }
    return newest;
}

int fs_index_forgot(const fs_index *index, uint64_t number)
{
    uint32_t slots[FS_KEY_DEPTH];
    for (int i = fs_index_find(index, 0, FS_FORGOTTEN, number, slots); i--;) {
        const fs_slot *slot = fs_index_slot(index, slots[i]);
        if (slot->kind == FS_FORGET && slot->simhash == number)
            return 1;
    }
    return 0;
}

/* Moves each scope's simhashes far from the others' and keeps the distances within it. */
static uint64_t scoped(uint64_t scope, uint64_t simhash)
{
    return simhash ^ scope * 0x9E3779B97F4A7C15u;
}

fs_status fs_index_within(const fs_index *index, uint64_t scope, uint64_t simhash, fs_buffer *slots)
{
    slots->size = 0;
    for (; index; index = index->below) {
        size_t room = 0, found = 64;
        while (found > room) {
            room = found;
            if (!fs_reserve(slots, room * sizeof(uint32_t)))
                return FS_NO_MEMORY;
            found = fs_hamming_index_search(index->simhashes, scoped(scope, simhash),
                                            (uint32_t *)(slots->bytes + slots->size), room);
        }
        slots->size += found * sizeof(uint32_t);
    }
    return FS_OK;
}

void fs_index_prefetch(const fs_index *index, uint64_t scope, const fs_head *head, uint32_t keys)
{
    for (; keys; keys &= keys - 1)
        fs_keymap_prefetch(&index->similar, fs_key(scope, FS_SIMILAR, head->keys[__builtin_ctz(keys)]));
    fs_keymap_prefetch(&index->digests, fs_key(scope, FS_DIGEST, head->digest));
    for (int by = FS_BY_ID; by <= FS_BY_KEY; by++)
        if (head->handles[by])
            fs_keymap_prefetch(&index->unique, fs_key(scope, (fs_topic)by, head->handles[by]));
    if (head->replayable)
        fs_keymap_prefetch(&index->unique, fs_key(scope, FS_ORIGIN, fs_origin(head)));
}

/* Makes the slot the newest of its id or key. */
static int chain(fs_index *index, fs_slot *slot, uint32_t at, int by, uint64_t handle)
{
    uint64_t scope = fs_scope_of(slot->number);
    uint32_t last = fs_index_newest(index, scope, by, handle), key = fs_key(scope, (fs_topic)by, handle);
    const fs_slot *before = last == FS_NO_SLOT ? NULL : fs_index_slot(index, last);
    slot->handles[by] = handle;
    slot->previous[by] = before && before->kind == FS_DROPPED ? before->previous[by] : last;
    if (before && last >= index->first)
        fs_keymap_replace(&index->unique, key, last, at);
    else if (handle)
        return fs_keymap_add(&index->unique, key, at);
    return 0;
}

fs_status fs_index_add(fs_index *index, const fs_head *head, uint32_t keys)
{
    uint32_t at = index->first + index->count;
    uint64_t scope = fs_scope_of(head->number);
    fs_slot *slot = (fs_slot *)fs_reserve(&index->slots, sizeof *slot);
    if (!slot || at == FS_NO_SLOT)
        return FS_NO_MEMORY;
    *slot = (fs_slot){
        .number = head->number, .time = head->time, .simhash = head->simhash, .kind = head->kind};
    memcpy(slot->outline, head->outline, sizeof slot->outline);

    int failed = 0;
    for (int by = FS_BY_ID; by <= FS_BY_KEY; by++)
        failed |= chain(index, slot, at, by, head->handles[by]);
    if (head->replayable)
        failed |= fs_keymap_add(&index->unique, fs_key(scope, FS_ORIGIN, fs_origin(head)), at);
    if (head->kind == FS_FORGET)
        failed |= fs_keymap_add(&index->unique, fs_key(0, FS_FORGOTTEN, head->simhash), at);
    if (head->kind == FS_NOVEL) {
        failed |= fs_keymap_add(&index->digests, fs_key(scope, FS_DIGEST, head->digest), at);
        for (; keys; keys &= keys - 1) {
            uint32_t key = fs_key(scope, FS_SIMILAR, head->keys[__builtin_ctz(keys)]);
            failed |= fs_keymap_add(&index->similar, key, at);
        }
        if (index->simhashes)
            failed |= fs_hamming_index_add(index->simhashes, scoped(scope, head->simhash), at);
    }
    index->slots.size += sizeof *slot;
    index->count++;
    return failed ? FS_NO_MEMORY : FS_OK;
}

static fs_status add_all(fs_index *index, const fs_head *heads, size_t count)
{
    uint32_t keys[LOAD_STEP * FS_HEAD_KEYS], slots[LOAD_STEP * FS_HEAD_KEYS];
    size_t listed = 0;
    for (const fs_head *head = heads; head < heads + count; head++) {
        for (int i = 0; i < head->key_count && head->kind == FS_NOVEL; i++, listed++) {
            keys[listed] = fs_key(fs_scope_of(head->number), FS_SIMILAR, head->keys[i]);
            slots[listed] = index->count;
        }
        if (fs_index_add(index, head, 0))
            return FS_NO_MEMORY;
    }
    return fs_keymap_add_all(&index->similar, keys, slots, listed) ? FS_NO_MEMORY : FS_OK;
}

fs_status fs_index_load(fs_index *index, const char *heads, size_t size)
{
    while (size) {
        fs_head some[LOAD_STEP];
        size_t count = 0;
        for (size_t taken; size && count < LOAD_STEP; count++, heads += taken, size -= taken) {
            if (!(taken = fs_head_read(&some[count], heads, size)))
                return FS_DAMAGED;
            fs_index_prefetch(index, fs_scope_of(some[count].number), &some[count], 0);
        }
        if (add_all(index, some, count))
            return FS_NO_MEMORY;
    }
    return FS_OK;
}
