/* Turns tokens into terms: a short hash of each word, with what the word does in its text. */
#ifndef FS_TERMS_H
#define FS_TERMS_H

#include "text/tokens.h"
#include "lexicon.h"

/* value << 8 | flags | kind */
typedef uint32_t fs_term;

enum {
    FS_TERM_KIND = 31,
    FS_TERM_OPENS = 32, /* a sentence */
    FS_TERM_TITLE = 64, /* in a short field beside a long one */
};

#define FS_TERM_OPPOSITE 0x80000000u /* all that "unfair" differs in from "fair" */
#define FS_TERM_HEAD 0x001f8000u     /* alike in unlisted words that start with the same letters */

#define FS_BREAK_TERMS 2  /* before, between and after the fields */
#define FS_SHORT_WORDS 60 /* Under this length every word matters, time stamps included. */

typedef struct {
    fs_term *terms;
    uint32_t count;
    uint32_t body;  /* terms that are neither breaks nor in a title */
    uint32_t words; /* the text's length, counting two unspaced characters as one */
    int legible;    /* English in mixed case, whose names and opposites can be told */
} fs_terms;

static inline size_t fs_terms_room(const fs_tokens *tokens)
{
    return 4 * (size_t)tokens->count + FS_BREAK_TERMS * ((size_t)tokens->fields + 1) + 1;
}

/* `terms->terms` has room for fs_terms_room: what the terms leave of it is scratch. */
void fs_find_terms(const fs_lexicon *lexicon, const fs_tokens *tokens, fs_terms *terms);

static inline uint32_t fs_value(fs_term term)
{
    return term >> 8;
}

static inline fs_kind fs_kind_of(fs_term term)
{
    return (fs_kind)(term & FS_TERM_KIND);
}

static inline fs_term fs_with_kind(fs_term term, unsigned kind)
{
    return (term & ~(fs_term)FS_TERM_KIND) | kind;
}

static inline int fs_is_fact(fs_term term)
{
    return fs_kind_of(term) >= FS_KIND_FIGURE;
}

static inline int fs_is_content(fs_term term)
{
    return ((term - FS_KIND_FUNCTION) & FS_TERM_KIND) > FS_KIND_BREAK - FS_KIND_FUNCTION;
}

#endif
