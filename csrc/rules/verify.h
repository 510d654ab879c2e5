/* Whether a newcomer only repeats an earlier document, told from their two sketches. */
#ifndef FS_VERIFY_H
#define FS_VERIFY_H

#include "text/fingerprint.h"

/* python: begin */
typedef enum { FS_LOOSE, FS_NORMAL, FS_STRICT } fs_strictness;

typedef struct {
    uint8_t repeat;
    uint8_t saved_by; /* the rule that saved a near miss; 0 for a repeat or an unrelated text */
    float similarity;
} fs_finding;

/* `newcomer` is a sketch followed by its trace; `parent` is a sketch. One that is cut short is
 * never a repeat, and none is read past its size. */
fs_finding fs_verify(const uint8_t *newcomer, size_t newcomer_size, const uint8_t *parent,
                     size_t parent_size, fs_strictness strictness);

/* The name of a saving rule, from 1 up; NULL past the last. */
const char *fs_saving_rule(int saved_by);
/* python: end */

/* Candidates whose outlines differ in more bits than this are not worth reading from disk. */
int fs_outline_reach(fs_strictness strictness);

#endif
