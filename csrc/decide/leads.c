#include "leads.h"

/* Two bits stand for all the keys with one remainder: one for any, and one for several. */
typedef struct {
    uint32_t once, again;
} sightings;

static size_t list_keys(const fs_batch *batch, const uint64_t *last_numbers, uint32_t *keys)
{
    size_t count = 0;
    for (uint32_t at = 0; at < batch->count; at++) {
        const fs_head *head = &batch->heads[at];
        uint64_t scope = fs_scope_of(last_numbers[batch->scopes[at]]);
        for (int i = 0; i < head->key_count; i++) {
            uint32_t key = fs_key(scope, FS_SIMILAR, head->keys[i]);
            keys[count++] = key + !key; /* as a keymap does */
        }
    }
    return count;
}

int64_t fs_find_leads(const fs_index *index, const fs_batch *batch, const uint64_t *last_numbers,
                      fs_leads *leads)
{
    size_t most = (size_t)batch->count * FS_HEAD_KEYS, words = 16;
    while (words * 4 < most)
        words *= 2;
    sightings *seen = malloc(words * sizeof *seen + most * (sizeof(uint32_t) + 1));
    if (!seen)
        return -1;
    memset(seen, 0, words * sizeof *seen);
    uint32_t *key = (uint32_t *)(seen + words);
    uint8_t *below = (uint8_t *)(key + most);
    size_t count = list_keys(batch, last_numbers, key);
    fs_keymap_has_all(&index->similar, key, count, below);
    for (size_t i = 0; i < count; i++) {
        sightings *word = &seen[key[i] / 32 & (words - 1)];
        word->again |= word->once & 1u << key[i] % 32;
        word->once |= 1u << key[i] % 32;
    }

    int64_t shared = 0;
    for (uint32_t at = 0; at < batch->count; at++) {
        fs_leads own = {0, 0};
        for (int i = 0; i < batch->heads[at].key_count; i++, key++) {
            own.below |= (uint32_t)*below++ << i;
            own.beside |= (seen[*key / 32 & (words - 1)].again >> *key % 32 & 1) << i;
        }
        leads[at] = own;
        shared += __builtin_popcount(own.beside);
    }
    free(seen);
    return shared;
}
