#include "judge.h"

#include <string.h>

fs_judge *fs_judge_new(const fs_index *index, const fs_batch *batch, const fs_policy *policy,
                       const uint64_t *last_numbers, uint32_t scopes, uint64_t token)
{
    fs_judge *judge = calloc(1, sizeof *judge + scopes * sizeof(uint64_t) +
                                    batch->count * (sizeof(uint64_t) + sizeof(uint32_t)));
    if (!judge || !(judge->index = fs_index_on(index, batch->count))) {
        free(judge);
        return NULL;
    }
    judge->batch = batch;
    judge->policy = *policy;
    judge->token = token;
    judge->scopes = scopes;
    judge->last_numbers = memcpy(judge + 1, last_numbers, scopes * sizeof *last_numbers);
    judge->stored_as = judge->last_numbers + scopes;
    judge->absent = (uint32_t *)(judge->stored_as + batch->count);
    judge->choice = FS_NOT_CHOSEN;
    return judge;
}

void fs_judge_free(fs_judge *judge)
{
    if (!judge)
        return;
    fs_index_free(judge->index);
    fs_records_free(&judge->records);
    free(judge->notes.bytes);
    free(judge->entries.bytes);
    free(judge->heads.bytes);
    free(judge->scratch.bytes);
    free(judge);
}

void fs_judge_neighbours(fs_judge *judge, const fs_neighbour *neighbours, size_t count)
{
    judge->neighbours = neighbours;
    judge->neighbour_count = count;
}

void fs_judge_undelivered(fs_judge *judge, const fs_undelivered *ranges, size_t count)
{
    judge->undelivered = ranges;
    judge->undelivered_count = count;
}

fs_status fs_judge_supply(fs_judge *judge, const char *records, const uint32_t *sizes)
{
    return fs_records_supply(&judge->records, records, sizes);
}

void fs_judge_choose(fs_judge *judge, int hit)
{
    judge->choice = hit;
}

static fs_text contents(const fs_buffer *buffer)
{
    return (fs_text){(const char *)buffer->bytes, buffer->size};
}

fs_text fs_judge_output(const fs_judge *judge, fs_output which)
{
    switch (which) {
    case FS_NOTES:
        return contents(&judge->notes);
    case FS_ENTRIES:
        return contents(&judge->entries);
    case FS_HEADS:
        return contents(&judge->heads);
    case FS_WANTED:
        return contents(&judge->records.wanted);
    case FS_HITS:
        return (fs_text){(const char *)judge->hits, (size_t)judge->hit_count * sizeof(fs_note)};
    default:
        return (fs_text){(const char *)judge->last_numbers, judge->scopes * sizeof(uint64_t)};
    }
}

void fs_judge_append(fs_judge *judge, uint32_t scope, fs_head *head, fs_kind kind)
{
    const fs_print *print = &judge->batch->prints->prints[judge->next];
    head->number = ++judge->last_numbers[scope];
    head->token = judge->token;
    head->kind = (uint8_t)kind;
    if (kind != FS_NOVEL)
        head->key_count = 0;

    fs_entry entry = {.number = (int64_t)head->number,
                      .time = head->time,
                      .position = head->position,
                      .simhash = (int64_t)head->simhash,
                      .head_at = judge->heads.size,
                      .head_end = judge->heads.size + fs_head_size(head),
                      .document = judge->next,
                      .kind = kind};
    if (kind == FS_NOVEL || kind == FS_DROPPED) {
        memcpy(entry.digest, print->digest, sizeof entry.digest);
        fs_records_put(&judge->records, head, (int32_t)judge->next, judge->batch->prints);
    }
    if (kind == FS_NOVEL) {
        entry.sketch_at = print->sketch_at;
        entry.sketch_end = print->sketch_at + print->sketch_size;
        judge->stored_as[judge->next] = head->number;
    }
    judge->failed |= fs_push(&judge->entries, &entry, sizeof entry) ||
                     fs_push(&judge->heads, head, fs_head_size(head)) ||
                     fs_index_add(judge->index, head);
}

void fs_judge_note(fs_judge *judge, fs_note note)
{
    note.document = judge->next;
    judge->failed |= fs_push(&judge->notes, &note, sizeof note) != 0;
}

int fs_judge_record(fs_judge *judge, uint64_t number, fs_record *record)
{
    if (fs_records_get(&judge->records, number, record))
        return 1;
    judge->lacking |= judge->records.wanted.size != 0;
    return 0;
}
