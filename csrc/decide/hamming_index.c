/* Multi-index hashing. A fingerprint is cut into at most four blocks, each keying a table. Two
 * fingerprints within the distance are within a small radius in at least one block, so a search
 * scans only the buckets that near to the query's. Keys widen as the index grows; while they would
 * not pay there is one bucket, and a search is a plain scan.
 *
 * Buckets hold each distinct fingerprint once, without its values, so a crowd of equal
 * fingerprints costs a search no more than the values it asks for. */
#include "hamming_index.h"

#include <stdlib.h>

#include "base/kernels.h"

#define MAX_TABLES 4
#define MAX_KEY_BITS 24
#define MIN_KEYED 512  /* distinct fingerprints; fewer are scanned */
#define BUCKET_LOAD 32 /* keys widen when the average bucket would pass this */
#define PROBE_COST 48  /* visiting a bucket costs about as much as scanning this many */
#define SCAN_CHUNK 256
#define LOOKAHEAD 2 /* queries between a prefetch and its use */

typedef struct {
    uint64_t *fingerprints;
    uint32_t count, room;
} bucket;

typedef struct {
    int count, block_bits, key_bits;
    int radius[MAX_TABLES];
    bucket *buckets; /* count << key_bits */
} tables;

/* The values of one distinct fingerprint. A free slot has no count. */
typedef struct {
    uint64_t fingerprint;
    uint32_t count;
    uint32_t newest; /* the value itself when there is one, else a chained */
} slot;

/* `older` is as `slot.newest` for the values that remain. */
typedef struct {
    uint32_t value, older;
} chained;

struct fs_hamming_index {
    int distance;
    tables tables;
    slot *slots;
    size_t slot_room, distinct;
    chained *links;
    uint32_t link_count, link_room;
};

typedef struct {
    const fs_hamming_index *index;
    uint64_t query;
    uint32_t *values;
    size_t room, found;
} search;

/* `items`, with room for one more than `count`. NULL when out of memory. */
static void *with_room(void *items, uint32_t count, uint32_t *room, size_t item_size)
{
    if (count < *room)
        return items;
    size_t wider = (size_t)count + count / 2 + 4;
    items = wider <= UINT32_MAX ? realloc(items, wider * item_size) : NULL;
    if (items)
        *room = (uint32_t)wider;
    return items;
}

static uint32_t key_of(const tables *t, int table, uint64_t fingerprint)
{
    return (uint32_t)(fingerprint >> (table * t->block_bits)) & ((1u << t->key_bits) - 1);
}

static bucket *bucket_at(const tables *t, int table, uint32_t key)
{
    return &t->buckets[((size_t)table << t->key_bits) + key];
}

static void free_tables(tables *t)
{
    for (size_t i = 0; t->buckets && i < (size_t)t->count << t->key_bits; i++)
        free(t->buckets[i].fingerprints);
    free(t->buckets);
}

/* Adds to every table or to none. */
static int place(tables *t, uint64_t fingerprint)
{
    bucket *homes[MAX_TABLES];
    for (int table = 0; table < t->count; table++) {
        bucket *b = homes[table] = bucket_at(t, table, key_of(t, table, fingerprint));
        uint64_t *wider = with_room(b->fingerprints, b->count, &b->room, sizeof *wider);
        if (!wider)
            return -1;
        b->fingerprints = wider;
    }
    for (int table = 0; table < t->count; table++)
        homes[table]->fingerprints[homes[table]->count++] = fingerprint;
    return 0;
}

/* The cheapest shape, without buckets, for up to `capacity` distinct fingerprints. */
static tables plan(int distance, size_t capacity)
{
    tables scan = {.count = 1, .block_bits = 64};
    if (capacity < MIN_KEYED)
        return scan;

    tables keyed = {.count = distance < MAX_TABLES ? distance + 1 : MAX_TABLES};
    keyed.block_bits = 64 / keyed.count;
    while (keyed.key_bits < keyed.block_bits && keyed.key_bits < MAX_KEY_BITS &&
           capacity >> keyed.key_bits > BUCKET_LOAD)
        keyed.key_bits++;

    size_t probes = 0;
    for (int table = 0; table < keyed.count; table++) {
        /* The radii, each plus one, add up to distance + 1: no match can exceed them all. */
        keyed.radius[table] = (distance - table) / keyed.count;
        size_t keys = 1;
        for (int flips = 0; flips <= keyed.radius[table] && flips <= keyed.key_bits; flips++) {
            probes += keys;
            keys = keys * (size_t)(keyed.key_bits - flips) / (size_t)(flips + 1);
        }
    }
    return probes * (PROBE_COST + (capacity >> keyed.key_bits)) < capacity / 2 ? keyed : scan;
}

static slot *slot_of(slot *slots, size_t room, uint64_t fingerprint)
{
    uint64_t mixed = (fingerprint ^ fingerprint >> 32) * 0x9E3779B97F4A7C15u;
    size_t at = (size_t)(mixed >> (64 - __builtin_ctzll(room)));
    while (slots[at].count && slots[at].fingerprint != fingerprint)
        at = (at + 1) & (room - 1);
    return &slots[at];
}

static size_t capacity_of(size_t slot_room)
{
    return slot_room / 4 * 3;
}

/* Doubles the capacity. A failure leaves the index as it was. */
static int grow(fs_hamming_index *index)
{
    size_t room = index->slot_room ? index->slot_room * 2 : 4;
    tables next = plan(index->distance, capacity_of(room));
    int reshape = !index->tables.buckets || next.key_bits != index->tables.key_bits;
    slot *slots = calloc(room, sizeof *slots);
    if (reshape)
        next.buckets = calloc((size_t)next.count << next.key_bits, sizeof(bucket));
    int failed = !slots || (reshape && !next.buckets);

    for (size_t i = 0; i < index->slot_room && !failed; i++) {
        slot old = index->slots[i];
        if (old.count) {
            *slot_of(slots, room, old.fingerprint) = old;
            failed = reshape && place(&next, old.fingerprint);
        }
    }
    if (failed) {
        free(slots);
        free_tables(&next);
        return -1;
    }
    if (reshape) {
        free_tables(&index->tables);
        index->tables = next;
    }
    free(index->slots);
    index->slots = slots;
    index->slot_room = room;
    return 0;
}

fs_hamming_index *fs_hamming_index_new(int distance)
{
    fs_hamming_index *index = calloc(1, sizeof *index);
    if (index)
        index->distance = distance;
    return index;
}

void fs_hamming_index_free(fs_hamming_index *index)
{
    if (!index)
        return;
    free_tables(&index->tables);
    free(index->slots);
    free(index->links);
    free(index);
}

int fs_hamming_index_add(fs_hamming_index *index, uint64_t fingerprint, uint32_t value)
{
    if (index->distinct == capacity_of(index->slot_room) && grow(index))
        return -1;
    slot *s = slot_of(index->slots, index->slot_room, fingerprint);
    if (!s->count) {
        if (place(&index->tables, fingerprint))
            return -1;
        *s = (slot){fingerprint, 1, value};
        index->distinct++;
        return 0;
    }
    chained *links = with_room(index->links, index->link_count, &index->link_room, sizeof *links);
    if (!links)
        return -1;
    index->links = links;
    links[index->link_count] = (chained){value, s->newest};
    s->newest = index->link_count++;
    s->count++;
    return 0;
}

size_t fs_hamming_index_add_many(fs_hamming_index *index, const uint64_t *fingerprints,
                                 size_t count, uint32_t first_value)
{
    size_t done = 0;
    while (done < count &&
           !fs_hamming_index_add(index, fingerprints[done], first_value + (uint32_t)done))
        done++;
    return done;
}

/* Takes the values of a match, unless an earlier table has led to it. */
static void collect(search *s, int table, uint64_t match)
{
    const fs_hamming_index *index = s->index;
    for (int earlier = 0; earlier < table; earlier++) {
        uint32_t flipped = key_of(&index->tables, earlier, match ^ s->query);
        if (fs_hamming(flipped, 0) <= index->tables.radius[earlier])
            return;
    }
    const slot *home = slot_of(index->slots, index->slot_room, match);
    uint32_t next = home->newest;
    for (size_t left = home->count, at = s->found; left && at < s->room; left--, at++) {
        chained here = left > 1 ? index->links[next] : (chained){next, 0};
        s->values[at] = here.value;
        next = here.older;
    }
    s->found += home->count;
}

/* Scans the bucket of `key`, and those up to `flips` away in the bits below `bits`. */
static void probe(search *s, int table, uint32_t key, int flips, int bits)
{
    const bucket *b = bucket_at(&s->index->tables, table, key);
    for (size_t at = 0; at < b->count; at += SCAN_CHUNK) {
        uint32_t hits[SCAN_CHUNK];
        size_t size = b->count - at < SCAN_CHUNK ? b->count - at : SCAN_CHUNK;
        size_t count =
            fs_hamming_scan(b->fingerprints + at, size, s->query, s->index->distance, hits);
        for (size_t i = 0; i < count; i++)
            collect(s, table, b->fingerprints[at + hits[i]]);
    }
    for (int bit = 0; flips && bit < bits; bit++)
        probe(s, table, key ^ 1u << bit, flips - 1, bit);
}

size_t fs_hamming_index_search(const fs_hamming_index *index, uint64_t fingerprint,
                               uint32_t *values, size_t room)
{
    const tables *t = &index->tables;
    search s = {index, fingerprint, values, room, 0};
    for (int table = 0; table < t->count; table++)
        probe(&s, table, key_of(t, table, fingerprint), t->radius[table], t->key_bits);
    return s.found;
}

size_t fs_hamming_index_search_many(const fs_hamming_index *index, const uint64_t *fingerprints,
                                    size_t count, uint64_t *ends, uint32_t *values, size_t used,
                                    size_t room)
{
    const tables *t = &index->tables;
    for (size_t i = 0; i < count; i++) {
        /* A search waits on memory, so fetch later queries' buckets, then what they point to. */
        for (int table = 0; table < t->count && i + 2 * LOOKAHEAD < count; table++) {
            uint64_t sooner = fingerprints[i + LOOKAHEAD], later = fingerprints[i + 2 * LOOKAHEAD];
            __builtin_prefetch(bucket_at(t, table, key_of(t, table, later)));
            const bucket *b = bucket_at(t, table, key_of(t, table, sooner));
            for (size_t at = 0; at < b->count && at < 2 * BUCKET_LOAD; at += 8)
                __builtin_prefetch(b->fingerprints + at);
        }
        used += fs_hamming_index_search(index, fingerprints[i], values + used, room - used);
        if (used > room)
            return i;
        ends[i] = used;
    }
    return count;
}
