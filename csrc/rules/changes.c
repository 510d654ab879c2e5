/* Weighs the facts that found no counterpart: changed-figure, -negation, -name and -fact. */
#include "rules.h"

typedef enum { SAME, DOUBTFUL, CHANGED } evidence;

/* One of the newcomer's unmatched terms, and how the parent's unmatched facts stand to it. */
typedef struct {
    uint32_t at;
    fs_kind kind;
    fs_edit edit; /* the one it is in; zeroed if none */
    int fresh;
    int replaces;   /* its edit took the place of something */
    fs_kind ousted; /* the kind of a fact that had both its neighbours, or 0 */
    int rival;      /* a fact of its kind had one of its neighbours */
    int alike;      /* such a fact is a name with the same first letter */
    int vacancy;    /* a fact of its kind is gone */
    int moved;      /* a fact with its value is gone */
} stray;

static fs_kind kind_of_fact(fs_fact fact)
{
    return (fs_kind)(fact >> FS_FACT_KIND_SHIFT);
}

static fs_kind without_letter(fs_kind kind)
{
    return kind >= FS_KIND_NAME ? FS_KIND_NAME : kind;
}

static stray examine(const fs_comparison *c, uint32_t at, uint32_t edit)
{
    fs_fact own = fs_fact_at(c, at);
    stray s = {at, without_letter(kind_of_fact(own)), .fresh = c->marks[at] & FS_MARK_FRESH};
    if (edit < c->edit_count) {
        s.edit = c->edits[edit];
        s.replaces = !s.edit.inserted && !s.edit.notice;
    }
    for (uint32_t number = 0; number < c->parent.header.facts; number++) {
        if (fs_is_matched(c, number))
            continue;
        fs_fact fact = fs_parent_fact(c, number), differs = fact ^ own;
        fs_kind kind = without_letter(kind_of_fact(fact));
        int left = !(differs & FS_FACT_LEFT), right = !(differs & FS_FACT_RIGHT);
        s.ousted = left && right ? kind : s.ousted;
        s.rival |= (left | right) & (kind == s.kind);
        s.alike |= (left | right) & (kind_of_fact(fact) == kind_of_fact(own));
        s.vacancy |= kind == s.kind;
        s.moved |= !(differs & FS_FACT_VALUE);
    }
    return s;
}

/* It lies in a recast clause of a text that was reworded throughout. */
static int is_recast(const fs_comparison *c, const stray *s)
{
    return c->edit_count >= 8 && s->replaces && fs_size_of(&s->edit) > 4;
}

static int is_dateline(const fs_comparison *c, const fs_edit *edit)
{
    return !edit->title && fs_kind_of(fs_term_at(c, edit->from - 1u)) == FS_KIND_BREAK;
}

static evidence weigh_figure(const fs_comparison *c, const stray *s)
{
    if (s->rival && !s->moved)
        return CHANGED;
    if (!s->fresh && !s->rival && (s->moved || !s->vacancy))
        return SAME; /* said again, or elsewhere */
    int day = fs_kind_of(fs_term_at(c, s->at - 1)) == FS_KIND_DATE;
    if (day && s->edit.inserted && !s->vacancy && is_dateline(c, &s->edit))
        return SAME;
    int aside = day || s->edit.title ? c->edit_count >= 2 && !s->rival
                                     : c->edit_count >= 5 && !s->vacancy;
    return aside || is_recast(c, s) ? DOUBTFUL : CHANGED;
}

/* Its edit is nothing but names, and their capitals are not merely a sentence's. */
static int is_whole_name(const fs_comparison *c, const fs_edit *edit)
{
    for (uint32_t i = edit->from; i < edit->to; i++)
        if (fs_kind_of(fs_term_at(c, i)) < FS_KIND_NAME)
            return 0;
    return !edit->title && (fs_size_of(edit) > 1 || !(fs_term_at(c, edit->from) & FS_TERM_OPENS));
}

/* In a retyped table, the capitalised word before a figure is only its label. */
static int is_label(const fs_comparison *c, const stray *s)
{
    fs_kind next = fs_kind_of(fs_term_at(c, s->at + 1));
    return s->kind == FS_KIND_NAME && (next == FS_KIND_FIGURE || next == FS_KIND_DATE) &&
           fs_is_record(c) && c->edit_count + s->alike >= 3;
}

/* A name with the first letter of the one it replaces may be another spelling of it. */
static evidence weigh_name(const fs_comparison *c, const stray *s)
{
    int swapped = s->replaces && s->fresh && s->rival;
    if (!s->alike && (s->ousted == FS_KIND_NAME || (swapped && is_whole_name(c, &s->edit))))
        return CHANGED;
    if (s->alike && fs_is_one_cut(c))
        return SAME;
    return swapped && (!s->edit.title || fs_size_of(&s->edit) <= 2) ? DOUBTFUL : SAME;
}

static evidence weigh_by_kind(const fs_comparison *c, const stray *s)
{
    switch (s->kind) {
    case FS_KIND_FIGURE:
        return weigh_figure(c, s);
    case FS_KIND_YEAR:
        return s->replaces && (s->rival || (s->fresh && s->vacancy)) ? CHANGED : SAME;
    case FS_KIND_EXACT:
        return s->rival ? CHANGED : SAME;
    case FS_KIND_NEGATION:
        return is_recast(c, s) ? DOUBTFUL : CHANGED;
    case FS_KIND_NAME:
        return weigh_name(c, s);
    case FS_KIND_POLAR:
        if (s->ousted == FS_KIND_POLAR)
            return CHANGED;
        return s->rival || (s->replaces && fs_size_of(&s->edit) <= 1u + s->fresh) ? DOUBTFUL : SAME;
    case FS_KIND_UNIT:
    case FS_KIND_DATE:
    case FS_KIND_RELATIVE:
        if (s->rival)
            return s->ousted || c->edit_count < 4 ? CHANGED : DOUBTFUL;
        return s->replaces && s->fresh && s->vacancy && !s->moved ? DOUBTFUL : SAME;
    case FS_KIND_COUNTED:
        return s->rival && !fs_is_one_cut(c) ? DOUBTFUL : SAME;
    default:
        return SAME;
    }
}

/* A fresh word that replaces another in the body, and is in the title too or does so twice, is what
 * a template was filled in with. */
static int is_new_subject(const fs_comparison *c, const stray *s)
{
    if (!s->fresh || !s->replaces || s->edit.title ||
        (s->kind != FS_KIND_NAME && s->kind != FS_KIND_PLAIN))
        return 0;
    fs_term term = fs_term_at(c, s->at);
    uint32_t times = 0;
    for (uint32_t i = 0; i < c->stray_count; i++)
        times += fs_value(fs_term_at(c, c->strays[i].at)) == fs_value(term);
    return (times > 1 && !s->alike) || fs_appears(c, term, 1);
}

static int is_day(fs_kind kind)
{
    return kind == FS_KIND_DATE || kind == FS_KIND_RELATIVE;
}

static evidence weigh(const fs_comparison *c, const stray *s)
{
    if (s->ousted && s->ousted <= FS_KIND_EXACT)
        return CHANGED;
    if (is_label(c, s))
        return SAME;
    if (is_new_subject(c, s))
        return CHANGED;
    evidence found = weigh_by_kind(c, s);
    if (found || !s->ousted)
        return found;
    /* Something else stands where a fact stood. But "yesterday" becomes "Saturday" as a story ages,
     * and a title may choose other words from the text. */
    return (is_day(s->kind) && is_day(s->ousted)) || (s->edit.title && !s->fresh) ? SAME : DOUBTFUL;
}

/* Whether one of the parent's negations is gone, though not along with its whole passage. */
static int dropped_negation(const fs_comparison *c)
{
    if (!c->parent.header.legible && fs_is_one_cut(c) && (c->edits->fresh || c->lost >= 8))
        return 0;
    for (uint32_t number = 0; number < c->parent.header.facts; number++) {
        fs_fact fact = fs_parent_fact(c, number);
        if (kind_of_fact(fact) != FS_KIND_NEGATION || fs_is_matched(c, number))
            continue;
        if (c->lost <= 4)
            return 1;
        for (const fs_edit *edit = c->edits; edit < c->edits + c->edit_count; edit++) {
            fs_term left = fs_term_at(c, edit->from - 1u), right = fs_term_at(c, edit->to);
            fs_fact differs = fact ^ fs_make_fact(left, 0, right);
            int sides = !(differs & FS_FACT_LEFT) + !(differs & FS_FACT_RIGHT);
            if (sides == 2 || (sides && (c->lost <= 60 || fs_size_of(edit))))
                return 1;
        }
    }
    return 0;
}

static fs_rule rule_for(fs_kind kind)
{
    if (kind >= FS_KIND_FIGURE && kind <= FS_KIND_EXACT)
        return FS_CHANGED_FIGURE;
    if (kind == FS_KIND_NEGATION)
        return FS_CHANGED_NEGATION;
    return kind == FS_KIND_NAME ? FS_CHANGED_NAME : FS_CHANGED_FACT;
}

/* A doubtful change is the point of an edit that stands alone, but a side effect among many. */
fs_rule fs_changed_fact(const fs_comparison *c, const fs_limits *limits)
{
    uint32_t rewordings = 0, doubts = 0;
    for (const fs_edit *edit = c->edits; edit < c->edits + c->edit_count; edit++)
        rewordings += !edit->notice && (edit->content || !edit->inserted);
    uint32_t excused = limits->edits_a_doubt ? rewordings / limits->edits_a_doubt : 0;
    for (uint32_t i = 0; i < c->stray_count; i++) {
        stray s = examine(c, c->strays[i].at, c->strays[i].edit);
        evidence found = weigh(c, &s);
        if (found == CHANGED || (found == DOUBTFUL && ++doubts > excused))
            return rule_for(s.ousted ? s.ousted : s.kind);
    }
    return dropped_negation(c) ? FS_CHANGED_NEGATION : FS_NO_RULE;
}
