/* Tells a time stamp, which says when a text was issued, from a date that the text reports. */
#ifndef FS_STAMPS_H
#define FS_STAMPS_H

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

/* Marks as skipped the time stamp, if any, that the figure at `at` is part of. */
void fs_skip_stamp(const fs_field *field, uint32_t at);

/* Whether `byte` lies between a token, which is not the text's first, and the one before it. */
static inline int fs_parted_by(const fs_tokens *tokens, uint32_t at, uint8_t byte)
{
    for (uint32_t i = tokens->ends[at - 1]; i < tokens->starts[at]; i++)
        if (tokens->text[i] == byte)
            return 1;
    return 0;
}

#endif
