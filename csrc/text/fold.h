/* Folds away case, width and composition, and gives each byte of the result a kind. */
#ifndef FS_FOLD_H
#define FS_FOLD_H

#include "tokens.h"

/* A kind's high bits say where tokens start and end; its low bits are the token's flags. */
enum {
    FS_KIND_LETTER = 0x80, /* a run of these is a word */
    FS_KIND_HEAD = 0x40,   /* starts any other token */
    FS_KIND_TAIL = 0x20,   /* continues it */
    FS_KIND_STOP = 0x10,   /* a gap that ends a sentence */
    FS_KIND_FLAGS = 0x0f,
    FS_KIND_DIGIT = FS_KIND_HEAD | FS_FIGURE,
    FS_KIND_SYMBOL = FS_KIND_HEAD | FS_SYMBOL,
};

/* Both buffers always have this much room past their size. */
enum { FS_FOLD_SLACK = 128 };

extern const uint8_t fs_ascii_kinds[128];

static inline uint8_t fs_fold_ascii(uint8_t byte)
{
    return byte | (fs_ascii_kinds[byte] & FS_CAPITAL) << 4;
}

/* Appends the text and a newline to `folded`, and as many kinds to `kinds`. 0, or -1 when out of
 * memory. Clears `canonical` unless the text is sure to be NFC and has only ASCII white space,
 * which spares the digest reading each character again. */
int fs_fold(fs_buffer *folded, fs_buffer *kinds, fs_text text, int *canonical);

#endif
