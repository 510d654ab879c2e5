#include "match.h"

#include <string.h>

#include "base/kernels.h"
#include "rules/title.h"

static const fs_print *print_at_hand(const fs_judge *judge)
{
    return &judge->batch->prints->prints[judge->next];
}

static double rounded(double value, double scale)
{
    return (double)(int64_t)(value * scale + (value < 0 ? -0.5 : 0.5)) / scale;
}

static fs_note note_on(const fs_record *record, const fs_head *head, fs_rule rule, double similarity)
{
    return (fs_note){.other = record->number,
                     .time = record->time,
                     .other_document = record->document,
                     .rule = (uint8_t)rule,
                     .similarity = rounded(similarity, 1e4),
                     .distance = fs_hamming(record->simhash, head->simhash),
                     .drops = rule != FS_RULE_SAVED};
}

/* Ties go to the earliest: by event time where a window makes it count, else in the log. */
static int outranks(const fs_judge *judge, const fs_note *a, const fs_note *b)
{
    if (a->rule != b->rule)
        return a->rule < b->rule;
    if (a->similarity != b->similarity)
        return a->similarity > b->similarity;
    return judge->policy.window && a->time != b->time ? a->time < b->time : a->other < b->other;
}

/* A document is dropped only for one that was delivered, or is its own run's to deliver. */
static void hit(fs_judge *judge, const fs_record *record, fs_note note)
{
    for (size_t i = 0; i < judge->undelivered_count && record->document < 0; i++) {
        const fs_undelivered *range = &judge->undelivered[i];
        if (range->source == record->source && range->first <= record->position &&
            record->position < range->end) {
            judge->must_wait |= range->alive && note.drops;
            return;
        }
    }
    for (int i = 0; i < judge->hit_count; i++)
        if (judge->hits[i].other == note.other)
            return;
    if (judge->hit_count == FS_MAX_HITS)
        return;
    note.document = judge->next;
    int at = judge->hit_count++;
    for (; at && outranks(judge, &note, &judge->hits[at - 1]); at--)
        judge->hits[at] = judge->hits[at - 1];
    judge->hits[at] = note;
}

void fs_match_digest(fs_judge *judge, const fs_head *head, const fs_slot *slot)
{
    fs_record record;
    if (fs_can_be_parent(judge->index, slot, head, judge->policy.window) &&
        fs_judge_record(judge, slot->number, &record) &&
        !memcmp(record.digest, print_at_hand(judge)->digest, sizeof print_at_hand(judge)->digest))
        hit(judge, &record, note_on(&record, head, FS_RULE_DIGEST, 1));
}

static void match_digests(fs_judge *judge, const fs_head *head)
{
    uint32_t slots[FS_KEY_DEPTH];
    int found = fs_index_find(judge->index, fs_scope_of(head->number), FS_DIGEST, head->digest, slots);
    while (found--)
        fs_match_digest(judge, head, fs_index_slot(judge->index, slots[found]));
}

static fs_finding compare(const fs_judge *judge, const fs_head *head, const fs_record *record)
{
    if (judge->policy.method == FS_SIMHASH)
        return (fs_finding){.repeat = 1,
                            .similarity = 1 - (float)fs_hamming(record->simhash, head->simhash) / 64};
    const fs_print *print = print_at_hand(judge);
    const uint8_t *sketch = judge->batch->prints->sketches + print->sketch_at;
    if (judge->policy.method == FS_TITLE)
        return fs_verify_title(sketch, print->sketch_size, record->sketch, record->sketch_size,
                               judge->policy.threshold);
    return fs_verify(sketch, (size_t)print->sketch_size + print->trace_size, record->sketch,
                     record->sketch_size, judge->policy.strictness);
}

static fs_note match_resemblance(fs_judge *judge, const fs_head *head)
{
    const fs_policy *policy = &judge->policy;
    fs_candidates candidates = {0};
    if (policy->method == FS_SIMHASH) {
        judge->failed |= fs_candidates_by_simhash(judge->index, head, policy->window,
                                                  &judge->scratch, &candidates) != FS_OK;
    } else {
        int reach = policy->method == FS_TITLE
                        ? fs_title_reach(print_at_hand(judge)->sketch_size, policy->threshold)
                        : fs_outline_reach(policy->strictness);
        int tight_keys = policy->method == FS_TEXT ? FS_TIGHT_KEYS : 0;
        fs_candidates_by_keys(judge->index, head, policy->window, reach, tight_keys,
                              judge->leads[judge->next], &candidates);
    }

    fs_note miss = {0};
    for (int i = 0; i < candidates.count; i++) {
        fs_record record;
        if (!fs_judge_record(judge, candidates.best[i].number, &record) || judge->scouting)
            continue;
        fs_finding finding = compare(judge, head, &record);
        fs_rule rule = finding.repeat ? FS_RULE_RESEMBLANCE : FS_RULE_SAVED;
        fs_note note = note_on(&record, head, rule, finding.similarity);
        note.saved_by = finding.saved_by;
        if (finding.repeat)
            hit(judge, &record, note);
        else if (finding.saved_by && (!miss.other || outranks(judge, &note, &miss)))
            miss = note;
    }
    if (candidates.capped)
        miss.rule = FS_RULE_CROWDED;
    return miss;
}

static void match_vectors(fs_judge *judge, const fs_head *head)
{
    size_t low = 0, high = judge->neighbour_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (judge->neighbours[middle].document < judge->next)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < judge->neighbour_count && judge->neighbours[low].document == judge->next; low++) {
        const fs_neighbour *near = &judge->neighbours[low];
        uint64_t number = near->other < 0 ? judge->stored_as[-1 - near->other] : (uint64_t)near->other;
        fs_record record;
        if (!number || fs_index_forgot(judge->index, number) ||
            !fs_judge_record(judge, number, &record) ||
            !fs_in_window(judge->policy.window, record.time, head->time))
            continue;
        fs_note note = note_on(&record, head, FS_RULE_VECTOR, 1 - near->distance);
        note.distance = rounded(near->distance, 1e6);
        note.drops = (uint8_t)judge->policy.vectors_drop;
        hit(judge, &record, note);
    }
}

/* Whether a weaker kind of match could still matter. A wanted record is usually a hit. */
static int keeps_looking(const fs_judge *judge)
{
    return judge->policy.asks || !(judge->hit_count || judge->lacking);
}

fs_note fs_match(fs_judge *judge, const fs_head *head)
{
    fs_note miss = {0};
    match_digests(judge, head);
    if (judge->policy.method != FS_EXACT && keeps_looking(judge))
        miss = match_resemblance(judge, head);
    if (keeps_looking(judge))
        match_vectors(judge, head);
    return miss;
}
