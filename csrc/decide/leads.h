/* Most keys are new. One sweep over a batch finds the few that are worth looking up. */
#ifndef FS_LEADS_H
#define FS_LEADS_H

#include "batch.h"
#include "index.h"

/* Sets each document's leads. `last_numbers` has a number of each scope at hand. Returns how many
 * keys lead to another document of the batch, or -1 when out of memory. */
int64_t fs_find_leads(const fs_index *index, const fs_batch *batch, const uint64_t *last_numbers,
                      fs_leads *leads);

#endif
