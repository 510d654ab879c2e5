/* The rules that save a near miss from being dropped. docs/accuracy.md describes them. */
#ifndef FS_RULES_H
#define FS_RULES_H

#include "edits.h"
#include "verify.h"

/* Stored verdicts hold the names, which fs_saving_rule gives. */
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

/* The first rule that saves the newcomer, once its edits are found. */
fs_rule fs_apply_rules(fs_comparison *c, fs_strictness strictness);

#endif
