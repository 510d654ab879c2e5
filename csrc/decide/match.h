/* Matching: the earlier documents that a newcomer repeats. */
#ifndef FS_MATCH_H
#define FS_MATCH_H

#include "judge.h"

/* Fills the judge's hits, best first, and returns what to say of the document if there are none:
 * a note whose rule is FS_RULE_SAVED or FS_RULE_CROWDED, or else has nothing to say. */
fs_note fs_match(fs_judge *judge, const fs_head *head);

/* Makes the entry a hit if it has the digest of the document at hand and can be its parent. */
void fs_match_digest(fs_judge *judge, const fs_head *head, const fs_slot *slot);

#endif
