#include "rules.h"

/* All that the strictness setting changes. */
typedef struct {
    uint32_t fresh_percent;  /* of the body's content words may be fresh */
    uint32_t sentence_fresh; /* fresh words make a sentence new, however long it is */
    uint32_t edits_a_doubt;  /* so many edits excuse one doubtful change of fact */
    int swaps_in_legible, swaps_in_any; /* whether plain words may be swapped */
} limits;

static const limits LIMITS[] = {
    [FS_LOOSE] = {45, 12, 1, 1, 1},
    [FS_NORMAL] = {30, 6, 2, 1, 0},
    [FS_STRICT] = {10, 3, FS_MAX_EDITS + 1, 0, 0},
};

#define LONGEST_NOTICE 12 /* fresh words other than names */

static int is_short(const fs_comparison *c)
{
    return c->newcomer.header.words < FS_SHORT_WORDS || c->parent.header.words < FS_SHORT_WORDS;
}

static int is_break(const fs_comparison *c, uint32_t at)
{
    return fs_kind_of(fs_term_at(c, at)) == FS_KIND_BREAK;
}

static fs_kind kind_of_fact(fs_fact fact)
{
    return (fs_kind)(fact >> FS_FACT_KIND_SHIFT);
}

/* Several figures that agree say that two texts tell of one event, as many words would. */
static int is_record(const fs_comparison *c)
{
    uint32_t figures = 0;
    for (uint32_t i = 0; i < c->newcomer.header.terms; i++)
        figures += fs_kind_of(fs_term_at(c, i)) == FS_KIND_FIGURE;
    return figures >= 4 && figures * 10 >= c->newcomer.header.terms;
}

/* short-text: all that may differ is a notice, an inserted function word, or a shorter ending. */
static int short_text(const fs_comparison *c)
{
    if (is_record(c) && (c->edit_count > 1 || !c->edits[0].content || c->edits[0].title))
        return !c->edit_count;
    if (c->newcomer.header.words >= 40 && c->edit_count >= 3)
        return 0;
    for (const fs_edit *edit = c->edits; edit < c->edits + c->edit_count; edit++) {
        int shortened = edit->from == edit->to && (is_break(c, edit->to) || c->lost >= 10);
        if (!(edit->title && !edit->fresh) && !shortened && !(edit->inserted && (edit->notice || !edit->content)))
            return 1;
    }
    return !c->edit_count;
}

/* new-words: too much of the body is in words that the parent lacks. */
static int new_words(const fs_comparison *c, const limits *limit)
{
    return c->fresh * 100 > c->content * limit->fresh_percent;
}

/* What the parent's unmatched facts have to do with one of the newcomer's strays. */
typedef struct {
    fs_kind ousted; /* the kind of one that had both its neighbours, or 0 */
    int rival;      /* one of its family had one of its neighbours */
    int alike;      /* such a one is a name with its first letter */
    int vacancy;    /* one is of its family */
    int moved;      /* one has its value */
} relation;

static fs_kind family(fs_kind kind)
{
    return kind >= FS_KIND_NAME ? FS_KIND_NAME : kind;
}

static relation relate(const fs_comparison *c, fs_fact stray)
{
    relation r = {0};
    for (uint32_t number = 0; number < c->parent.header.facts; number++) {
        if (fs_is_matched(c, number))
            continue;
        fs_fact fact = fs_parent_fact(c, number), differs = fact ^ stray;
        int left = !(differs & FS_FACT_LEFT), right = !(differs & FS_FACT_RIGHT);
        int kin = family(kind_of_fact(fact)) == family(kind_of_fact(stray));
        r.ousted = left && right ? family(kind_of_fact(fact)) : r.ousted;
        r.rival |= kin & (left | right);
        r.alike |= (left | right) & (kind_of_fact(fact) == kind_of_fact(stray));
        r.vacancy |= kin;
        r.moved |= !(differs & FS_FACT_VALUE);
    }
    return r;
}

/* One stretch was taken out, leaving at most the stump of a word. */
static int is_one_cut(const fs_comparison *c)
{
    int16_t shorter = (int16_t)(c->parent.header.characters - c->newcomer.header.characters);
    return c->edit_count == 1 && c->edits[0].to - c->edits[0].from <= 1 && c->lost >= 2 &&
           shorter >= 10;
}

static fs_rule rule_for(fs_kind kind)
{
    return kind == FS_KIND_NAME       ? FS_CHANGED_NAME
           : kind == FS_KIND_NEGATION ? FS_CHANGED_NEGATION
           : kind <= FS_KIND_EXACT    ? FS_CHANGED_FIGURE
                                      : FS_CHANGED_FACT;
}

static int appears(const fs_comparison *c, fs_term term, fs_term where)
{
    for (uint32_t i = 0; i < c->newcomer.header.terms; i++)
        if ((fs_term_at(c, i) & (~0xffu | FS_TERM_TITLE)) == ((term & ~0xffu) | where))
            return 1;
    return 0;
}

static int is_full_name(const fs_comparison *c, const fs_edit *edit)
{
    for (uint32_t i = edit->from; i < edit->to; i++)
        if (fs_kind_of(fs_term_at(c, i)) < FS_KIND_NAME)
            return 0;
    return edit->to - edit->from > 1 && !edit->title;
}

typedef enum { SAME, DOUBTFUL, CHANGED } evidence;

/* How surely a stray of this kind changes a fact. `edit` is the one it is in, or NULL. */
static evidence weigh(const fs_comparison *c, uint32_t at, const fs_edit *edit, relation r)
{
    fs_kind kind = family(fs_kind_of(fs_term_at(c, at)));
    int fresh = c->marks[at] & FS_MARK_FRESH;
    int replaces = edit && !edit->inserted && !edit->notice;
    int size = edit ? edit->to - edit->from : 0, title = edit && edit->title;
    int reworded = c->edit_count >= 8 && replaces && size > 4;
    fs_kind next = fs_kind_of(fs_term_at(c, at + 1));
    int dated = kind == FS_KIND_DATE || kind == FS_KIND_RELATIVE;

    if (r.ousted && r.ousted <= FS_KIND_EXACT)
        return CHANGED;
    switch (kind) {
    case FS_KIND_FIGURE:
        if (r.rival && !r.moved)
            return CHANGED;
        if (!fresh && !r.rival && (r.moved || !r.vacancy))
            return SAME;
        return reworded || (c->edit_count >= 3 && !r.vacancy) ? DOUBTFUL : CHANGED;
    case FS_KIND_EXACT:
        return r.rival ? CHANGED : SAME;
    case FS_KIND_YEAR:
        return replaces && (r.rival || (fresh && r.vacancy)) ? CHANGED : SAME;
    case FS_KIND_NEGATION:
        return reworded ? DOUBTFUL : CHANGED;
    case FS_KIND_NAME:
        if (c->edit_count >= 3u - r.alike && (next == FS_KIND_FIGURE || next == FS_KIND_DATE) && is_record(c))
            return SAME;
        if (fresh && !title && replaces && appears(c, fs_term_at(c, at), FS_TERM_TITLE))
            return CHANGED;
        if (!r.alike && (r.ousted == kind || (r.rival && fresh && replaces && is_full_name(c, edit))))
            return CHANGED;
        if (replaces && fresh && r.rival && (size <= 2 || !title) && !(r.alike && is_one_cut(c)))
            return DOUBTFUL;
        break;
    case FS_KIND_POLAR:
        if (r.ousted == kind)
            return CHANGED;
        if (r.rival || (replaces && size <= (fresh ? 2 : 1)))
            return DOUBTFUL;
        break;
    case FS_KIND_UNIT:
    case FS_KIND_DATE:
    case FS_KIND_RELATIVE:
        if (r.rival)
            return r.ousted || c->edit_count < 4 ? CHANGED : DOUBTFUL;
        if (replaces && fresh && r.vacancy && !r.moved)
            return DOUBTFUL;
        break;
    case FS_KIND_COUNTED:
        if (r.rival && !is_one_cut(c))
            return DOUBTFUL;
        break;
    default:
        if (title && !fresh)
            return SAME;
    }
    /* "yesterday" becomes "Saturday" as a story ages. */
    if (dated && (r.ousted == FS_KIND_DATE || r.ousted == FS_KIND_RELATIVE))
        return SAME;
    return r.ousted ? DOUBTFUL : SAME;
}

/* changed-figure, changed-negation, changed-name, changed-fact. A doubtful change is the point of an
 * edit that stands alone, but a side effect of a text that was reworded throughout. */
static fs_rule changed_fact(const fs_comparison *c, const limits *limit)
{
    uint32_t rewordings = 0, doubts = 0;
    for (const fs_edit *edit = c->edits; edit < c->edits + c->edit_count; edit++)
        rewordings += !edit->notice;
    for (uint32_t i = 0; i < c->stray_count; i++) {
        uint32_t at = c->strays[i].at, edit = c->strays[i].edit;
        relation r = relate(c, fs_fact_at(c, at));
        evidence found = weigh(c, at, edit < c->edit_count ? &c->edits[edit] : NULL, r);
        doubts += found == DOUBTFUL;
        if (found == CHANGED || doubts * limit->edits_a_doubt > rewordings)
            return rule_for(r.ousted ? r.ousted : family(fs_kind_of(fs_term_at(c, at))));
    }
    return FS_NO_RULE;
}

/* changed-negation: one of the parent's is gone, though the words on one side of it are not. */
static int dropped_negation(const fs_comparison *c)
{
    if (!c->parent.header.legible && is_one_cut(c) && (c->edits[0].fresh || c->lost >= 8))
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
            if (!(differs & FS_FACT_LEFT) + !(differs & FS_FACT_RIGHT) > (c->lost > 60))
                return 1;
        }
    }
    return 0;
}

/* changed-title: a title may be reworded only if it tells of the body. One that does not, over a
 * paywall for instance, is all that tells the two documents apart. */
static int changed_title(const fs_comparison *c, const fs_edit *edit)
{
    if (c->edit_count == 1 && edit->fresh && !edit->inserted && edit->to - edit->from <= 2)
        return 1;
    if (edit->inserted && !edit->content)
        return 0;
    uint32_t from = edit->from, content = 0, told = 0;
    while (from > FS_BREAK_TERMS && !is_break(c, from - 1))
        from--;
    uint32_t body_edits = 0;
    for (uint32_t i = 0; i < c->edit_count; i++)
        body_edits += !c->edits[i].title && !c->edits[i].notice;
    if (body_edits >= 3 || ((body_edits || edit->fresh < edit->content) && edit->from >= from + 3 && is_record(c)))
        return 0;
    for (uint32_t i = from; i < c->newcomer.header.terms && !is_break(c, i); i++) {
        fs_term term = fs_term_at(c, i);
        content += fs_is_content(term);
        told += fs_is_content(term) && appears(c, term, 0);
    }
    return told < 2 || told * 3 < content;
}

/* new-sentence: one that is mostly fresh, or that is put together anew and has a fresh word. Names
 * count only where they replace something: a dateline adds no news. */
static int new_sentence(const fs_comparison *c, const fs_edit *edit, const limits *limit)
{
    if (c->edit_count >= 5 && !edit->inserted)
        return 0;
    uint32_t at = edit->from, news = 0;
    while (at > FS_BREAK_TERMS && !(fs_term_at(c, at) & FS_TERM_OPENS))
        at--;
    while (at < edit->to) {
        uint32_t size = 0, content = 0, fresh = 0, unkept = 0;
        do {
            fs_term term = fs_term_at(c, at);
            int named = fs_kind_of(term) >= FS_KIND_NAME || fs_kind_of(term) == FS_KIND_YEAR;
            size++;
            content += fs_is_content(term);
            fresh += c->marks[at] & FS_MARK_FRESH && !(named && edit->inserted);
            unkept += !(c->marks[at] & FS_MARK_KEPT);
            news += c->marks[at] & FS_MARK_FRESH && !named;
        } while (++at < c->newcomer.header.terms && !(fs_term_at(c, at) & FS_TERM_OPENS));
        if (fresh && !edit->notice &&
            (fresh >= limit->sentence_fresh || fresh * 2 >= content || unkept * 4 >= size * 3))
            return 1;
    }
    return edit->notice && news > LONGEST_NOTICE;
}

static int announces_revision(const fs_comparison *c, const fs_edit *edit)
{
    for (uint32_t i = edit->from; i < edit->to; i++)
        if (fs_kind_of(fs_term_at(c, i)) == FS_KIND_REVISION && c->marks[i] & FS_MARK_FRESH)
            return 1;
    return 0;
}

/* swapped-word: where names and opposites cannot be told, words may only be put in or taken out. */
static int swapped_word(const fs_comparison *c)
{
    int removed = !c->edit_count;
    for (const fs_edit *edit = c->edits; edit < c->edits + c->edit_count; edit++) {
        if (edit->inserted || edit->notice)
            continue;
        if (edit->title ? edit->fresh && edit->to - edit->from <= 2
                        : edit->content && !is_one_cut(c))
            return 1;
        removed |= !edit->title;
    }
    return removed && c->lost <= 0;
}

fs_rule fs_apply_rules(fs_comparison *c, fs_strictness strictness)
{
    const limits *limit = &LIMITS[strictness];
    const fs_edit *edits_end = c->edits + c->edit_count;
    if (is_short(c) && short_text(c))
        return FS_SHORT_TEXT;
    if (new_words(c, limit) || fs_match_facts(c))
        return FS_NEW_WORDS;
    fs_rule rule = changed_fact(c, limit);
    if (rule)
        return rule;
    if (dropped_negation(c))
        return FS_CHANGED_NEGATION;
    for (const fs_edit *edit = c->edits; edit < edits_end; edit++) {
        if (announces_revision(c, edit))
            return FS_NEW_SENTENCE;
        if (edit->title ? changed_title(c, edit) : new_sentence(c, edit, limit))
            return edit->title ? FS_CHANGED_TITLE : FS_NEW_SENTENCE;
    }
    int legible = c->newcomer.header.legible && c->parent.header.legible;
    if (!(legible ? limit->swaps_in_legible : limit->swaps_in_any) && swapped_word(c))
        return FS_SWAPPED_WORD;
    return FS_NO_RULE;
}
