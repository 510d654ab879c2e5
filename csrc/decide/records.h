/* The stored parts of entries that a decision reads. It asks for them and never fetches them. */
#ifndef FS_RECORDS_H
#define FS_RECORDS_H

#include "index.h"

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
    fs_buffer wanted; /* numbers */
    int failed;       /* out of memory */
} fs_records;

void fs_records_free(fs_records *records);

/* Copies out the record and returns 1; else returns 0, and wants it unless it is known gone. */
int fs_records_get(fs_records *records, uint64_t number, fs_record *record);

/* Only while nothing is wanted. */
void fs_records_put(fs_records *records, const fs_head *head, int32_t document,
                    const fs_prints *prints);

/* As fs_judge_supply. */
fs_status fs_records_supply(fs_records *records, const int64_t *words, const fs_text *blobs,
                            size_t count);

#endif
