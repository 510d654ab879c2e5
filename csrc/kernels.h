/* The inner loops, once for each instruction set. Every kernel gives the portable one's results. */
#ifndef FS_KERNELS_H
#define FS_KERNELS_H

#include <stddef.h>
#include <stdint.h>

/* python: begin */
/* The kernel in use: the one FIRSTSEEN_KERNEL names, else the best that this processor runs. */
const char *fs_kernel_name(void);

/* Writes the position of each fingerprint within `distance` bits of `query`, in order, and returns
 * how many. `positions` has room for `count`. */
size_t fs_hamming_scan(const uint64_t *fingerprints, size_t count, uint64_t query, int distance,
                       uint32_t *positions);
/* python: end */

static inline int fs_hamming(uint64_t a, uint64_t b)
{
    return __builtin_popcountll(a ^ b);
}

#endif
