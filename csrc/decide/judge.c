#include "judge.h"

#include "leads.h"

fs_judge *fs_judge_new(const fs_index *index, const fs_batch *batch, const fs_policy *policy,
                       const uint64_t *last_numbers, uint32_t scopes)
{
    fs_judge *judge = calloc(1, sizeof *judge + scopes * sizeof(uint64_t) +
                                    batch->count * (sizeof(uint64_t) + sizeof(fs_leads)));
    if (!judge)
        return NULL;
    judge->batch = batch;
    judge->policy = *policy;
    judge->scopes = scopes;
    judge->last_numbers = memcpy(judge + 1, last_numbers, scopes * sizeof *last_numbers);
    judge->stored_as = judge->last_numbers + scopes;
    judge->leads = (fs_leads *)(judge->stored_as + batch->count);
    judge->choice = FS_NOT_CHOSEN;
    int64_t shared = fs_find_leads(index, batch, last_numbers, judge->leads);
    if (shared < 0 || !(judge->index = fs_index_on(index, batch->count, (size_t)shared)) ||
        !fs_reserve(&judge->entries, batch->count * sizeof(fs_entry)) ||
        !fs_reserve(&judge->heads, batch->count * sizeof(fs_head))) {
        fs_judge_free(judge);
        return NULL;
    }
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
    free(judge->stretches.bytes);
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

fs_status fs_judge_supply(fs_judge *judge, const int64_t *words, const fs_text *blobs, size_t count)
{
    return fs_records_supply(&judge->records, words, blobs, count);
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
    case FS_STRETCHES:
        return contents(&judge->stretches);
    case FS_WANTED:
        return contents(&judge->records.wanted);
    default:
        return (fs_text){(const char *)judge->hits, (size_t)judge->hit_count * sizeof(fs_note)};
    }
}

static int push_head(fs_judge *judge, const fs_head *head)
{
    fs_buffer *all = &judge->stretches;
    int64_t number = (int64_t)head->number, start = (int64_t)judge->heads.size;
    fs_stretch *open = all->size ? (fs_stretch *)(all->bytes + all->size) - 1 : NULL;
    if (fs_push(&judge->heads, head, fs_head_size(head)))
        return -1;
    fs_stretch stretch = {number, start, (int64_t)judge->heads.size};
    if (!open || open->last >> FS_BLOCK_BITS != number >> FS_BLOCK_BITS)
        return fs_push(all, &stretch, sizeof stretch);
    *open = (fs_stretch){number, open->start, stretch.end};
    return 0;
}

void fs_judge_append(fs_judge *judge, uint32_t scope, fs_head *head, fs_kind kind)
{
    const fs_print *print = &judge->batch->prints->prints[judge->next];
    head->number = ++judge->last_numbers[scope];
    head->kind = (uint8_t)kind;
    if (kind != FS_NOVEL)
        head->key_count = 0;

    int64_t digest_at = print->digest - (const uint8_t *)judge->batch->prints->prints;
    fs_entry entry = {(int64_t)head->number, head->time, (int64_t)head->simhash, judge->next, kind,
                      fs_is_version(kind, head->simhash) && fs_identity_of(judge, head) >= 0,
                      .digest = {digest_at, digest_at + (int64_t)sizeof print->digest}};
    if (kind == FS_NOVEL || kind == FS_DROPPED)
        fs_records_put(&judge->records, head, (int32_t)judge->next, judge->batch->prints);
    if (kind == FS_NOVEL) {
        entry.sketch[0] = (int64_t)print->sketch_at;
        entry.sketch[1] = (int64_t)(print->sketch_at + print->sketch_size);
        judge->stored_as[judge->next] = head->number;
    }
    judge->failed |= fs_push(&judge->entries, &entry, sizeof entry) || push_head(judge, head) ||
                     fs_index_add(judge->index, head, judge->leads[judge->next].beside);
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
