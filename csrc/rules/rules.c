#include "rules.h"

const fs_limits fs_limits_for[] = {
    [FS_LOOSE] = {25, 117, 45, 12, 1, 1, 1, 1},
    [FS_NORMAL] = {29, 115, 30, 6, 2, 0, 1, 0},
    [FS_STRICT] = {48, 100, 10, 3, 0, 0, 0, 0},
};

#define LONGEST_NOTICE 12 /* fresh terms other than names */
#define MOST_TITLE_EDITS 8

static int is_break(const fs_comparison *c, uint32_t at)
{
    return fs_kind_of(fs_term_at(c, at)) == FS_KIND_BREAK;
}

/* A short text that was plainly retyped: a record edited in two places or only in its title, or 40
 * words or two figures edited in three, with few fresh words put in place of others. */
static int is_retyped(const fs_comparison *c)
{
    uint32_t swapped = 0;
    FS_EACH_EDIT (c, edit)
        swapped += edit->inserted || edit->title ? 0 : edit->fresh;
    if (fs_is_record(c) && (c->edit_count > 1 || !c->edits->content || c->edits->title))
        return swapped <= 1 + c->figures / 8 || c->edit_count >= 3;
    return (c->newcomer.header.words >= 40 || c->figures >= 2) && c->edit_count >= 3 &&
           swapped * 2 <= c->edit_count;
}

/* All that may differ is a notice, an inserted function word, or a passage left out. */
static int short_text(const fs_comparison *c, const fs_limits *limits)
{
    uint32_t words = c->newcomer.header.words < c->parent.header.words ? c->newcomer.header.words
                                                                       : c->parent.header.words;
    if (words >= FS_SHORT_WORDS)
        return 0;
    if (words < FS_TINY_WORDS || !c->edit_count)
        return 1;
    if (limits->edits_a_doubt && is_retyped(c))
        return 0;
    FS_EACH_EDIT (c, edit) {
        int shortened = !fs_size_of(edit) && (is_break(c, edit->to) || c->lost >= 10);
        int padded = edit->inserted && (edit->notice || !edit->content);
        if (!shortened && !padded && !(edit->title && !edit->fresh))
            return 1;
    }
    return 0;
}

/* Whether the body's edits are really one passage, half of it fresh. A few words in common cut
 * another story over a shared footer into pieces that would pass for rewording. */
static int is_one_new_passage(const fs_comparison *c)
{
    uint32_t from = UINT32_MAX, to = 0, content = 0, fresh = 0;
    FS_EACH_EDIT (c, edit)
        if (!edit->title && !edit->notice) {
            from = edit->from < from ? edit->from : from;
            to = edit->to;
        }
    for (uint32_t at = from; at < to; at++) {
        content += fs_is_content(fs_term_at(c, at));
        fresh += c->marks[at] & FS_MARK_FRESH;
    }
    return fresh * 2 >= content && fresh;
}

/* Too much of the body is in words that the parent lacks. */
static int new_words(const fs_comparison *c, const fs_limits *limits)
{
    return c->fresh * 100 > c->content * limits->fresh_percent ||
           (fs_is_reworded(c, limits) && is_one_new_passage(c));
}

/* Whether the body has `least` of these terms' content, and a third of it. */
static int in_body(const fs_comparison *c, uint32_t from, uint32_t to, uint32_t least)
{
    uint32_t content = 0, found = 0;
    for (uint32_t i = from; i < to && !is_break(c, i); i++) {
        fs_term term = fs_term_at(c, i);
        content += fs_is_content(term);
        found += fs_is_content(term) && fs_appears(c, term, 0);
    }
    return found >= least && found * 3 >= content;
}

/* A title may be reworded if it tells of the body. One that does not, over a paywall for instance,
 * is all that tells two documents apart; a body that was itself reworded is no such boilerplate.
 * Nor is it rewording to swap a word or two and nothing else, as variants of a product do. */
static int changed_title(const fs_comparison *c)
{
    uint32_t body_edits = 0, title_edits = 0, swaps = 0;
    FS_EACH_EDIT (c, edit) {
        body_edits += !edit->title && !edit->notice;
        swaps += edit->title && !edit->inserted && edit->fresh && edit->fresh == edit->content &&
                 edit->content <= 2;
    }
    if (swaps && swaps == c->edit_count)
        return 1;
    FS_EACH_EDIT (c, edit) {
        if (!edit->title || body_edits >= 3 || (edit->inserted && !edit->content))
            continue;
        if (++title_edits > MOST_TITLE_EDITS)
            return 1;
        uint32_t from = edit->from;
        while (from > FS_BREAK_TERMS && !is_break(c, from - 1))
            from--;
        /* A record has few words to tell of; the start of its title names its subject. */
        int other_subject = edit->from < from + 2 && !edit->inserted && c->edit_count == 2;
        if (fs_is_record(c) && other_subject && body_edits)
            return 1;
        int same_subject = fs_is_record(c) && edit->from >= from + 3 &&
                           (body_edits || edit->fresh < edit->content);
        if (!same_subject && !in_body(c, from, c->newcomer.header.terms, 2))
            return 1;
        /* The rest of the title may be a site's name, which its boilerplate has too. */
        if (!same_subject && !body_edits && edit->fresh >= 3 && !edit->inserted &&
            !in_body(c, edit->from, edit->to, 1))
            return 1;
    }
    return 0;
}

/* Whether an edit is in a sentence that is half fresh, put together anew around a fresh term, or
 * mostly inserted. Names and years count only where they replace something:
 * a dateline adds no news. */
static int makes_sentence(const fs_comparison *c, const fs_edit *edit, const fs_limits *limits)
{
    uint32_t at = edit->from, news = 0;
    int appended = edit->inserted && fs_size_of(edit) >= 4 && is_break(c, edit->to);
    while (!appended && at > FS_BREAK_TERMS && !(fs_term_at(c, at) & FS_TERM_OPENS))
        at--;
    while (at < edit->to) {
        uint32_t size = 0, content = 0, plain = 0, fresh = 0, kept = 0, figures = 0;
        do {
            fs_term term = fs_term_at(c, at);
            int named = fs_kind_of(term) >= FS_KIND_NAME || fs_kind_of(term) == FS_KIND_YEAR;
            size++;
            figures += fs_kind_of(term) == FS_KIND_FIGURE;
            content += fs_is_content(term);
            plain += fs_is_content(term) && !named;
            kept += !!(c->marks[at] & FS_MARK_KEPT);
            fresh += c->marks[at] & FS_MARK_FRESH && !(named && edit->inserted);
            news += c->marks[at] & FS_MARK_FRESH && !named;
        } while (++at < c->newcomer.header.terms && !(fs_term_at(c, at) & FS_TERM_OPENS));
        int recast = fresh && size > 1 && !(edit->inserted && limits->asides) &&
                     (fresh * 2 >= content || kept * (c->edit_count == 1 ? 2 : 4) < size);
        int added = edit->inserted && kept * 2 < size && plain >= 2;
        /* A retyped record heads or notes its figures in other words. */
        if (figures && fresh <= 2 && fs_is_record(c) && c->edit_count > 1)
            continue;
        if (!edit->notice &&
            (fresh >= limits->sentence_fresh || recast || (added && !limits->asides)))
            return 1;
    }
    return edit->notice && news > LONGEST_NOTICE;
}

/* The newcomer says something more, or says that it corrects or updates. */
static int new_sentence(const fs_comparison *c, const fs_limits *limits)
{
    int reworded = fs_is_reworded(c, limits);
    FS_EACH_EDIT (c, edit) {
        for (uint32_t i = edit->from; i < edit->to; i++)
            if (fs_kind_of(fs_term_at(c, i)) == FS_KIND_REVISION && c->marks[i] & FS_MARK_FRESH)
                return 1;
        if (!edit->title && (edit->inserted || !reworded) && makes_sentence(c, edit, limits))
            return 1;
    }
    return 0;
}

/* Where names and opposites cannot be told, words may only be put in or taken out. */
static int swapped_word(const fs_comparison *c, const fs_limits *limits)
{
    int legible = c->newcomer.header.legible && c->parent.header.legible;
    if (legible ? limits->swaps_in_legible : limits->swaps_in_any)
        return 0;
    int removed = !c->edit_count;
    FS_EACH_EDIT (c, edit) {
        if (edit->inserted || edit->notice)
            continue;
        uint32_t size = fs_size_of(edit);
        if (edit->title ? edit->fresh && size <= 2 : size && !fs_is_one_cut(c))
            return 1;
        removed |= !edit->title;
    }
    /* A swap looks like a deletion when the parent has the new phrase somewhere else. */
    return removed && c->lost == 0;
}

fs_rule fs_apply_rules(fs_comparison *c, const fs_limits *limits)
{
    if (short_text(c, limits))
        return FS_SHORT_TEXT;
    if (new_words(c, limits) || fs_match_facts(c))
        return FS_NEW_WORDS;
    fs_rule changed = fs_changed_fact(c, limits);
    if (changed)
        return changed;
    if (changed_title(c))
        return FS_CHANGED_TITLE;
    if (new_sentence(c, limits))
        return FS_NEW_SENTENCE;
    return swapped_word(c, limits) ? FS_SWAPPED_WORD : FS_NO_RULE;
}
