#include "decide.h"

#include <string.h>

#include "forget.h"
#include "match.h"

#define PREFETCH_AHEAD 6

/* Whether a stored entry has the digest of the document at hand. One that is not judged has no
 * digest, and goes by the kind of entry that it looks for and by what that forgot. */
static int same_digest(const fs_judge *judge, const fs_slot *slot, const fs_record *record)
{
    const fs_print *print = &judge->batch->prints->prints[judge->next];
    fs_action action = judge->batch->actions[judge->next];
    if (action == FS_JUDGE)
        return !memcmp(record->digest, print->digest, sizeof print->digest);
    if (action == FS_RETRACT)
        return slot->kind == FS_NOVEL;
    const uint64_t *handles = judge->batch->heads[judge->next].handles;
    for (int by = FS_BY_ID; by <= FS_BY_KEY; by++)
        if (slot->handles[by] && slot->handles[by] != handles[by])
            return 0;
    return slot->kind == FS_TOMBSTONE;
}

/* The entry that this very record made when its group read it before, or NULL. */
static const fs_slot *earlier_reading(fs_judge *judge, const fs_head *head)
{
    uint32_t slots[FS_KEY_DEPTH];
    uint64_t scope = fs_scope_of(head->number);
    const fs_slot *newest = NULL;
    int found = head->replayable ? fs_index_find(judge->index, scope, FS_ORIGIN, fs_origin(head), slots) : 0;
    while (found--) {
        const fs_slot *slot = fs_index_slot(judge->index, slots[found]);
        fs_record record;
        if (fs_scope_of(slot->number) == scope && (!newest || slot->number > newest->number) &&
            slots[found] < judge->index->first && fs_judge_record(judge, slot->number, &record) &&
            record.source == head->source && record.position == head->position &&
            same_digest(judge, slot, &record))
            newest = slot;
    }
    return newest;
}

/* Whether the sweep may have deleted this part of a history, which then must not count. */
static int has_lapsed(const fs_judge *judge, const fs_slot *slot, const fs_head *head)
{
    return slot->time < head->time && !fs_in_window(judge->policy.window, slot->time, head->time) &&
           (!fs_is_version(slot->kind, slot->simhash) || fs_index_forgot(judge->index, slot->number));
}

/* Settles a document by the history of its identity, if it can: only a repeat of the version that
 * readers now have may be dropped. Returns 0 if the document is to be matched like any other. */
static int match_history(fs_judge *judge, const fs_head *head, int by, fs_note *miss)
{
    uint32_t at = fs_index_newest(judge->index, fs_scope_of(head->number), by, head->handles[by]);
    if (at == FS_NO_SLOT)
        return 0;
    const fs_slot *version = fs_index_slot(judge->index, at);
    if (version->kind == FS_DROPPED && version->previous[by] != FS_NO_SLOT) {
        const fs_slot *before = fs_index_slot(judge->index, version->previous[by]);
        version = has_lapsed(judge, before, head) ? version : before;
    }
    if (has_lapsed(judge, version, head))
        return 0;
    fs_record record; /* the simhash is compared too, since a search result's digest is of its URL */
    if (version->kind == FS_TOMBSTONE || version->simhash != head->simhash ||
        !fs_judge_record(judge, version->number, &record) || !same_digest(judge, version, &record)) {
        miss->rule = FS_RULE_CHANGED;
        return 1;
    }
    if (version->kind != FS_NOVEL)
        return 0; /* it has only ever been a copy of another document, and may be one still */
    fs_match_digest(judge, head, version);
    return 1;
}

static void pass(fs_judge *judge, fs_head *head, fs_action action, int identity)
{
    if (action == FS_FORGET_ALL)
        fs_forget(judge, head, -1);
    else if (action == FS_FORGET_ID)
        fs_forget(judge, head, FS_BY_ID);
    else if (action == FS_FORGET_KEY && head->handles[FS_BY_KEY])
        fs_forget(judge, head, FS_BY_KEY);
    else if (identity >= 0) {
        head->simhash = FS_UNKNOWN_VERSION;
        fs_forget(judge, head, identity);
    }
}

static void settle(fs_judge *judge, fs_head *head, fs_note note, int identity)
{
    uint32_t scope = judge->batch->scopes[judge->next];
    if (judge->hit_count && judge->choice == -1)
        note = (fs_note){.rule = FS_RULE_DECLINED};
    else if (judge->hit_count)
        note = judge->hits[judge->choice < 0 ? 0 : judge->choice];
    if (note.other || note.rule)
        fs_judge_note(judge, note);
    if (!note.drops && identity >= 0)
        fs_forget_history(judge, scope, head, identity, 1);
    fs_judge_append(judge, scope, head, note.drops ? FS_DROPPED : FS_NOVEL);
}

/* Decides the document at hand. Unless it returns FS_OK, nothing has been noted or appended. */
static fs_status decide_one(fs_judge *judge)
{
    const fs_batch *batch = judge->batch;
    if (batch->count - judge->next > PREFETCH_AHEAD) {
        uint32_t ahead = judge->next + PREFETCH_AHEAD;
        uint64_t scope = fs_scope_of(judge->last_numbers[batch->scopes[ahead]]);
        fs_index_prefetch(judge->index->below, scope, &batch->heads[ahead], judge->leads[ahead].below);
    }
    fs_action action = batch->actions[judge->next];
    fs_head head = batch->heads[judge->next];
    head.number = judge->last_numbers[batch->scopes[judge->next]];
    judge->lacking = judge->must_wait = judge->hit_count = 0;

    int identity = fs_identity_of(judge, &head);
    const fs_slot *replayed = earlier_reading(judge, &head);
    fs_note miss = {0};
    if (action == FS_JUDGE && !replayed && !judge->lacking &&
        !(identity >= 0 && match_history(judge, &head, identity, &miss)))
        miss = fs_match(judge, &head);

    if (judge->lacking || judge->scouting)
        return FS_WANTS_RECORDS;
    if (judge->must_wait)
        return FS_WAITS;
    if (judge->hit_count && judge->policy.asks && judge->choice == FS_NOT_CHOSEN)
        return FS_WANTS_CHOICE;

    if (action == FS_JUDGE && replayed)
        fs_judge_note(judge, (fs_note){.rule = FS_RULE_REPLAY, .other = replayed->number});
    else if (action == FS_JUDGE)
        settle(judge, &head, miss, identity);
    else if (!replayed)
        pass(judge, &head, action, identity);
    else if (action == FS_RETRACT)
        fs_forget_entry(judge, batch->scopes[judge->next], &head, replayed);
    judge->choice = FS_NOT_CHOSEN;
    return FS_OK;
}

/* Asks at once for the records that the rest of the batch is likely to need. */
static void scout(fs_judge *judge)
{
    uint32_t stopped_at = judge->next;
    judge->scouted = judge->scouting = 1;
    while (++judge->next < judge->batch->count)
        decide_one(judge);
    judge->scouting = 0;
    judge->next = stopped_at;
}

fs_status fs_decide(fs_judge *judge)
{
    for (; judge->next < judge->batch->count; judge->next++) {
        fs_status status = decide_one(judge);
        if (status == FS_WANTS_RECORDS && !judge->scouted)
            scout(judge);
        if (judge->failed || judge->records.failed)
            return FS_NO_MEMORY;
        if (status != FS_OK)
            return status;
    }
    return FS_OK;
}
