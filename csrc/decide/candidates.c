#include "candidates.h"

#include <string.h>

#include "base/kernels.h"

/* A key that very many documents share is boilerplate: rank what it finds this many bits further. */
#define CROWDED_PENALTY 16
/* What a rare tight key finds ranks ahead of all else, with a gap below zero. */
#define TIGHT_BONUS (FS_OUTLINE_WORDS * 64 + 1)
/* When even the last candidate is this near, they are copies of a template, and the outline cannot
 * tell the parent from the rest. Reading them all would treble the work and find nothing. */
#define TEMPLATE_GAP 80

static int in_sight(const fs_slot *slot, const fs_head *head, int64_t window)
{
    return slot->kind == FS_NOVEL && fs_scope_of(slot->number) == fs_scope_of(head->number) &&
           fs_in_window(window, slot->time, head->time);
}

int fs_can_be_parent(const fs_index *index, const fs_slot *slot, const fs_head *head, int64_t window)
{
    return in_sight(slot, head, window) && !fs_index_forgot(index, slot->number);
}

/* The outcome does not depend on the order in which slots are offered, or on how often. */
static void offer(fs_candidates *kept, const fs_index *index, const fs_slot *slot, int gap)
{
    int at = 0;
    while (at < kept->count && kept->best[at].number != slot->number)
        at++;
    if (at < kept->count ? kept->best[at].gap <= gap : fs_index_forgot(index, slot->number))
        return;
    if (at == FS_MAX_CANDIDATES)
        kept->capped = 1;
    else if (at == kept->count)
        kept->count++;
    for (; at; at--) {
        int ahead = kept->best[at - 1].gap;
        if (ahead < gap || (ahead == gap && kept->best[at - 1].number < slot->number))
            break;
        if (at < FS_MAX_CANDIDATES)
            kept->best[at] = kept->best[at - 1];
    }
    if (at < FS_MAX_CANDIDATES) {
        kept->best[at].number = slot->number;
        kept->best[at].gap = gap;
    }
}

void fs_candidates_by_keys(const fs_index *index, const fs_head *head, int64_t window, int reach,
                           int tight_keys, fs_leads leads, fs_candidates *candidates)
{
    enum { RECENT = 64 };
    uint32_t slots[FS_HEAD_KEYS][FS_KEY_DEPTH], keys_by_crowding[2] = {0, 0};
    int found[FS_HEAD_KEYS];
    for (uint32_t keys = leads.below | leads.beside; keys; keys &= keys - 1) {
        int key = __builtin_ctz(keys);
        found[key] = fs_index_similar(index, head, key, leads, slots[key]);
        keys_by_crowding[found[key] == FS_KEY_DEPTH] |= (uint32_t)(found[key] > 0) << key;
        for (int i = 0; i < found[key]; i++)
            __builtin_prefetch(fs_index_slot(index, slots[key][i])->outline);
    }
    if (!(keys_by_crowding[0] | keys_by_crowding[1]))
        return;

    /* In a crowd most keys find the same slots. Rare keys go first, so a repeat ranks no better. */
    uint32_t recent[RECENT];
    memset(recent, 0xFF, sizeof recent);
    for (int crowded = 0; crowded <= 1; crowded++)
        for (uint32_t keys = keys_by_crowding[crowded]; keys; keys &= keys - 1)
            for (int key = __builtin_ctz(keys), i = found[key]; i--;) {
                uint32_t at = slots[key][i];
                if (recent[at % RECENT] == at)
                    continue;
                recent[at % RECENT] = at;
                const fs_slot *slot = fs_index_slot(index, at);
                int gap = 0;
                for (int word = 0; word < FS_OUTLINE_WORDS; word++)
                    gap += fs_hamming(slot->outline[word], head->outline[word]);
                int weight = crowded ? CROWDED_PENALTY : key < tight_keys ? -TIGHT_BONUS : 0;
                if (gap <= reach && in_sight(slot, head, window))
                    offer(candidates, index, slot, gap + weight);
            }
    if (tight_keys && candidates->capped && candidates->best[candidates->count - 1].gap < TEMPLATE_GAP)
        while (candidates->count && candidates->best[candidates->count - 1].gap >= 0)
            candidates->count--;
}

fs_status fs_candidates_by_simhash(const fs_index *index, const fs_head *head, int64_t window,
                                   fs_buffer *scratch, fs_candidates *candidates)
{
    if (fs_index_within(index, fs_scope_of(head->number), head->simhash, scratch))
        return FS_NO_MEMORY;
    for (size_t i = 0; i < scratch->size / sizeof(uint32_t); i++) {
        const fs_slot *slot = fs_index_slot(index, ((const uint32_t *)scratch->bytes)[i]);
        if (in_sight(slot, head, window))
            offer(candidates, index, slot, fs_hamming(slot->simhash, head->simhash));
    }
    return FS_OK;
}
