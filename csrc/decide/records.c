#include "records.h"

#include <string.h>

#define DIGEST_SIZE 32

void fs_records_free(fs_records *records)
{
    free(records->records.bytes);
    free(records->wanted.bytes);
    fs_keymap_free(&records->places);
}

static fs_record *add(fs_records *records, uint64_t number)
{
    uint32_t place = (uint32_t)(records->records.size / sizeof(fs_record));
    fs_record *record = fs_reserve(&records->records, sizeof *record);
    if (!record || fs_keymap_add(&records->places, fs_key(0, 0, number), place)) {
        records->failed = 1;
        return NULL;
    }
    records->records.size += sizeof *record;
    *record = (fs_record){.number = number, .document = -1};
    return record;
}

static fs_record *find(const fs_records *records, uint64_t number)
{
    uint32_t places[FS_KEY_DEPTH];
    for (int i = fs_keymap_find(&records->places, fs_key(0, 0, number), places); i--;) {
        fs_record *record = (fs_record *)records->records.bytes + places[i];
        if (record->number == number)
            return record;
    }
    return NULL;
}

int fs_records_get(fs_records *records, uint64_t number, fs_record *record)
{
    const fs_record *known = find(records, number);
    if (known) {
        *record = *known;
        return record->digest != NULL;
    }
    records->failed |= !add(records, number) || fs_push(&records->wanted, &number, sizeof number);
    return 0;
}

void fs_records_put(fs_records *records, const fs_head *head, int32_t document,
                    const fs_prints *prints)
{
    const fs_print *print = &prints->prints[document];
    fs_record *record = add(records, head->number);
    if (!record)
        return;
    record->source = head->source;
    record->position = head->position;
    record->time = head->time;
    record->simhash = head->simhash;
    record->document = document;
    record->digest = print->digest;
    record->sketch = print->sketch_size ? prints->sketches + print->sketch_at : NULL;
    record->sketch_size = print->sketch_size;
}

fs_status fs_records_supply(fs_records *records, const int64_t *words, const fs_text *blobs,
                            size_t count)
{
    for (size_t i = 0; i < count; i++, blobs += 2) {
        fs_record *record = find(records, (uint64_t)words[i]);
        if (!record || blobs[0].size != DIGEST_SIZE)
            return FS_DAMAGED;
        record->source = (uint64_t)words[count + i];
        record->position = words[2 * count + i];
        record->time = words[3 * count + i];
        record->simhash = (uint64_t)words[4 * count + i];
        record->digest = (const uint8_t *)blobs[0].bytes;
        record->sketch = (const uint8_t *)blobs[1].bytes;
        record->sketch_size = blobs[1].size;
    }
    records->wanted.size = 0;
    return FS_OK;
}
