/* Where a newcomer departs from a parent, found by following its trace through the sketch. */
#ifndef FS_EDITS_H
#define FS_EDITS_H

#include "sketch.h"

/* Past either limit the texts are too far apart to compare in bounded time. */
#define FS_MAX_EDITS 256
#define FS_MAX_STRAYS 128

/* A sketch and, for a newcomer, its trace. The pointers are not aligned. */
typedef struct {
    fs_sketch_header header;
    const uint8_t *filter, *facts, *trace;
} fs_view;

/* The newcomer's terms from `from` up to `to` are not where the parent has them. A deletion has
 * none. */
typedef struct {
    uint16_t from, to;
    uint16_t content, fresh; /* its content terms, and those that the parent has nowhere */
    uint8_t inserted;        /* nothing of the parent's gave way to it */
    uint8_t title;
    uint8_t notice; /* it is a byline or a footer */
    /* Set by fs_match_facts: it lies between the parent's facts `first_fact - 1` and `end_fact`. */
    uint16_t first_fact, end_fact;
} fs_edit;

enum { FS_MARK_FRESH = 1, FS_MARK_JOINED = 2, FS_MARK_KEPT = 4 };

typedef struct {
    fs_view newcomer, parent;

    /* Set by fs_find_edits. A term is joined if the parent has it between the same neighbours, and
     * kept if it or a neighbour is joined. */
    uint8_t marks[FS_MAX_TERMS];
    uint32_t joined;
    uint32_t content, fresh, figures; /* terms of the body */
    int32_t lost;                     /* terms of the parent's body that were not kept */
    uint32_t edit_count;
    uint32_t rewordings; /* the edits that have content and are no notice */
    fs_edit edits[FS_MAX_EDITS];

    /* Set by fs_match_facts: the newcomer's facts and fresh terms that have no counterpart, and a
     * bit for each of the parent's facts that has one. */
    uint32_t stray_count;
    struct {
        uint16_t at, edit; /* edit_count when in none */
    } strays[FS_MAX_STRAYS];
    uint8_t matched[FS_MAX_TERMS / 8];
} fs_comparison;

#define FS_EACH_EDIT(c, edit) \
    for (const fs_edit *edit = (c)->edits; edit < (c)->edits + (c)->edit_count; edit++)

/* The first step: marks the terms that seem joined, and returns how many. `joined` is no more. */
uint32_t fs_follow_trace(fs_comparison *c);

/* Both return 0, or -1 past a limit. */
int fs_find_edits(fs_comparison *c);
int fs_match_facts(fs_comparison *c);

/* Whether the parent has this content term anywhere. Wrongly true about once in 60. */
int fs_parent_has(const fs_comparison *c, fs_term term);

static inline uint32_t fs_size_of(const fs_edit *edit)
{
    return edit->to - edit->from;
}

static inline fs_term fs_term_at(const fs_comparison *c, uint32_t at)
{
    fs_term term;
    memcpy(&term, c->newcomer.trace + at * sizeof term, sizeof term);
    return term;
}

static inline fs_fact fs_fact_at(const fs_comparison *c, uint32_t at)
{
    return fs_make_fact(fs_term_at(c, at - 1), fs_term_at(c, at), fs_term_at(c, at + 1));
}

static inline fs_fact fs_parent_fact(const fs_comparison *c, uint32_t number)
{
    const uint8_t *bytes = c->parent.facts + number * FS_FACT_SIZE;
    uint32_t low;
    memcpy(&low, bytes, sizeof low);
    return (fs_fact)bytes[4] << 32 | low;
}

/* Whether the parent has this fact about where the edit is. After a passage that was moved, the
 * facts on an edit's two sides are out of order. */
static inline int fs_is_near(const fs_edit *edit, uint32_t number)
{
    int after = number >= edit->first_fact, before = number < edit->end_fact;
    return edit->first_fact <= edit->end_fact ? after && before : after || before;
}

static inline int fs_is_matched(const fs_comparison *c, uint32_t number)
{
    return c->matched[number / 8] >> number % 8 & 1;
}

#endif
