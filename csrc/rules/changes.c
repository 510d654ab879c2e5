/* Weighs the facts that found no counterpart: changed-figure, -negation, -name and -fact. */
#include "rules.h"

#define DATELINE 10u /* terms */
#define REWRITTEN 6  /* rewordings */

/* How sure a change is, and so what it takes to excuse it. */
typedef enum {
    SAME,
    DOUBTFUL, /* a few other edits */
    LIKELY,   /* a reworded text */
    STRONG,   /* a rewritten one */
    CHANGED,  /* nothing */
} evidence;

/* One of the newcomer's unmatched terms, and how the parent's unmatched facts stand to it. But for
 * `moved`, only those near it count: an abridged copy leaves many unmatched. */
typedef struct {
    uint32_t at;
    fs_kind kind;
    fs_edit edit; /* the one it is in; zeroed if none */
    int fresh;
    int replaces;   /* its edit took the place of something */
    fs_kind ousted; /* the kind of a fact that had both its neighbours, or 0 */
    int rival;      /* a fact of its kind had one of its neighbours */
    int alike;      /* such a fact is a name with the same first three letters */
    int initial;    /* such a fact is a name with the same first letter */
    int vacancy;    /* a fact of its kind is gone */
    int reversed;   /* a fact that was its opposite is gone */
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
    int known = 0;
    for (uint32_t number = 0; number < c->parent.header.facts; number++) {
        fs_fact fact = fs_parent_fact(c, number), differs = fact ^ own;
        known |= !(differs & FS_FACT_VALUE);
        if (fs_is_matched(c, number))
            continue;
        fs_kind kind = without_letter(kind_of_fact(fact));
        int left = !(differs & FS_FACT_LEFT), right = !(differs & FS_FACT_RIGHT);
        /* Within a recast clause, a word may get another's neighbours by chance. */
        if (left && right && (kind <= FS_KIND_EXACT || fs_size_of(&s.edit) <= 3))
            s.ousted = kind;
        s.moved |= !(differs & FS_FACT_VALUE);
        if (edit < c->edit_count && !(left && right) && !fs_is_near(&s.edit, number))
            continue;
        s.rival |= (left | right) & (kind == s.kind);
        int initial = (left | right) & (kind_of_fact(fact) == kind_of_fact(own));
        s.initial |= initial;
        s.alike |= initial & !(differs & fs_make_fact(0, FS_TERM_HEAD, 0));
        s.vacancy |= kind == s.kind;
        s.reversed |= (differs & FS_FACT_VALUE) == fs_make_fact(0, FS_TERM_OPPOSITE, 0);
    }
    s.fresh |= s.kind == FS_KIND_FIGURE && !known; /* which the filter may have missed */
    return s;
}

static fs_kind kind_at(const fs_comparison *c, uint32_t at)
{
    return fs_kind_of(fs_term_at(c, at));
}

/* Its edit is a clause, and not just the word with its grammar. */
static int is_in_clause(const stray *s)
{
    return fs_size_of(&s->edit) > 4;
}

static int is_in_dateline(const fs_comparison *c, const stray *s)
{
    return !s->edit.title && s->at < s->edit.from + DATELINE &&
           kind_at(c, s->edit.from - 1u) == FS_KIND_BREAK;
}

static evidence weigh_figure(const fs_comparison *c, const stray *s)
{
    if (s->rival && !s->moved)
        return CHANGED;
    if (!s->fresh && !s->rival && (s->moved || !s->vacancy))
        return SAME; /* said again, or elsewhere */
    int day = kind_at(c, s->at - 1) == FS_KIND_DATE;
    if (day && !s->vacancy && is_in_dateline(c, s))
        return SAME;
    if ((day || s->edit.title) && !s->rival)
        return DOUBTFUL;
    if (s->fresh && fs_is_record(c))
        return CHANGED; /* its figures are all that it has to say */
    return !s->vacancy || (s->replaces && is_in_clause(s)) ? LIKELY : CHANGED;
}

/* Its edit is nothing but names, and their capitals are not merely a sentence's. */
static int is_whole_name(const fs_comparison *c, const fs_edit *edit)
{
    for (uint32_t i = edit->from; i < edit->to; i++)
        if (kind_at(c, i) < FS_KIND_NAME)
            return 0;
    return !edit->title && (fs_size_of(edit) > 1 || !(fs_term_at(c, edit->from) & FS_TERM_OPENS));
}

/* In a retyped table, the capitalised word before a figure is only its label. */
static int is_label(const fs_comparison *c, const stray *s)
{
    fs_kind next = kind_at(c, s->at + 1);
    return s->kind == FS_KIND_NAME && (next == FS_KIND_FIGURE || next == FS_KIND_DATE) &&
           fs_is_record(c) && c->edit_count + s->alike >= 3;
}

/* A name that starts like the one it replaces may be another spelling of it, or a shortening. */
static evidence weigh_name(const fs_comparison *c, const stray *s)
{
    if (s->initial && fs_is_one_cut(c))
        return SAME;
    int swapped = s->replaces && s->rival;
    int whole = swapped && (s->fresh || !s->moved) && is_whole_name(c, &s->edit);
    if (!s->alike && (s->ousted == FS_KIND_NAME || whole))
        return STRONG;
    if (!swapped || !s->fresh || (s->edit.title && fs_size_of(&s->edit) > 2))
        return SAME;
    return s->alike || s->edit.title ? DOUBTFUL : LIKELY;
}

/* "unfair", where the parent has "fair". */
static int replaces_its_stem(const fs_comparison *c, const stray *s)
{
    return !s->edit.inserted && fs_size_of(&s->edit) <= (s->fresh ? 4u : 2u) &&
           fs_parent_has(c, fs_term_at(c, s->at) ^ FS_TERM_OPPOSITE);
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
        if (is_in_clause(s))
            return LIKELY;
        return s->replaces && fs_size_of(&s->edit) > 1 ? STRONG : CHANGED;
    case FS_KIND_NAME:
        return weigh_name(c, s);
    case FS_KIND_POLAR:
        if (s->ousted == FS_KIND_POLAR || replaces_its_stem(c, s))
            return CHANGED;
        return s->rival || (s->replaces && fs_size_of(&s->edit) <= 1u + s->fresh) ? LIKELY : SAME;
    case FS_KIND_UNIT:
    case FS_KIND_DATE:
    case FS_KIND_RELATIVE:
        if (s->rival)
            return s->ousted ? CHANGED : LIKELY;
        return s->replaces && s->fresh && s->vacancy && !s->moved ? DOUBTFUL : SAME;
    case FS_KIND_COUNTED:
        return s->rival && !fs_is_one_cut(c) ? DOUBTFUL : SAME;
    default:
        return SAME;
    }
}

/* Whether this term took the place of a word or two in a title. */
static int is_swapped_into_title(const fs_comparison *c, fs_term term)
{
    FS_EACH_EDIT (c, edit)
        if (edit->title && !edit->inserted && fs_size_of(edit) <= 3)
            for (uint32_t i = edit->from; i < edit->to; i++)
                if (fs_value(fs_term_at(c, i)) == fs_value(term))
                    return 1;
    return 0;
}

/* A fresh word of the body that is in the title too, or in two places, and replaces another, is what
 * a template was filled in with. */
static int is_new_subject(const fs_comparison *c, const stray *s)
{
    if (!s->fresh || s->edit.title ||
        (s->kind != FS_KIND_NAME && s->kind != FS_KIND_PLAIN && s->kind != FS_KIND_DATE))
        return 0;
    fs_term term = fs_term_at(c, s->at);
    if (!s->replaces)
        return s->kind == FS_KIND_NAME && is_swapped_into_title(c, term);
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
    if (s->reversed || (s->ousted && s->ousted <= FS_KIND_EXACT))
        return CHANGED;
    if (is_label(c, s))
        return SAME;
    if (is_new_subject(c, s))
        return CHANGED;
    /* A name may be a listed word too: "Sun", "March", "North". */
    int listed = s->kind > FS_KIND_FIGURE && s->kind < FS_KIND_COUNTED;
    if (listed && s->ousted == FS_KIND_NAME && !s->edit.title)
        return STRONG;
    evidence found = weigh_by_kind(c, s);
    if (found || !s->ousted)
        return found;
    /* Something else stands where a fact stood. But "yesterday" becomes "Saturday" as a story ages,
     * and a title may choose other words from the text. */
    if ((is_day(s->kind) && is_day(s->ousted)) || (s->edit.title && !s->fresh))
        return SAME;
    return s->edit.title || s->alike || s->ousted == FS_KIND_COUNTED ? DOUBTFUL : LIKELY;
}

/* Whether one of the parent's negations is gone, though not along with its whole passage. */
static int dropped_negation(const fs_comparison *c, int reworded)
{
    if (!c->parent.header.legible && fs_is_one_cut(c) && (c->edits->fresh || c->lost >= 8))
        return 0;
    for (uint32_t number = 0; number < c->parent.header.facts; number++) {
        fs_fact fact = fs_parent_fact(c, number);
        if (kind_of_fact(fact) != FS_KIND_NEGATION || fs_is_matched(c, number))
            continue;
        if (!reworded && c->lost <= 2 + 2 * (int32_t)(c->edit_count + !c->edit_count))
            return 1;
        FS_EACH_EDIT (c, edit) {
            fs_term left = fs_term_at(c, edit->from - 1u), right = fs_term_at(c, edit->to);
            fs_fact differs = fact ^ fs_make_fact(left, 0, right);
            int sides = !(differs & FS_FACT_LEFT) + !(differs & FS_FACT_RIGHT);
            int no_passage = fs_size_of(edit) ? !reworded : c->lost <= 60;
            if (sides == 2 || (sides && no_passage && fs_is_near(edit, number)))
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

/* A change is the point of an edit that stands alone, but may be a side effect among many. */
fs_rule fs_changed_fact(const fs_comparison *c, const fs_limits *limits)
{
    uint32_t edits = 0, doubts = 0;
    FS_EACH_EDIT (c, edit)
        edits += !edit->notice && (edit->content || !edit->inserted);
    uint32_t excused = limits->edits_a_doubt ? edits / limits->edits_a_doubt : 0;
    int reworded = fs_is_reworded(c, limits);
    evidence enough = !reworded ? LIKELY : c->rewordings < REWRITTEN ? STRONG : CHANGED;
    for (uint32_t i = 0; i < c->stray_count; i++) {
        stray s = examine(c, c->strays[i].at, c->strays[i].edit);
        evidence found = weigh(c, &s);
        if (found >= enough || (found && !reworded && ++doubts > excused))
            return rule_for(s.ousted && s.kind != FS_KIND_FIGURE ? s.ousted : s.kind);
    }
    return dropped_negation(c, reworded) ? FS_CHANGED_NEGATION : FS_NO_RULE;
}
