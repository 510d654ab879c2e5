/* The stored head of an entry: the part of it that the index is built from. */
#ifndef FS_ENTRY_H
#define FS_ENTRY_H

#include "text/fingerprint.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "heads are stored as they lie in memory, which the format fixes as little-endian"
#endif

/* python: begin */
/* An entry's number is its scope's id, shifted by this, plus its place in the scope's log. */
#define FS_SEQUENCE_BITS 36

/* Heads are stored end to end in blocks. Those of one block share a commit, and all but this many
 * bits of their numbers. */
#define FS_BLOCK_BITS 10
#define FS_HEAD_KEYS 20

typedef enum {
    FS_NOVEL,
    FS_DROPPED,
    FS_TOMBSTONE, /* a request to forget; it ends the history of its id or key */
    FS_FORGET     /* takes one novel entry out of matching */
} fs_kind;

enum { FS_BY_ID, FS_BY_KEY };

/* Stored up to `outline` when there are no keys, else up to the last key. */
typedef struct {
    uint64_t number;
    int64_t time;    /* milliseconds since 1970 */
    uint64_t source; /* with `position`, the origin */
    int64_t position;
    uint64_t handles[2]; /* hashes of the id and of the Kafka key; 0 for none */
    uint64_t simhash;    /* for FS_FORGET, the number of the entry forgotten */
    uint32_t digest;     /* its first four bytes */
    uint8_t kind;
    uint8_t replayable; /* the origin may be read again, and then gets the same verdict */
    uint16_t key_count;
    uint64_t outline[FS_OUTLINE_WORDS];
    uint32_t keys[FS_HEAD_KEYS]; /* the fingerprint's, and one for the URL */
} fs_head;

/* Takes the heads with these rising numbers out of a block. Returns the size left, or -1 if the
 * block is damaged. */
int64_t fs_heads_remove(char *heads, size_t size, const uint64_t *numbers, size_t count);
/* python: end */

_Static_assert(sizeof(fs_head) == 176 && FS_MAX_KEYS < FS_HEAD_KEYS, "the stored format fixes the layout");

/* In place of a tombstone's simhash: readers have a version of the document that was not judged. */
#define FS_UNKNOWN_VERSION 1

/* Whether an entry with an identity stands for what readers have, until another replaces it. */
static inline int fs_is_version(fs_kind kind, uint64_t simhash)
{
    return kind == FS_NOVEL || (kind == FS_TOMBSTONE && simhash == FS_UNKNOWN_VERSION);
}

static inline size_t fs_head_size(const fs_head *head)
{
    return head->key_count ? offsetof(fs_head, keys) + sizeof(uint32_t) * head->key_count
                           : offsetof(fs_head, outline);
}

static inline uint64_t fs_scope_of(uint64_t number)
{
    return number >> FS_SEQUENCE_BITS;
}

/* Copies the head that `bytes` begins with and returns its size, or 0 if it is damaged. */
size_t fs_head_read(fs_head *head, const char *bytes, size_t size);

#endif
