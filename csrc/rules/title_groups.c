/* Prefix filtering. Only titles of one context can match, so each context is a crowd of its own.
 * Order every title's words from the crowd's rarest up. A title may lack at most `slack` of its
 * words in a match, so the first `depth` words that the two share lie among its first
 * slack + depth. Each choice of `depth` words from that prefix is a key, and only titles with a
 * key in common are compared. Larger crowds get deeper, and so rarer, keys. */
#include "title_groups.h"

#include "title.h"

#define MAX_DEPTH 4
#define KEYS_PER_WORD 3

typedef struct {
    uint64_t context;
    size_t sketch_at;
    uint32_t sketch_size, place;
    uint32_t met_by; /* 1 + the place of the last title that was compared with this one */
} title;

typedef struct {
    uint32_t key, title, next;
} posting;

typedef struct {
    title *titles;
    uint32_t count;
    const uint8_t *sketches;
    double threshold;
    uint32_t slack[FS_TITLE_MAX_TOKENS + 1]; /* by number of words */
    uint32_t depth;
    size_t mask;
    uint32_t *frequencies, *heads; /* by hash & mask; a head is a posting's number, from 1 */
    posting *postings;
    uint32_t posted;
} crowd;

static int by_context(const void *left, const void *right)
{
    const title *a = left, *b = right;
    if (a->context != b->context)
        return a->context < b->context ? -1 : 1;
    return a->place < b->place ? -1 : a->place > b->place;
}

static size_t count_keys(const crowd *c)
{
    size_t total = 0;
    for (uint32_t i = 0; i < c->count; i++) {
        size_t keys = 1, slack = c->slack[fs_title_size(c->titles[i].sketch_size)];
        for (uint32_t d = 1; d <= c->depth; d++)
            keys = keys * (slack + d) / d;
        total += keys;
    }
    return total;
}

/* Fills `prefix` and returns its length. Every title is deemed to end in the same few extra
 * words, so that two short ones have `depth` words in common too. */
static uint32_t rarest_words(const crowd *c, const title *t, uint64_t *prefix)
{
    uint32_t words = fs_title_size(t->sketch_size), length = c->slack[words] + c->depth;
    for (uint32_t i = 0; i < length; i++)
        prefix[i] = UINT64_MAX;
    for (uint32_t i = 0; i < words; i++) {
        uint32_t word = fs_title_word(c->sketches + t->sketch_at, i);
        uint64_t rank = (uint64_t)c->frequencies[word & c->mask] << 32 | word;
        for (uint32_t at = 0; at < length; at++) {
            uint64_t held = prefix[at];
            prefix[at] = rank < held ? rank : held;
            rank = rank < held ? held : rank;
        }
    }
    return length;
}

static posting *write_keys(posting *out, const uint64_t *prefix, uint32_t length, uint32_t depth,
                           uint64_t key)
{
    if (!depth) {
        out->key = (uint32_t)key;
        return out + 1;
    }
    for (uint32_t i = 0; i + depth <= length; i++) {
        uint64_t longer = fs_hash_block(key, prefix[i], 0);
        out = write_keys(out, prefix + i + 1, length - i - 1, depth - 1, longer);
    }
    return out;
}

/* The place of the parent of the crowd's title `at`; without one, it is posted under its keys. */
static uint32_t settle(crowd *c, uint32_t at)
{
    const title *t = &c->titles[at];
    uint64_t prefix[FS_TITLE_MAX_TOKENS + MAX_DEPTH];
    posting *first = &c->postings[c->posted + 1];
    posting *end = write_keys(first, prefix, rarest_words(c, t, prefix), c->depth, 0);
    uint32_t parent = t->place;
    float best = 0;
    for (posting *p = first; p < end; p++)
        __builtin_prefetch(&c->heads[p->key & c->mask]);
    for (posting *p = first; p < end; p++) {
        for (uint32_t n = c->heads[p->key & c->mask]; n; n = c->postings[n].next) {
            title *other = &c->titles[c->postings[n].title];
            if (c->postings[n].key != p->key || other->met_by == t->place + 1)
                continue;
            other->met_by = t->place + 1;
            fs_finding found =
                fs_verify_title(c->sketches + t->sketch_at, t->sketch_size,
                                c->sketches + other->sketch_at, other->sketch_size, c->threshold);
            if (found.repeat &&
                (found.similarity > best || (found.similarity == best && other->place < parent))) {
                best = found.similarity;
                parent = other->place;
            }
        }
    }
    for (posting *p = first; p < end && parent == t->place; p++) {
        p->title = at;
        p->next = c->heads[p->key & c->mask];
        c->heads[p->key & c->mask] = ++c->posted;
    }
    return parent;
}

static int group_crowd(crowd *c, fs_buffer *scratch, uint32_t *parents)
{
    size_t words = 0, keys, slots = 16;
    for (uint32_t i = 0; i < c->count; i++)
        words += fs_title_size(c->titles[i].sketch_size);
    c->depth = 1;
    while (c->depth < MAX_DEPTH && c->count >> (4 + 4 * c->depth))
        c->depth++;
    while ((keys = count_keys(c)) > KEYS_PER_WORD * words && c->depth > 1)
        c->depth--;
    while (slots < 2 * keys)
        slots *= 2;
    size_t tables = 2 * slots * sizeof(uint32_t);
    if (keys >= UINT32_MAX || !fs_reserve(scratch, tables + (keys + 1) * sizeof(posting)))
        return -1;
    c->frequencies = memset(scratch->bytes, 0, tables);
    c->heads = c->frequencies + slots;
    c->postings = (posting *)(c->heads + slots);
    c->mask = slots - 1;
    c->posted = 0;
    for (const title *t = c->titles; t < c->titles + c->count; t++)
        for (uint32_t i = 0; i < fs_title_size(t->sketch_size); i++)
            c->frequencies[fs_title_word(c->sketches + t->sketch_at, i) & c->mask]++;
    for (uint32_t i = 0; i < c->count; i++)
        parents[c->titles[i].place] = settle(c, i);
    return 0;
}

int fs_group_titles(const char *titles, const uint32_t *sizes, const int64_t *hosts, uint32_t count,
                    double threshold, uint32_t *parents)
{
    fs_tokens tokens = {0};
    fs_buffer sketches = {0}, scratch = {0};
    title *all = malloc(((size_t)count + 1) * sizeof *all);
    uint32_t kept = 0;
    int failed = !all;
    for (uint32_t i = 0; i < count && !failed; titles += sizes[i++]) {
        size_t start = sketches.size;
        failed = fs_tokenise(&tokens, &(fs_text){titles, sizes[i]}, 1, 0) ||
                 fs_title_words(&tokens, (uint64_t)hosts[i], &sketches);
        parents[i] = i;
        if (sketches.size > start) {
            all[kept] = (title){
                .sketch_at = start, .sketch_size = (uint32_t)(sketches.size - start), .place = i};
            memcpy(&all[kept++].context, sketches.bytes + start, FS_TITLE_CONTEXT);
        }
    }

    crowd c = {.sketches = sketches.bytes, .threshold = threshold};
    for (uint32_t words = 1, shared = 1; words <= FS_TITLE_MAX_TOKENS; words++) {
        while (shared < words && !fs_title_reaches(shared, words, threshold))
            shared++;
        c.slack[words] = words - shared;
    }
    if (!failed)
        qsort(all, kept, sizeof *all, by_context);
    for (uint32_t start = 0; start < kept && !failed; start += c.count) {
        c.titles = all + start;
        for (c.count = 1; start + c.count < kept; c.count++)
            if (c.titles[c.count].context != c.titles->context)
                break;
        failed = c.count > 1 && group_crowd(&c, &scratch, parents);
    }
    fs_tokens_free(&tokens);
    free(sketches.bytes);
    free(scratch.bytes);
    free(all);
    return failed ? -1 : 0;
}
