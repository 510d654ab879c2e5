/* 64-bit ARM, with the SHA-256 instructions where it has them. */
#include "kernels.h"

#ifdef __aarch64__

#include <arm_neon.h>
#ifdef __linux__
#include <sys/auxv.h>
#endif

#include "text/fold.h"
#include "sha256.h"

/* Four bits for each byte of a comparison's result. */
static inline uint64_t nibbles(uint8x16_t truths)
{
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(truths), 4)), 0);
}

static inline uint64_t not_ascii(uint8x16_t bytes)
{
    return nibbles(vcgeq_u8(bytes, vdupq_n_u8(0x80)));
}

static size_t fold(const uint8_t *from, size_t size, uint8_t *text, uint8_t *kinds)
{
    if (size < 16)
        return fs_portable.fold(from, size, text, kinds);
    const uint8x16x4_t low = vld1q_u8_x4(fs_ascii_kinds), high = vld1q_u8_x4(fs_ascii_kinds + 64);
    for (size_t at = 0;; at += 16) {
        at = at > size - 16 ? size - 16 : at; /* the last vector overlaps the one before */
        uint8x16_t bytes = vld1q_u8(from + at);
        uint8x16_t kind =
            vorrq_u8(vqtbl4q_u8(low, bytes), vqtbl4q_u8(high, vsubq_u8(bytes, vdupq_n_u8(64))));
        vst1q_u8(text + at, vorrq_u8(bytes, vshlq_n_u8(vandq_u8(kind, vdupq_n_u8(FS_CAPITAL)), 4)));
        vst1q_u8(kinds + at, kind);
        if (not_ascii(bytes))
            return at + (size_t)__builtin_ctzll(not_ascii(bytes)) / 4;
        if (at == size - 16)
            return size;
    }
}

static uint8_t *collapse(const uint8_t *from, size_t size, uint8_t *to)
{
    static const uint8_t controls[16] = {255, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 255, 255, 255};
    const uint8x16_t space = vdupq_n_u8(' '), white_controls = vld1q_u8(controls);
    uint64_t after_space = to[-1] == ' ' ? 15 : 0;
    size_t at = 0;
    while (size - at >= 16) {
        uint8x16_t bytes = vld1q_u8(from + at);
        uint8x16_t white = vorrq_u8(vqtbl1q_u8(white_controls, bytes), vceqq_u8(bytes, space));
        vst1q_u8(to, vbslq_u8(white, space, bytes));
        uint64_t spaces = nibbles(white), surplus = spaces & (spaces << 4 | after_space);
        if (!surplus) {
            at += 16;
            to += 16;
            after_space = spaces >> 60;
            continue;
        }
        int kept = __builtin_ctzll(surplus) / 4;
        uint64_t others = ~(surplus >> 4 * kept);
        int dropped = others ? __builtin_ctzll(others) / 4 : 16;
        at += (size_t)(kept + dropped);
        to += kept;
        after_space = 15;
    }
    return fs_portable.collapse(from + at, size - at, to);
}

/* The top bit of 64 bytes that were loaded four ways interleaved. */
static inline uint64_t plane(uint8x16_t a, uint8x16_t b, uint8x16_t c, uint8x16_t d)
{
    uint8x16_t four = vsriq_n_u8(vsriq_n_u8(d, c, 1), vsriq_n_u8(b, a, 1), 2);
    return nibbles(vsriq_n_u8(four, four, 4));
}

static void planes(const uint8_t *kinds, fs_planes *out)
{
    uint8x16x4_t k = vld4q_u8(kinds);
#define PLANE(shift)                                                \
    plane(vshlq_n_u8(k.val[0], shift), vshlq_n_u8(k.val[1], shift), \
          vshlq_n_u8(k.val[2], shift), vshlq_n_u8(k.val[3], shift))
    *out = (fs_planes){PLANE(0), PLANE(1), PLANE(2), PLANE(3)};
}

static uint64_t majority(const uint64_t *hashes, size_t count)
{
    /* Lane b of low[s] counts bit 8b + s, and of high[s] bit 32 + 8b + s. */
    uint32x4_t low[8] = {0}, high[8] = {0};
    for (size_t at = 0; at < count;) {
        /* The same in bytes, two hashes at a time. */
        uint8x16_t sums[8] = {0};
        for (size_t stop = count - at < 510 ? count : at + 510; at < stop; at += 2) {
            uint64x2_t two = stop - at > 1 ? vld1q_u64(hashes + at)
                                           : vcombine_u64(vld1_u64(hashes + at), vdup_n_u64(0));
#pragma GCC unroll 8
            for (int s = 0; s < 8; s++) {
                uint8x16_t set = vtstq_u8(vreinterpretq_u8_u64(two), vdupq_n_u8((uint8_t)(1 << s)));
                sums[s] = vsubq_u8(sums[s], set);
            }
        }
#pragma GCC unroll 8
        for (int s = 0; s < 8; s++) {
            uint16x8_t sum = vaddl_u8(vget_low_u8(sums[s]), vget_high_u8(sums[s]));
            low[s] = vaddw_u16(low[s], vget_low_u16(sum));
            high[s] = vaddw_u16(high[s], vget_high_u16(sum));
        }
    }
    uint32x4_t half = vdupq_n_u32((uint32_t)(count / 2));
    uint8x8_t bytes = vdup_n_u8(0);
#pragma GCC unroll 8
    for (int s = 0; s < 8; s++) {
        uint16x8_t won = vcombine_u16(vmovn_u32(vcgtq_u32(low[s], half)),
                                      vmovn_u32(vcgtq_u32(high[s], half)));
        bytes = vorr_u8(bytes, vand_u8(vmovn_u16(won), vdup_n_u8((uint8_t)(1 << s))));
    }
    return vget_lane_u64(vreinterpret_u64_u8(bytes), 0);
}

/* The differing bits of four fingerprints, each as four partial sums. */
static inline uint8x16_t differences(const uint64_t *four, uint64x2_t query)
{
    return vpaddq_u8(vcntq_u8(vreinterpretq_u8_u64(veorq_u64(vld1q_u64(four), query))),
                     vcntq_u8(vreinterpretq_u8_u64(veorq_u64(vld1q_u64(four + 2), query))));
}

static size_t scan(const uint64_t *fingerprints, size_t from, size_t count, uint64_t query,
                   int distance, uint32_t *positions)
{
    uint64x2_t wanted = vdupq_n_u64(query);
    uint8x16_t limit = vdupq_n_u8((uint8_t)(distance < 0 ? 0 : distance > 64 ? 65 : distance + 1));
    size_t found = 0, at = from;
    for (; count - at >= 16; at += 16) {
        const uint64_t *f = fingerprints + at;
        uint8x16_t distances =
            vpaddq_u8(vpaddq_u8(differences(f, wanted), differences(f + 4, wanted)),
                      vpaddq_u8(differences(f + 8, wanted), differences(f + 12, wanted)));
        uint64_t near = nibbles(vcltq_u8(distances, limit)) & 0x1111111111111111;
        for (; near; near &= near - 1)
            positions[found++] = (uint32_t)(at + (size_t)__builtin_ctzll(near) / 4);
    }
    return found + fs_portable.scan(fingerprints, at, count, query, distance, positions + found);
}

/* Before version 16, clang declares the SHA-256 intrinsics only if the whole build may use them. */
#if defined __ARM_FEATURE_SHA2
#define SHA
#elif !defined __clang__
#define SHA __attribute__((target("+crypto")))
#elif __clang_major__ >= 16
#define SHA __attribute__((target("sha2")))
#endif

#ifdef SHA
SHA static void sha256(uint32_t *state, const uint8_t *blocks, size_t count)
{
    uint32x4_t abcd = vld1q_u32(state), efgh = vld1q_u32(state + 4);
    for (; count; count--, blocks += 64) {
        uint32x4_t w[4], abcd_before = abcd, efgh_before = efgh;
#pragma GCC unroll 16
        for (int i = 0; i < 16; i++) {
            if (i < 4)
                w[i] = vreinterpretq_u32_u8(vrev32q_u8(vld1q_u8(blocks + 16 * i)));
            else
                w[i % 4] = vsha256su1q_u32(vsha256su0q_u32(w[i % 4], w[(i + 1) % 4]),
                                           w[(i + 2) % 4], w[(i + 3) % 4]);
            uint32x4_t four = vaddq_u32(w[i % 4], vld1q_u32(fs_sha256_constants + 4 * i));
            uint32x4_t old = abcd;
            abcd = vsha256hq_u32(abcd, efgh, four);
            efgh = vsha256h2q_u32(efgh, old, four);
        }
        abcd = vaddq_u32(abcd, abcd_before);
        efgh = vaddq_u32(efgh, efgh_before);
    }
    vst1q_u32(state, abcd);
    vst1q_u32(state + 4, efgh);
}
#endif

const fs_kernel *fs_neon(void)
{
    static fs_kernel kernel = {"neon", fold, collapse, planes, majority, scan, fs_sha256_portable};
#if defined __ARM_FEATURE_SHA2
    kernel.sha256 = sha256;
#elif defined SHA && defined __linux__
    if (getauxval(AT_HWCAP) & HWCAP_SHA2)
        kernel.sha256 = sha256;
#elif defined SHA
    (void)sha256; /* there is no way to ask for it here */
#endif
    return &kernel;
}

#else

const fs_kernel *fs_neon(void)
{
    return NULL;
}

#endif
