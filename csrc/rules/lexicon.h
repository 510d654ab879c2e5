/* The words whose meaning matters to verification. docs/sketches.md says how they are used. */
#ifndef FS_LEXICON_H
#define FS_LEXICON_H

#include <stdint.h>

/* What a term does in its text. From FS_KIND_FIGURE up, a term is a fact. */
typedef enum {
    FS_KIND_PLAIN,
    FS_KIND_FUNCTION, /* "the", "also" */
    FS_KIND_BREAK,    /* between fields */
    FS_KIND_NOTICE,   /* marks a byline or a footer */
    FS_KIND_REVISION, /* announces a correction or an update */
    FS_KIND_SKIPPED,  /* part of a time stamp, or a scale word that joined its figure */
    FS_KIND_FIGURE = 7,
    FS_KIND_YEAR,
    FS_KIND_EXACT, /* millions written in full, which follow their rounded figure */
    FS_KIND_UNIT,
    FS_KIND_DATE,
    FS_KIND_RELATIVE, /* "tomorrow" */
    FS_KIND_NEGATION,
    FS_KIND_POLAR,     /* has an opposite */
    FS_KIND_COUNTED,   /* follows a figure, and so may be its unit */
    FS_KIND_NAME = 16, /* plus four bits of its first letter */
} fs_kind;

/* How a word bears on its neighbours. */
typedef enum {
    FS_ROLE_NONE,
    FS_ROLE_MONTH,
    FS_ROLE_CLOCK,  /* goes with a date or a time: "pm", "GMT", "Tuesday" */
    FS_ROLE_SCALE,  /* "million" */
    FS_ROLE_CUE,    /* introduces a time stamp */
    FS_ROLE_AGO,    /* ends one */
    FS_ROLE_OPENER, /* marks a notice when it opens a sentence */
    FS_ROLE_SUFFIX, /* the t of "isn't", the th of "4th" */
} fs_role;

/* Words that are spelt in several ways have the kind, the role and the value of the first. */
typedef struct {
    fs_kind kind;
    fs_role role;
    const char *words; /* spaces part the words, and = the spellings */
} fs_word_list;

/* Ends with an empty list. A word's first appearance counts. */
extern const fs_word_list fs_word_lists[];

/* An entry is value << 8 | role << 5 | kind. A slot puts the low half of the hash above it. */
#define FS_LEXICON_SLOTS 4096
typedef struct {
    uint64_t slots[FS_LEXICON_SLOTS];
} fs_lexicon;

/* Built on first use. NULL when out of memory. */
const fs_lexicon *fs_the_lexicon(void);

static inline uint32_t fs_lexicon_slot(uint64_t hash, int choice)
{
    return (uint32_t)(hash >> (choice ? 48 : 32)) % FS_LEXICON_SLOTS;
}

/* The entry for a token's hash; for a word not listed, a plain one with its own value. */
static inline uint32_t fs_look_up(const fs_lexicon *lexicon, uint64_t hash)
{
    /* The slot that has this hash, if any, is left with nothing above its entry. */
    uint64_t first = lexicon->slots[fs_lexicon_slot(hash, 0)] ^ hash << 32;
    uint64_t second = lexicon->slots[fs_lexicon_slot(hash, 1)] ^ hash << 32;
    uint64_t least = first < second ? first : second;
    return least >> 32 ? (uint32_t)hash & 0xffffff00 : (uint32_t)least;
}

/* Scripts without spaces list words of two characters under this hash. */
static inline uint64_t fs_pair_hash(uint64_t first, uint64_t second)
{
    return first * 0x9e3779b97f4a7c15 + second;
}

static inline fs_role fs_role_of(uint32_t entry)
{
    return (fs_role)(entry >> 5 & 7);
}

#endif
