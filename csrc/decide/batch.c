#include "batch.h"

#include <stdlib.h>
#include <string.h>

#include "base/sha256.h"

int64_t fs_handle(const char *bytes, size_t size)
{
    uint8_t digest[32];
    int64_t handle;
    fs_sha256(bytes, size, digest);
    memcpy(&handle, digest, sizeof handle);
    return handle ? handle : 1;
}

static void describe(fs_head *head, const fs_print *print, uint32_t url)
{
    head->simhash = print->simhash;
    memcpy(&head->digest, print->digest, sizeof head->digest);
    memcpy(head->outline, print->outline, sizeof print->outline);
    memcpy(head->keys, print->keys, sizeof print->keys);
    head->key_count = print->key_count;
    if (url && head->key_count)
        head->keys[head->key_count++] = url;
}

fs_batch *fs_batch_new(const fs_prints *prints, const char *actions, const uint32_t *scopes,
                       const int64_t *times, const uint64_t *sources, const int64_t *positions,
                       int replayable, const uint32_t *urls, const char *ids, const char *keys,
                       const int32_t *key_sizes)
{
    size_t count = prints->count;
    fs_batch *batch = calloc(1, sizeof *batch + count * (sizeof(fs_head) + sizeof(uint32_t) + 1));
    if (!batch)
        return NULL;
    batch->count = prints->count;
    batch->prints = prints;
    batch->heads = (fs_head *)(batch + 1);
    batch->scopes = (uint32_t *)(batch->heads + count);
    batch->actions = (uint8_t *)(batch->scopes + count);

    for (size_t i = 0; i < count; i++) {
        fs_head *head = &batch->heads[i];
        const fs_print *print = &prints->prints[i];
        batch->scopes[i] = scopes ? scopes[i] : 0;
        fs_action action = actions ? (fs_action)actions[i] : FS_JUDGE;
        batch->actions[i] = action == FS_JUDGE && print->empty ? FS_PASS : (uint8_t)action;
        batch->passed += batch->actions[i] == FS_PASS;
        if (batch->actions[i] == FS_JUDGE)
            describe(head, print, urls ? urls[i] : 0);
        head->time = times[i];
        head->source = sources[i];
        head->position = positions[i];
        head->replayable = replayable != 0;

        size_t id_size = strlen(ids);
        if (id_size)
            head->handles[FS_BY_ID] = (uint64_t)fs_handle(ids, id_size);
        ids += id_size + 1;
        if (key_sizes && key_sizes[i] >= 0) {
            head->handles[FS_BY_KEY] = (uint64_t)fs_handle(keys, (size_t)key_sizes[i]);
            keys += key_sizes[i];
        }
    }
    return batch;
}

void fs_batch_free(fs_batch *batch)
{
    free(batch);
}
