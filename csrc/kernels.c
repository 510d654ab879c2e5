#include "kernels.h"

const char *fs_kernel_name(void)
{
    return "portable";
}

size_t fs_hamming_scan(const uint64_t *fingerprints, size_t count, uint64_t query, int distance,
                       uint32_t *positions)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (fs_hamming(fingerprints[i], query) <= distance)
            positions[found++] = (uint32_t)i;
    return found;
}
