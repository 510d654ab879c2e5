/* The stored parts of entries that a decision reads. It asks for them and never fetches them. */
#ifndef FS_RECORDS_H
#define FS_RECORDS_H

#include <string.h>

#include "index.h"

/* Appends bytes. 0, or -1 when out of memory. */
static inline int fs_push(fs_buffer *buffer, const void *bytes, size_t size)
{
    void *place = fs_reserve(buffer, size);
    if (!place)
        return -1;
    memcpy(place, bytes, size);
    buffer->size += size;
    return 0;
}

typedef struct {
    uint64_t number, source, simhash;
    int64_t time, position;
    const uint8_t *digest; /* NULL while wanted, and for an entry that has been swept */
    const uint8_t *sketch;
    size_t sketch_size;
    int32_t document; /* its place in the batch being decided, or -1 */
} fs_record;

/* All zeros is empty. */
typedef struct {
    fs_buffer records;
    fs_keymap places;
    fs_buffer wanted; /* numbers, for the last records in the list */
    int failed;       /* out of memory */
} fs_records;

void fs_records_free(fs_records *records);

/* Copies out the record and returns 1; else returns 0, and wants it unless it is known gone. */
int fs_records_get(fs_records *records, uint64_t number, fs_record *record);

/* Only while nothing is wanted. */
void fs_records_put(fs_records *records, const fs_head *head, int32_t document,
                    const fs_prints *prints);

/* Answers all that is wanted, in order: head, digest and sketch end to end, or size 0 for gone. */
fs_status fs_records_supply(fs_records *records, const char *bytes, const uint32_t *sizes);

#endif
