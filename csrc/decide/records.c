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

static void copy_head(fs_record *record, const fs_head *head)
{
    record->source = head->source;
    record->position = head->position;
    record->time = head->time;
    record->simhash = head->simhash;
}

int fs_records_get(fs_records *records, uint64_t number, fs_record *record)
{
    uint32_t places[FS_KEY_DEPTH];
    for (int i = fs_keymap_find(&records->places, fs_key(0, 0, number), places); i--;) {
        *record = ((const fs_record *)records->records.bytes)[places[i]];
        if (record->number == number)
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
    copy_head(record, head);
    record->document = document;
    record->digest = print->digest;
    record->sketch = print->sketch_size ? prints->sketches + print->sketch_at : NULL;
    record->sketch_size = print->sketch_size;
}

fs_status fs_records_supply(fs_records *records, const char *bytes, const uint32_t *sizes)
{
    size_t count = records->wanted.size / sizeof(uint64_t);
    fs_record *record = (fs_record *)(records->records.bytes + records->records.size) - count;
    for (size_t i = 0; i < count; bytes += sizes[i++], record++) {
        if (!sizes[i])
            continue;
        fs_head head;
        size_t taken = fs_head_read(&head, bytes, sizes[i]);
        if (!taken || head.number != record->number || sizes[i] - taken < DIGEST_SIZE)
            return FS_DAMAGED;
        copy_head(record, &head);
        record->digest = (const uint8_t *)bytes + taken;
        record->sketch = record->digest + DIGEST_SIZE;
        record->sketch_size = sizes[i] - taken - DIGEST_SIZE;
    }
    records->wanted.size = 0;
    return FS_OK;
}
