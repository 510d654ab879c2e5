/* An input is a row of knobs, of which the first picks the target, and then text. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdio.h>
#include <string.h>

#include "base/buffer.h"

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

enum { KNOBS = 24, MAX_PARTS = 24 };

typedef struct {
    const uint8_t *knobs, *knobs_end;
    fs_text text;
} input;

/* A number below `limit`; 0 once the knobs are used up. */
static inline uint32_t knob(input *in, size_t limit)
{
    uint32_t value = 0;
    for (size_t range = 1; range < limit && in->knobs < in->knobs_end; range <<= 8)
        value = value << 8 | *in->knobs++;
    return limit ? (uint32_t)(value % limit) : 0;
}

/* A copy with nothing after it, so that the sanitizer sees any read past its end. */
static inline void *exact_copy(const void *bytes, size_t size)
{
    return memcpy(malloc(size), bytes, size);
}

/* Cuts the text after each form feed. The parts lie end to end; returns how many. */
static inline uint32_t cut_parts(fs_text text, uint32_t sizes[MAX_PARTS])
{
    uint32_t count = 0;
    for (const char *at = text.bytes, *end = at + text.size; count < MAX_PARTS && at < end;) {
        const char *feed = memchr(at, '\f', (size_t)(end - at));
        at += sizes[count++] = (uint32_t)((feed ? feed + 1 : end) - at);
    }
    return count;
}

/* Changes a byte or none, and returns the size, which may be less. */
static inline size_t damage(input *in, uint8_t *bytes, size_t size)
{
    if (size)
        bytes[knob(in, size)] ^= (uint8_t)knob(in, 256);
    return knob(in, 4) == 3 ? knob(in, size) : size;
}

void fuzz_text(input *in);
void fuzz_verify(input *in);
void fuzz_groups(input *in);
void fuzz_hamming_index(input *in);
void fuzz_loader(input *in);
void fuzz_decide(input *in);

#endif
