#include "kernels.h"

#include <stdlib.h>

const fs_kernel *fs_kernel_in_use = &fs_portable;
static const fs_kernel *available[2];

__attribute__((constructor)) static void choose_kernel(void)
{
    const fs_kernel *vector = fs_avx2();
    if (!vector)
        vector = fs_neon();
    available[0] = vector;
    available[vector != NULL] = &fs_portable;
    const char *forced = getenv("FIRSTSEEN_KERNEL");
    fs_kernel_in_use = forced && !strcmp(forced, fs_portable.name) ? &fs_portable : available[0];
}

const char *fs_kernel_available(int rank)
{
    return rank >= 0 && rank < 2 && available[rank] ? available[rank]->name : NULL;
}

const char *fs_kernel_name(void)
{
    return fs_kernel_in_use->name;
}

size_t fs_hamming_scan(const uint64_t *fingerprints, size_t count, uint64_t query, int distance,
                       uint32_t *positions)
{
    return fs_kernel_in_use->scan(fingerprints, 0, count, query, distance, positions);
}
