/* x86-64 with AVX2, and the SHA extensions where it has them. */
#include "kernels.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <immintrin.h>

#include "text/fold.h"
#include "sha256.h"

#define AVX2 __attribute__((target("avx2")))
#define SHA __attribute__((target("sha,sse4.1")))

AVX2 static inline __m256i load(const void *at)
{
    return _mm256_loadu_si256(at);
}

AVX2 static inline uint32_t top_bits(__m256i bytes)
{
    return (uint32_t)_mm256_movemask_epi8(bytes);
}

AVX2 static size_t fold(const uint8_t *from, size_t size, uint8_t *text, uint8_t *kinds)
{
    if (size < 32)
        return fs_portable.fold(from, size, text, kinds);
    for (size_t at = 0;; at += 32) {
        at = at > size - 32 ? size - 32 : at; /* the last vector overlaps the one before */
        __m256i bytes = load(from + at), kind = _mm256_setzero_si256();
        __m256i high = _mm256_and_si256(bytes, _mm256_set1_epi8(0x70));
#pragma GCC unroll 6
        for (int row = 0x20; row < 0x80; row += 16) {
            __m128i table = _mm_loadu_si128((const void *)(fs_ascii_kinds + row));
            __m256i found = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(table), bytes);
            __m256i in_row = _mm256_cmpeq_epi8(high, _mm256_set1_epi8((char)row));
            kind = _mm256_or_si256(kind, _mm256_and_si256(found, in_row));
        }
        __m256i lower = _mm256_slli_epi16(_mm256_and_si256(kind, _mm256_set1_epi8(FS_CAPITAL)), 4);
        _mm256_storeu_si256((void *)(text + at), _mm256_or_si256(bytes, lower));
        _mm256_storeu_si256((void *)(kinds + at), kind);
        if (top_bits(bytes))
            return at + (size_t)__builtin_ctz(top_bits(bytes));
        if (at == size - 32)
            return size;
    }
}

AVX2 static uint8_t *collapse(const uint8_t *from, size_t size, uint8_t *to)
{
    /* A byte is white space if it is what its low four bits select. NUL shares those with the
     * space, so it is tested apart. */
    const __m256i whites = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(' ', 0, 0, 0, 0, 0, 0, 0, 0, '\t', '\n', '\v', '\f', '\r', 0, 0));
    uint32_t after_space = to[-1] == ' ';
    size_t at = 0;
    while (size - at >= 32) {
        __m256i bytes = load(from + at);
        __m256i white = _mm256_cmpeq_epi8(bytes, _mm256_shuffle_epi8(whites, bytes));
        white = _mm256_or_si256(white, _mm256_cmpeq_epi8(bytes, _mm256_setzero_si256()));
        _mm256_storeu_si256((void *)to, _mm256_blendv_epi8(bytes, _mm256_set1_epi8(' '), white));
        uint64_t spaces = top_bits(white), surplus = spaces & (spaces << 1 | after_space);
        if (!surplus) {
            at += 32;
            to += 32;
            after_space = (uint32_t)(spaces >> 31);
            continue;
        }
        int kept = __builtin_ctzll(surplus);
        at += (size_t)(kept + __builtin_ctzll(~(surplus >> kept)));
        to += kept;
        after_space = 1;
    }
    return fs_portable.collapse(from + at, size - at, to);
}

AVX2 static void planes(const uint8_t *kinds, fs_planes *out)
{
    __m256i low = load(kinds), high = load(kinds + 32);
#define PLANE(shift)                           \
    (top_bits(_mm256_slli_epi16(low, shift)) | \
     (uint64_t)top_bits(_mm256_slli_epi16(high, shift)) << 32)
    *out = (fs_planes){PLANE(0), PLANE(1), PLANE(2), PLANE(3)};
}

AVX2 static uint64_t majority(const uint64_t *hashes, size_t count)
{
    /* Lane b of votes[s] counts bit 8b + s. */
    __m256i votes[8] = {0};
    for (size_t at = 0; at < count;) {
        /* The same in bytes, four hashes at a time, and few enough that their sum fits too. */
        __m256i sums[8] = {0};
        for (size_t stop = count - at < 252 ? count : at + 252; at < stop; at += 4) {
            __m256i present = _mm256_cmpgt_epi64(_mm256_set1_epi64x((long long)(stop - at)),
                                                 _mm256_setr_epi64x(0, 1, 2, 3));
            __m256i four = _mm256_maskload_epi64((const long long *)hashes + at, present);
#pragma GCC unroll 8
            for (int s = 0; s < 8; s++) {
                __m256i bits = _mm256_and_si256(_mm256_srli_epi64(four, s), _mm256_set1_epi8(1));
                sums[s] = _mm256_add_epi8(sums[s], bits);
            }
        }
#pragma GCC unroll 8
        for (int s = 0; s < 8; s++) {
            __m128i two = _mm_add_epi8(_mm256_castsi256_si128(sums[s]),
                                       _mm256_extracti128_si256(sums[s], 1));
            __m128i one = _mm_add_epi8(two, _mm_srli_si128(two, 8));
            votes[s] = _mm256_add_epi32(votes[s], _mm256_cvtepu8_epi32(one));
        }
    }
    __m256i bytes = _mm256_setzero_si256(), half = _mm256_set1_epi32((int)(count / 2));
#pragma GCC unroll 8
    for (int s = 0; s < 8; s++) {
        __m256i won = _mm256_cmpgt_epi32(votes[s], half);
        bytes = _mm256_or_si256(bytes, _mm256_and_si256(won, _mm256_set1_epi32(1 << s)));
    }
    __m128i words =
        _mm_packus_epi32(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256(bytes, 1));
    return (uint64_t)_mm_cvtsi128_si64(_mm_packus_epi16(words, words));
}

AVX2 static inline __m256i distances(const uint64_t *four, __m256i query)
{
    const __m256i nibble = _mm256_set1_epi8(15);
    const __m256i ones = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    __m256i bits = _mm256_xor_si256(load(four), query);
    __m256i low = _mm256_shuffle_epi8(ones, _mm256_and_si256(bits, nibble));
    __m256i high = _mm256_shuffle_epi8(ones, _mm256_and_si256(_mm256_srli_epi16(bits, 4), nibble));
    return _mm256_sad_epu8(_mm256_add_epi8(low, high), _mm256_setzero_si256());
}

AVX2 static size_t scan(const uint64_t *fingerprints, size_t from, size_t count, uint64_t query,
                        int distance, uint32_t *positions)
{
    __m256i wanted = _mm256_set1_epi64x((long long)query);
    __m256i limit = _mm256_set1_epi64x(distance + 1LL);
    size_t found = 0, at = from;
    for (; count - at >= 8; at += 8) {
        __m256i low = _mm256_cmpgt_epi64(limit, distances(fingerprints + at, wanted));
        __m256i high = _mm256_cmpgt_epi64(limit, distances(fingerprints + at + 4, wanted));
        int near = _mm256_movemask_pd((__m256d)low) | _mm256_movemask_pd((__m256d)high) << 4;
        for (; near; near &= near - 1)
            positions[found++] = (uint32_t)(at + (size_t)__builtin_ctz((unsigned)near));
    }
    return found + fs_portable.scan(fingerprints, at, count, query, distance, positions + found);
}

SHA static void sha256(uint32_t *state, const uint8_t *blocks, size_t count)
{
    const __m128i swap = _mm_setr_epi8(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12);
    const int *s = (const int *)state;
    __m128i abef = _mm_set_epi32(s[0], s[1], s[4], s[5]);
    __m128i cdgh = _mm_set_epi32(s[2], s[3], s[6], s[7]);
    for (; count; count--, blocks += 64) {
        __m128i w[4], abef_before = abef, cdgh_before = cdgh;
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++)
            w[i] = _mm_shuffle_epi8(_mm_loadu_si128((const void *)(blocks + 16 * i)), swap);
#pragma GCC unroll 16
        for (int i = 0; i < 16; i++) {
            __m128i constants = _mm_loadu_si128((const void *)(fs_sha256_constants + 4 * i));
            __m128i four = _mm_add_epi32(w[i % 4], constants);
            if (i < 12) { /* The schedule is the longer chain, so it runs ahead of the rounds. */
                __m128i sum = _mm_add_epi32(_mm_sha256msg1_epu32(w[i % 4], w[(i + 1) % 4]),
                                            _mm_alignr_epi8(w[(i + 3) % 4], w[(i + 2) % 4], 4));
                w[i % 4] = _mm_sha256msg2_epu32(sum, w[(i + 3) % 4]);
            }
            cdgh = _mm_sha256rnds2_epu32(cdgh, abef, four);
            abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_shuffle_epi32(four, 0x0e));
        }
        abef = _mm_add_epi32(abef, abef_before);
        cdgh = _mm_add_epi32(cdgh, cdgh_before);
    }
    _mm_storeu_si128((void *)state, _mm_shuffle_epi32(_mm_unpackhi_epi64(cdgh, abef), 0x1b));
    _mm_storeu_si128((void *)(state + 4), _mm_shuffle_epi32(_mm_unpacklo_epi64(cdgh, abef), 0x1b));
}

const fs_kernel *fs_avx2(void)
{
    static fs_kernel kernel = {"avx2", fold, collapse, planes, majority, scan, fs_sha256_portable};
    unsigned a, b, c, d;
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2"))
        return NULL;
    if (__get_cpuid_count(7, 0, &a, &b, &c, &d) && b & bit_SHA)
        kernel.sha256 = sha256;
    return &kernel;
}

#else

const fs_kernel *fs_avx2(void)
{
    return NULL;
}

#endif
