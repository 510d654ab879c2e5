/* The state of one batch's decision, and what it yields: notes for verdicts, entries for the log. */
#ifndef FS_JUDGE_H
#define FS_JUDGE_H

#include "rules/verify.h"
#include "batch.h"
#include "candidates.h"
#include "records.h"

/* python: begin */
typedef struct {
    fs_method method;
    fs_strictness strictness;
    double threshold; /* for titles */
    int64_t window;   /* milliseconds; 0 has no end */
    int identity;     /* -1, or which handle is a document's identity: FS_BY_ID or FS_BY_KEY */
    int vectors_drop;
    int asks; /* the caller chooses among the hits */
} fs_policy;

typedef enum {
    FS_RULE_DIGEST,
    FS_RULE_RESEMBLANCE, /* whichever the method has */
    FS_RULE_VECTOR,
    FS_RULE_SAVED,
    FS_RULE_CROWDED,
    FS_RULE_CHANGED,
    FS_RULE_DECLINED,
    FS_RULE_REPLAY /* the verdict is that of the entry `other` */
} fs_rule;

/* What there is to say of a document. One without a note is plainly novel. */
typedef struct {
    uint64_t other; /* the number of the parent or the nearest entry, or 0 */
    int64_t time;   /* of that entry */
    double similarity;
    double distance;
    uint32_t document;
    int32_t other_document; /* if that entry is of this batch; else -1 */
    uint8_t rule, saved_by, drops;
} fs_note;

/* The columns of an entry to append, each of whole 64-bit words. */
typedef struct {
    int64_t number, time, simhash, document, kind;
    int64_t lasting; /* a version of an identity: without it, a change could be dropped as a copy */
    int64_t digest[2], sketch[2]; /* start and end, in the batch's prints and in their sketches */
} fs_entry;

/* Entries in a row that belong in one block: the last one's number, and their part of FS_HEADS. */
typedef struct {
    int64_t last, start, end;
} fs_stretch;

/* Origins whose entries are not delivered yet, and whether their owner is still alive. */
typedef struct {
    uint64_t source;
    int64_t first, end;
    int alive;
} fs_undelivered;

/* An entry whose vector is near a document's: a stored number, or -1 - an earlier document. */
typedef struct {
    uint32_t document;
    int64_t other;
    double distance;
} fs_neighbour;

typedef struct fs_judge fs_judge;
typedef enum { FS_NOTES, FS_ENTRIES, FS_HEADS, FS_STRETCHES, FS_WANTED, FS_HITS } fs_output;

/* `last_numbers` has the number of the last entry of each scope at hand. The index must not
 * change while the judge lives, and all that it is given must outlive it. */
fs_judge *fs_judge_new(const fs_index *index, const fs_batch *batch, const fs_policy *policy,
                       const uint64_t *last_numbers, uint32_t scopes);
void fs_judge_free(fs_judge *judge);

/* In the order of their documents, nearest first. */
void fs_judge_neighbours(fs_judge *judge, const fs_neighbour *neighbours, size_t count);
void fs_judge_undelivered(fs_judge *judge, const fs_undelivered *ranges, size_t count);

/* Answers FS_WANTS_RECORDS with those of FS_WANTED that are still stored. `words` has all their
 * numbers, then their sources, positions, times and simhashes; `blobs`, each one's digest and sketch. */
fs_status fs_judge_supply(fs_judge *judge, const int64_t *words, const fs_text *blobs, size_t count);

/* Answers FS_WANTS_CHOICE with a place in FS_HITS, or -1 for none of them. */
void fs_judge_choose(fs_judge *judge, int hit);

fs_text fs_judge_output(const fs_judge *judge, fs_output which);
/* python: end */

#define FS_MAX_HITS 32
#define FS_NOT_CHOSEN (-2)

struct fs_judge {
    fs_index *index; /* this batch's entries, on top of the worker's index */
    const fs_batch *batch;
    fs_policy policy;
    uint64_t *last_numbers;
    uint32_t scopes;
    uint64_t *stored_as; /* for each document, its number if it is stored as novel, else 0 */
    fs_leads *leads;     /* for each document */
    const fs_neighbour *neighbours;
    const fs_undelivered *undelivered;
    size_t neighbour_count, undelivered_count;
    fs_records records;
    fs_buffer notes, entries, heads, stretches, scratch;

    uint32_t next;  /* the document to decide */
    int scouted;    /* the rest of the batch has been searched for records to ask for */
    int scouting;   /* so nothing is compared or appended */
    int lacking;    /* the document at hand needs a record that is still wanted */
    int must_wait;  /* it matches an entry that a live owner has yet to deliver */
    int failed;     /* out of memory */
    int choice;
    fs_note hits[FS_MAX_HITS];
    int hit_count;
};

/* Which handle is the document's identity, or -1. A record without an id goes by its key. */
static inline int fs_identity_of(const fs_judge *judge, const fs_head *head)
{
    int by = judge->policy.identity;
    if (by == FS_BY_ID && !head->handles[FS_BY_ID])
        by = FS_BY_KEY;
    return by >= 0 && head->handles[by] ? by : -1;
}

/* Appends an entry to the scope at place `scope`, numbering the head. */
void fs_judge_append(fs_judge *judge, uint32_t scope, fs_head *head, fs_kind kind);

void fs_judge_note(fs_judge *judge, fs_note note);

/* As fs_records_get, and marks the document at hand as lacking if the record is wanted. */
int fs_judge_record(fs_judge *judge, uint64_t number, fs_record *record);

#endif
