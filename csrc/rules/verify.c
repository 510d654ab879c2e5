#include "verify.h"

#include "rules.h"

/* Short texts of one form share their first and last triples, whatever they say. */
#define FREE_TRIPLES 2

int fs_outline_reach(fs_strictness strictness)
{
    return fs_limits_for[strictness].outline_reach;
}

const char *fs_saving_rule(int saved_by)
{
    static const char *const names[] = {
        [FS_SHORT_TEXT] = "short-text",         [FS_NEW_WORDS] = "new-words",
        [FS_CHANGED_FIGURE] = "changed-figure", [FS_CHANGED_NEGATION] = "changed-negation",
        [FS_CHANGED_NAME] = "changed-name",     [FS_CHANGED_FACT] = "changed-fact",
        [FS_CHANGED_TITLE] = "changed-title",   [FS_NEW_SENTENCE] = "new-sentence",
        [FS_SWAPPED_WORD] = "swapped-word",
    };
    return (size_t)saved_by < sizeof names / sizeof *names ? names[saved_by] : NULL;
}

/* How many bytes follow the sketch, or -1 if it is damaged. */
static ptrdiff_t read_sketch(fs_view *view, const uint8_t *bytes, size_t size)
{
    const fs_sketch_header *header = &view->header;
    if (size < sizeof *header)
        return -1;
    memcpy(&view->header, bytes, sizeof *header);
    size_t facts_at = sizeof *header + fs_filter_blocks(header->terms) * 8;
    size_t end = facts_at + (size_t)header->facts * FS_FACT_SIZE;
    if (size < end || header->terms > FS_MAX_TERMS || header->facts > header->terms)
        return -1;
    view->filter = bytes + sizeof *header;
    view->facts = bytes + facts_at;
    view->trace = bytes + end;
    return (ptrdiff_t)(size - end);
}

/* Of texts with this many triples in common; 0 if that is too few to be related. */
static float similarity(const fs_comparison *c, uint32_t joined, const fs_limits *limits)
{
    uint32_t triples = c->newcomer.header.terms - 2u, parent_triples = c->parent.header.terms - 2u;
    uint32_t shared = joined < parent_triples ? joined : parent_triples;
    uint32_t all = triples + parent_triples - shared;
    return shared * 100 < all * limits->similarity + FREE_TRIPLES * 100 ? 0 : (float)shared / (float)all;
}

fs_finding fs_verify(const uint8_t *newcomer, size_t newcomer_size, const uint8_t *parent,
                     size_t parent_size, fs_strictness strictness)
{
    const fs_finding unrelated = {0};
    const fs_limits *limits = &fs_limits_for[strictness];
    fs_comparison c;
    const fs_sketch_header *new = &c.newcomer.header, *old = &c.parent.header;
    ptrdiff_t trace_size = read_sketch(&c.newcomer, newcomer, newcomer_size);
    if (trace_size < 0 || (size_t)trace_size != new->terms * sizeof(fs_term) ||
        read_sketch(&c.parent, parent, parent_size) < 0)
        return unrelated;
    if (new->wording && new->wording == old->wording)
        return (fs_finding){.repeat = 1, .similarity = 1};
    if (new->terms <= 2 * FS_BREAK_TERMS || old->terms <= 2 * FS_BREAK_TERMS)
        return unrelated;

    if (!similarity(&c, fs_follow_trace(&c), limits))
        return unrelated;
    int too_many_edits = fs_find_edits(&c);
    fs_finding finding = {.similarity = similarity(&c, c.joined, limits)};
    if (!finding.similarity)
        return unrelated;
    finding.saved_by = too_many_edits ? FS_NEW_WORDS : fs_apply_rules(&c, limits);
    finding.repeat = !finding.saved_by;
    return finding;
}
