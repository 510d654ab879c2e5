/* The inner loops, once for each instruction set. Every kernel gives the portable one's results. */
#ifndef FS_KERNELS_H
#define FS_KERNELS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* python: begin */
/* The kernels that this processor runs, from 0, the best, to "portable"; then NULL. */
const char *fs_kernel_available(int rank);

/* The kernel in use: the one FIRSTSEEN_KERNEL names if it is available, else the best. */
const char *fs_kernel_name(void);

/* Writes the position of each fingerprint within `distance` bits of `query`, in order, and returns
 * how many. `positions` has room for `count`. */
size_t fs_hamming_scan(const uint64_t *fingerprints, size_t count, uint64_t query, int distance,
                       uint32_t *positions);
/* python: end */

/* Without a flag that not every x86-64 processor allows, the builtin is a call into libgcc. */
static inline int fs_hamming(uint64_t a, uint64_t b)
{
#if defined __x86_64__ && !defined __POPCNT__
    uint64_t bits = a ^ b;
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return (int)(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
#else
    return __builtin_popcountll(a ^ b);
#endif
}

/* A kernel may write this many bytes past the end of its output. It never reads past its input. */
enum { FS_KERNEL_SLACK = 32 };

/* For 64 bytes, bits 7, 6, 5 and 4 of their kinds. */
typedef struct {
    uint64_t letters, heads, tails, stops;
} fs_planes;

typedef struct {
    const char *name;

    /* Folds the ASCII at the start of `from`, and returns how many bytes that is. */
    size_t (*fold)(const uint8_t *from, size_t size, uint8_t *text, uint8_t *kinds);

    /* Copies text, and returns the end of the copy. ASCII white space is written as a space, unless
     * a space is there already, so it reads to[-1]. */
    uint8_t *(*collapse)(const uint8_t *from, size_t size, uint8_t *to);

    void (*planes)(const uint8_t *kinds, fs_planes *planes);

    /* The bits that are set in more than half of the hashes. */
    uint64_t (*majority)(const uint64_t *hashes, size_t count);

    /* As fs_hamming_scan, but starting at position `from`. */
    size_t (*scan)(const uint64_t *fingerprints, size_t from, size_t count, uint64_t query,
                   int distance, uint32_t *positions);

    void (*sha256)(uint32_t *state, const uint8_t *blocks, size_t count);
} fs_kernel;

/* Chosen once, as the library is loaded. */
extern __attribute__((visibility("hidden"))) const fs_kernel *fs_kernel_in_use;

extern const fs_kernel fs_portable;

/* These are NULL unless this processor runs them. */
const fs_kernel *fs_avx2(void);
const fs_kernel *fs_neon(void);

/* FS_WIDE compiles a function and all that it calls in its file once more, for AVX2 and BMI. Call
 * it only if FS_RUNS_WIDE. */
#ifdef __x86_64__
#define FS_WIDE __attribute__((target("avx2,bmi,bmi2"), flatten))
#define FS_RUNS_WIDE (fs_kernel_in_use != &fs_portable && __builtin_cpu_supports("bmi2"))
#else
#define FS_WIDE
#define FS_RUNS_WIDE 0
#endif

#endif
