/* The reference kernel. Vector kernels hand it what is too short for a vector. */
#include "text/fold.h"
#include "text/unicode.h"
#include "kernels.h"
#include "sha256.h"

static const uint64_t LOW_BITS = 0x0101010101010101;

static size_t fold(const uint8_t *from, size_t size, uint8_t *text, uint8_t *kinds)
{
    size_t at = 0;
    for (uint8_t byte; at < size && (byte = from[at]) < 0x80; at++) {
        text[at] = fs_fold_ascii(byte);
        kinds[at] = fs_ascii_kinds[byte];
    }
    return at;
}

static uint8_t *collapse(const uint8_t *from, size_t size, uint8_t *to)
{
    int after_space = to[-1] == ' ';
    for (size_t at = 0; at < size; at++) {
        int white = fs_is_ascii_white(from[at]);
        *to = white ? ' ' : from[at];
        to += !(white & after_space);
        after_space = white;
    }
    return to;
}

static uint64_t plane(const uint8_t *kinds, int bit)
{
    uint64_t bits = 0, eight;
    for (int at = 0; at < 64; at += 8) {
        memcpy(&eight, kinds + at, 8);
        /* The product gathers the low bit of each byte in its top byte. */
        bits |= (eight >> bit & LOW_BITS) * 0x0102040810204080 >> 56 << at;
    }
    return bits;
}

static void planes(const uint8_t *kinds, fs_planes *out)
{
    *out = (fs_planes){plane(kinds, 7), plane(kinds, 6), plane(kinds, 5), plane(kinds, 4)};
}

static uint64_t majority(const uint64_t *hashes, size_t count)
{
    uint32_t votes[64] = {0};
    for (size_t at = 0; at < count;) {
        /* Byte b of sums[s] counts bit 8b + s, and holds 255 votes. */
        uint64_t sums[8] = {0};
        for (size_t stop = count - at < 255 ? count : at + 255; at < stop; at++)
            for (int s = 0; s < 8; s++)
                sums[s] += hashes[at] >> s & LOW_BITS;
        for (int bit = 0; bit < 64; bit++)
            votes[bit] += sums[bit % 8] >> bit / 8 * 8 & 255;
    }
    uint64_t result = 0;
    for (int bit = 0; bit < 64; bit++)
        result |= (uint64_t)(votes[bit] > count / 2) << bit;
    return result;
}

static size_t scan(const uint64_t *fingerprints, size_t from, size_t count, uint64_t query,
                   int distance, uint32_t *positions)
{
    size_t found = 0;
    for (size_t at = from; at < count; at++)
        if (fs_hamming(fingerprints[at], query) <= distance)
            positions[found++] = (uint32_t)at;
    return found;
}

const fs_kernel fs_portable = {
    "portable", fold, collapse, planes, majority, scan, fs_sha256_portable,
};
