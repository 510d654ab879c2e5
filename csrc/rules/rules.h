/* The rules that save a near miss from being dropped. docs/accuracy.md describes them. */
#ifndef FS_RULES_H
#define FS_RULES_H

#include "edits.h"
#include "verify.h"

typedef enum {
    FS_NO_RULE,
    FS_SHORT_TEXT,
    FS_NEW_WORDS,
    FS_CHANGED_FIGURE,
    FS_CHANGED_NEGATION,
    FS_CHANGED_NAME,
    FS_CHANGED_FACT,
    FS_CHANGED_TITLE,
    FS_NEW_SENTENCE,
    FS_SWAPPED_WORD,
} fs_rule;

/* All that the strictness setting changes. */
typedef struct {
    uint32_t similarity;     /* in percent: under it, two texts are unrelated */
    int outline_reach;       /* outlines differ in 128 * (1 - similarity) bits, give or take 10 */
    uint32_t fresh_percent;  /* of the body's content terms may be fresh */
    uint32_t sentence_fresh; /* so many fresh terms make a sentence new, however long it is */
    uint32_t edits_a_doubt;  /* so many edits excuse one doubtful change of fact; 0: none do */
    int asides;              /* whether a sentence with fewer fresh terms may be added */
    int swaps_in_legible, swaps_in_any; /* whether plain words may be swapped */
} fs_limits;

extern const fs_limits fs_limits_for[];

/* The first rule that saves the newcomer, once its edits are found. */
fs_rule fs_apply_rules(fs_comparison *c, const fs_limits *limits);

/* The rule, if any, that the unmatched facts call for. */
fs_rule fs_changed_fact(const fs_comparison *c, const fs_limits *limits);

/* Someone put the text in other words, so that small shifts of sense are to be expected. */
static inline int fs_is_reworded(const fs_comparison *c, const fs_limits *limits)
{
    return limits->edits_a_doubt && c->rewordings >= 3;
}

/* Several figures that agree show that two texts tell of one event, as many words would. */
static inline int fs_is_record(const fs_comparison *c)
{
    return c->figures >= 4 && c->figures * 10 >= c->newcomer.header.terms;
}

/* One stretch of ten characters or more was taken out, leaving at most the stump of a word. */
static inline int fs_is_one_cut(const fs_comparison *c)
{
    int16_t shorter = (int16_t)(c->parent.header.characters - c->newcomer.header.characters);
    return c->edit_count == 1 && fs_size_of(c->edits) <= 1 && c->lost >= 2 && shorter >= 10;
}

/* Whether the newcomer has this term's value in a title or, if not `title`, in its body. */
static inline int fs_appears(const fs_comparison *c, fs_term term, int title)
{
    fs_term wanted = (term & ~0xffu) | (title ? FS_TERM_TITLE : 0);
    for (uint32_t i = 0; i < c->newcomer.header.terms; i++)
        if ((fs_term_at(c, i) & (~0xffu | FS_TERM_TITLE)) == wanted)
            return 1;
    return 0;
}

#endif
