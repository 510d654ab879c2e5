/* A field on its way from tokens to terms, as terms.c, amounts.c and stamps.c share it. */
#ifndef FS_FIELD_H
#define FS_FIELD_H

#include "terms.h"

/* One field, with a term for each of its tokens. */
typedef struct {
    const fs_lexicon *lexicon;
    const fs_tokens *tokens;
    uint32_t first, end; /* its tokens */
    int title;
    int cased;      /* in mixed case, so that a capital means something */
    fs_term *terms; /* indexed like the tokens */
    int cued;       /* it has a word such as "updated" or "ago" */
} fs_field;

/* Takes time stamps out of a long text, and joins each of these figures with its scale word. */
void fs_read_figures(const fs_field *field, const uint32_t *figures, uint32_t count, int is_long);

/* For "$2,303,000", the value of "$2.3 million"; 0 for a figure of any other shape. */
uint32_t fs_rounded(const fs_field *field, uint32_t at);

/* Gives a term the sense of the punctuation that touches it: "BBB-", "(1.5)", "!=", "<a@b.org>". */
void fs_read_punctuation(const fs_field *field, uint32_t at);

/* Marks as skipped the time stamp, if any, that the figure at `at` is part of. */
void fs_skip_stamp(const fs_field *field, uint32_t at);

/* The value of a folded word, placed as in a term. */
static inline uint32_t fs_value_of(const fs_field *field, const void *word, size_t size)
{
    return fs_look_up(field->lexicon, fs_hash(word, size)) & 0xffffff00;
}

/* Whether `byte` lies between a token, which is not the text's first, and the one before it. */
static inline int fs_parted_by(const fs_tokens *tokens, uint32_t at, uint8_t byte)
{
    for (uint32_t i = tokens->ends[at - 1]; i < tokens->starts[at]; i++)
        if (tokens->text[i] == byte)
            return 1;
    return 0;
}

#endif
