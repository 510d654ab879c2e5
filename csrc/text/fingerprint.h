/* A document's fingerprint: all that is kept of its text. */
#ifndef FS_FINGERPRINT_H
#define FS_FINGERPRINT_H

#include "base/buffer.h"

/* python: begin */
#define FS_SCHEME 1
#define FS_MAX_KEYS 18
#define FS_TIGHT_KEYS 3 /* the first keys of a text, which stay rare among copies of a template */
#define FS_OUTLINE_WORDS 4

typedef enum {
    FS_EXACT,   /* digest and simhash; matched by digest */
    FS_SIMHASH, /* the same; also matched by Hamming distance */
    FS_TEXT,    /* with keys, outline and sketch, for the verified rule */
    FS_TITLE    /* a URL, a host and a title: the digest is of the URL alone */
} fs_method;

typedef struct {
    fs_method method;
    int fold_digits; /* in long fields only */
    uint32_t fields;
    const char *const *names; /* of the fields, for the digest */
} fs_recipe;

typedef struct {
    uint8_t digest[32];
    uint64_t simhash;
    uint64_t outline[FS_OUTLINE_WORDS]; /* kept in memory, to rank candidates by Hamming distance */
    uint32_t keys[FS_MAX_KEYS];         /* documents that share one are candidates */
    uint64_t sketch_at;                 /* kept on disk, to verify a candidate */
    uint32_t sketch_size;
    uint32_t trace_size; /* follows the sketch and is never stored: only a newcomer needs it */
    uint8_t key_count;
    uint8_t empty; /* every field is white space: nothing else is set */
} fs_print;

typedef struct {
    uint32_t count;
    fs_print *prints;
    uint8_t *sketches;
    size_t sketches_size;
} fs_prints;

/* Fingerprints `count` documents. `values` has every field, a document at a time. NULL when out of
 * memory. */
fs_prints *fs_fingerprint(const fs_recipe *recipe, const fs_text *values, uint32_t count);
void fs_prints_free(fs_prints *prints);
/* python: end */

#endif
