/* Forgetting: the entries that take novel ones out of matching. */
#ifndef FS_FORGET_H
#define FS_FORGET_H

#include "judge.h"

/* Forgets one entry of the scope at place `scope`, if it is novel and not yet forgotten. */
void fs_forget_entry(fs_judge *judge, uint32_t scope, const fs_head *cause, const fs_slot *slot);

/* Forgets what the head's id or key (`by`) still has in the scope at place `scope`. With
 * `latest_only`, stops at the first novel entry, which had superseded the ones before it. */
void fs_forget_history(fs_judge *judge, uint32_t scope, const fs_head *head, int by, int latest_only);

/* Appends a tombstone, and forgets its id or key (`by`) or, if `by` is -1, everything. An id is
 * forgotten in its own scope; a key, which comes without one, in every scope at hand. */
void fs_forget(fs_judge *judge, const fs_head *head, int by);

#endif
