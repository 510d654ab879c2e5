#include "edits.h"

static unsigned has(const fs_view *sketch, uint64_t hash)
{
    uint64_t block;
    uint32_t blocks = fs_filter_blocks(sketch->header.terms);
    memcpy(&block, sketch->filter + fs_filter_offset(hash, blocks), sizeof block);
    return !(fs_filter_bits(hash) & ~block);
}

int fs_parent_has(const fs_comparison *c, fs_term term)
{
    return (int)has(&c->parent, fs_term_hash(term));
}

static uint64_t hash_at(const fs_comparison *c, uint32_t at)
{
    return fs_term_hash(fs_term_at(c, at));
}

static unsigned parent_joins(const fs_comparison *c, uint32_t left, uint32_t middle, uint32_t right)
{
    return has(&c->parent,
               fs_triple_hash(hash_at(c, left), hash_at(c, middle), hash_at(c, right)));
}

uint32_t fs_follow_trace(fs_comparison *c)
{
    uint32_t count = c->newcomer.header.terms, joined = 0;
    uint8_t *marks = c->marks;
    marks[0] = marks[count - 1] = 0;
    const fs_view parent = c->parent; /* a copy, which writing marks cannot alias */
    const uint8_t *trace = c->newcomer.trace;
    uint64_t first = hash_at(c, 0), second = hash_at(c, 1);
    for (size_t i = 1; i + 1 < count; i++) {
        fs_term term;
        memcpy(&term, trace + (i + 1) * sizeof term, sizeof term);
        uint64_t third = fs_term_hash(term);
        unsigned found = has(&parent, fs_triple_hash(first, second, third));
        marks[i] = (uint8_t)(found * FS_MARK_JOINED);
        joined += found;
        first = second;
        second = third;
    }
    return joined;
}

/* Only terms beside a missing triple can be fresh, which spares most look-ups. A fresh term also
 * overrules the filter's false positives around it. */
static void mark_fresh(fs_comparison *c, uint32_t count)
{
    uint8_t *marks = c->marks;
    const fs_view parent = c->parent;
    for (uint32_t i = 1; i + 1 < count; i++) {
        if (marks[i - 1] & marks[i] & marks[i + 1] & FS_MARK_JOINED)
            continue;
        fs_term term = fs_term_at(c, i);
        unsigned fresh = fs_is_content(term) & !has(&parent, fs_term_hash(term));
        uint8_t spared = (uint8_t)(fresh ? FS_MARK_FRESH : 0xff);
        marks[i - 1] &= spared;
        marks[i] = (uint8_t)((marks[i] & spared) | fresh);
        marks[i + 1] &= spared;
    }
}

static void tally(fs_comparison *c, uint32_t count)
{
    uint32_t joined = 0, content = 0, fresh = 0, figures = 0, kept = 0;
    uint8_t *marks = c->marks;
    unsigned left = 0, own = marks[1];
    for (uint32_t i = 1; i + 1 < count; i++) {
        fs_term term = fs_term_at(c, i);
        unsigned right = marks[i + 1], is_break = fs_kind_of(term) == FS_KIND_BREAK;
        unsigned is_kept = !!((left | own | right) & FS_MARK_JOINED);
        unsigned body = !(term & FS_TERM_TITLE) & !is_break;
        marks[i] = (uint8_t)(own | (is_kept | is_break) * FS_MARK_KEPT);
        joined += !!(own & FS_MARK_JOINED);
        content += body & fs_is_content(term);
        fresh += body & own & FS_MARK_FRESH;
        figures += body & (fs_kind_of(term) == FS_KIND_FIGURE);
        kept += body & is_kept;
        left = own;
        own = right;
    }
    c->joined = joined;
    c->content = content;
    c->fresh = fresh;
    c->figures = figures;
    c->lost = (int32_t)c->parent.header.body - (int32_t)kept;
}

/* Whether the parent runs on from the terms before `from` to those at `to`. An insertion that
 * starts like what follows it ("The board met. The wall") seems to start a term or two later. */
static int is_insertion(const fs_comparison *c, uint32_t from, uint32_t to)
{
    for (uint32_t start = from; start >= FS_BREAK_TERMS && from - start <= 2; start--)
        if ((start == from || hash_at(c, start) == hash_at(c, to)) &&
            parent_joins(c, start - 2, start - 1, to) && parent_joins(c, start - 1, to, to + 1))
            return 1;
    return 0;
}

static fs_edit describe(const fs_comparison *c, uint32_t from, uint32_t to)
{
    fs_edit edit = {.from = (uint16_t)from, .to = (uint16_t)to};
    unsigned marked = 0;
    for (uint32_t i = from; i < to; i++) {
        edit.content += fs_is_content(fs_term_at(c, i));
        edit.fresh += c->marks[i] & FS_MARK_FRESH;
        marked |= fs_kind_of(fs_term_at(c, i)) == FS_KIND_NOTICE;
    }
    edit.inserted = from < to && is_insertion(c, from, to);
    edit.title = !!((fs_term_at(c, from - 1) | fs_term_at(c, from)) & FS_TERM_TITLE);
    int last = fs_kind_of(fs_term_at(c, to)) == FS_KIND_BREAK;
    edit.notice = marked && !edit.title && (edit.inserted || last);
    return edit;
}

int fs_find_edits(fs_comparison *c)
{
    uint32_t count = c->newcomer.header.terms, end = count - FS_BREAK_TERMS;
    mark_fresh(c, count);
    tally(c, count);
    c->edit_count = c->rewordings = 0;
    for (uint32_t from = FS_BREAK_TERMS; from <= end; from++) {
        if ((c->marks[from - 1] | c->marks[from]) & FS_MARK_JOINED && c->marks[from] & FS_MARK_KEPT)
            continue;
        if (fs_kind_of(fs_term_at(c, from - 1)) == FS_KIND_BREAK &&
            fs_kind_of(fs_term_at(c, from)) == FS_KIND_BREAK &&
            fs_value(fs_term_at(c, from - 1)) == fs_value(fs_term_at(c, from)))
            continue;
        uint32_t to = from;
        while (to < end && !(c->marks[to] & FS_MARK_KEPT))
            to++;
        if (c->edit_count == FS_MAX_EDITS)
            return -1;
        fs_edit edit = c->edits[c->edit_count++] = describe(c, from, to);
        c->rewordings += edit.content && !edit.notice;
        from = to;
    }
    return 0;
}
