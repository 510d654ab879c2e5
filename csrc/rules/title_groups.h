/* Applies the title rule to a whole list at once, with no miss and without comparing all pairs. */
#ifndef FS_TITLE_GROUPS_H
#define FS_TITLE_GROUPS_H

#include <stdint.h>

/* python: begin */
/* Sets parents[i] to the earlier, parentless title that title i matches best (ties go to the
 * earliest), or else to i. `titles` is their UTF-8 end to end; equal `hosts` mean one host.
 * 0 < threshold <= 1. Returns 0, or -1 when out of memory. */
int fs_group_titles(const char *titles, const uint32_t *sizes, const int64_t *hosts, uint32_t count,
                    double threshold, uint32_t *parents);
/* python: end */

#endif
