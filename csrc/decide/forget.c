#include "forget.h"

void fs_forget_entry(fs_judge *judge, uint32_t scope, const fs_head *cause, const fs_slot *slot)
{
    if (!fs_is_version(slot->kind, slot->simhash) || fs_index_forgot(judge->index, slot->number))
        return;
    /* It takes its target's time, so that the two expire together. */
    fs_head head = {.time = slot->time,
                    .source = cause->source,
                    .position = cause->position,
                    .simhash = slot->number};
    fs_judge_append(judge, scope, &head, FS_FORGET);
}

static uint32_t newest(const fs_judge *judge, uint32_t scope, const fs_head *head, int by)
{
    uint64_t id = fs_scope_of(judge->last_numbers[scope]);
    return fs_index_newest(judge->index, id, by, head->handles[by]);
}

void fs_forget_history(fs_judge *judge, uint32_t scope, const fs_head *head, int by, int latest_only)
{
    for (uint32_t at = newest(judge, scope, head, by); at != FS_NO_SLOT && !judge->failed;) {
        fs_slot slot = *fs_index_slot(judge->index, at); /* a copy: appending moves the slots */
        fs_forget_entry(judge, scope, head, &slot);
        if (slot.kind == FS_TOMBSTONE)
            return;
        at = latest_only && slot.kind == FS_NOVEL ? FS_NO_SLOT : slot.previous[by];
    }
}

static void forget_everything(fs_judge *judge, const fs_head *head)
{
    fs_keymap places = {0};
    for (uint32_t scope = 0; scope < judge->scopes; scope++) {
        uint32_t key = fs_key(fs_scope_of(judge->last_numbers[scope]), 0, 0);
        judge->failed |= fs_keymap_add(&places, key, scope) != 0;
    }
    uint32_t end = judge->index->first + judge->index->count, found[FS_KEY_DEPTH];
    for (uint32_t at = 0; at < end && !judge->failed; at++) {
        fs_slot slot = *fs_index_slot(judge->index, at);
        for (int i = fs_keymap_find(&places, fs_key(fs_scope_of(slot.number), 0, 0), found); i--;)
            if (fs_scope_of(judge->last_numbers[found[i]]) == fs_scope_of(slot.number))
                fs_forget_entry(judge, found[i], head, &slot);
    }
    fs_keymap_free(&places);
}

void fs_forget(fs_judge *judge, const fs_head *head, int by)
{
    uint32_t own = judge->batch->scopes[judge->next];
    if (by < 0)
        forget_everything(judge, head);
    for (uint32_t scope = 0; scope < judge->scopes; scope++) {
        if (scope != own && (by != FS_BY_KEY || newest(judge, scope, head, by) == FS_NO_SLOT))
            continue;
        /* It joins only the history that it ends: an id and a key need not have the same one. */
        fs_head tombstone = *head;
        tombstone.handles[FS_BY_ID] = tombstone.handles[FS_BY_KEY] = 0;
        if (by >= 0) {
            fs_forget_history(judge, scope, head, by, 0);
            tombstone.handles[by] = head->handles[by];
        }
        fs_judge_append(judge, scope, &tombstone, FS_TOMBSTONE);
    }
}
