/* The libFuzzer entry point. tests/fuzz.py builds and runs it. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const targets[])(input *) = {
        fuzz_text, fuzz_verify, fuzz_groups, fuzz_hamming_index, fuzz_loader, fuzz_decide,
    };
    if (size >= KNOBS) {
        input in = {data, data + KNOBS, {(const char *)data + KNOBS, size - KNOBS}};
        targets[knob(&in, sizeof targets / sizeof *targets)](&in);
    }
    return 0;
}
