/* Pairs the newcomer's facts with the parent's, each at most once, and lists those left over. */
#include "edits.h"

#define STEPS_PER_FACT 128

/* Both texts have their facts in much the same order, so a search starts after the last match. */
typedef struct {
    uint32_t next;
    int32_t steps_left;
} search;

static int match(fs_comparison *c, search *s, fs_fact fact, fs_fact mask)
{
    uint32_t count = c->parent.header.facts, number = s->next;
    for (uint32_t step = 0; step < count; step++, number++) {
        number = number == count ? 0 : number;
        if (!((fs_parent_fact(c, number) ^ fact) & mask) && !fs_is_matched(c, number)) {
            c->matched[number / 8] |= 1 << number % 8;
            s->next = number + 1;
            s->steps_left -= (int32_t)step;
            return 1;
        }
    }
    s->steps_left -= (int32_t)count;
    return 0;
}

/* A fact whose neighbour was edited still has the other one. */
static void match_by_one_side(fs_comparison *c, search *s)
{
    uint32_t count = c->stray_count;
    c->stray_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        fs_fact fact = fs_fact_at(c, c->strays[i].at);
        if (!match(c, s, fact, FS_FACT_VALUE | FS_FACT_LEFT) &&
            !match(c, s, fact, FS_FACT_VALUE | FS_FACT_RIGHT))
            c->strays[c->stray_count++] = c->strays[i];
    }
}

static void place_edits(fs_comparison *c, uint32_t *placed, uint32_t until, uint32_t first_fact,
                        uint32_t end_fact)
{
    for (; *placed < until; ++*placed) {
        c->edits[*placed].first_fact = (uint16_t)first_fact;
        c->edits[*placed].end_fact = (uint16_t)end_fact;
    }
}

int fs_match_facts(fs_comparison *c)
{
    search s = {0, STEPS_PER_FACT * (c->parent.header.facts + 1)};
    uint32_t edit = 0, placed = 0;
    memset(c->matched, 0, (c->parent.header.facts + 7) / 8);
    c->stray_count = 0;
    for (uint32_t at = FS_BREAK_TERMS; at + FS_BREAK_TERMS < c->newcomer.header.terms; at++) {
        fs_term term = fs_term_at(c, at);
        if (!fs_is_fact(term) && (c->marks[at] & FS_MARK_KEPT || !fs_is_content(term)))
            continue;
        while (edit < c->edit_count && c->edits[edit].to <= at)
            edit++;
        int edited = edit < c->edit_count && c->edits[edit].from <= at;
        /* Any word matters if it alone may have taken a fact's place. */
        if (!fs_is_fact(term) && !(edited && c->edits[edit].content == 1))
            continue;
        uint32_t first = s.next;
        if (match(c, &s, fs_fact_at(c, at), FS_FACT_VALUE | FS_FACT_LEFT | FS_FACT_RIGHT)) {
            place_edits(c, &placed, edit, first, s.next - 1);
            continue;
        }
        if (c->stray_count == FS_MAX_STRAYS || s.steps_left < 0)
            return -1;
        c->strays[c->stray_count].at = (uint16_t)at;
        c->strays[c->stray_count++].edit = (uint16_t)(edited ? edit : c->edit_count);
    }
    place_edits(c, &placed, c->edit_count, s.next, c->parent.header.facts);
    match_by_one_side(c, &s);
    return 0;
}
