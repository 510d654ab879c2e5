/* Runs the core without Python, so that it can run under qemu. Reads texts, each after its 4-byte
 * size; prints the kernel's name, then a line of tests/golden.jsonl for each. Fails if the Hamming
 * scan of their simhashes differs from a plain loop. */
#include <inttypes.h>
#include <stdio.h>

#include "base/kernels.h"
#include "base/sha256.h"
#include "text/digest.h"
#include "text/fingerprint.h"
#include "text/simhash.h"

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))

static void print_hex(const char *key, const uint8_t *bytes, size_t size)
{
    printf(", \"%s\": \"", key);
    for (size_t i = 0; i < size; i++)
        printf("%02x", bytes[i]);
    printf("\"");
}

static void append(fs_buffer *buffer, const void *bytes, size_t size)
{
    REQUIRE(!fs_push(buffer, bytes, size));
}

/* The text is cut into fields: a short one, as a title is, and the rest. */
static void print_fingerprint(const char *key, fs_method method, const char *text, uint32_t size)
{
    static const char *const names[] = {"a", "b", "c"};
    uint32_t head = size / 8, fields = method == FS_TITLE ? 3 : 2;
    fs_text rest = {text + head, size - head};
    fs_text values[] = {{text, head}, {rest.bytes, method == FS_TITLE ? 0 : rest.size}, rest};
    fs_prints *prints = fs_fingerprint(&(fs_recipe){method, 0, fields, names}, values, 1);
    REQUIRE(prints);
    const fs_print *print = prints->prints;
    fs_buffer all = {0};
    append(&all, print->digest, sizeof print->digest);
    append(&all, &print->simhash, sizeof print->simhash);
    append(&all, print->outline, sizeof print->outline);
    append(&all, print->keys, print->key_count * sizeof *print->keys);
    append(&all, prints->sketches + print->sketch_at, print->sketch_size);
    uint8_t digest[32];
    fs_sha256(all.bytes, all.size, digest);
    print_hex(key, digest, 8);
    free(all.bytes);
    fs_prints_free(prints);
}

static void check_scan(const uint64_t *simhashes, size_t count)
{
    uint32_t *positions = malloc((count + 1) * sizeof *positions);
    REQUIRE(positions);
    for (int distance = -1; distance <= 65; distance++)
        for (size_t skip = 0; skip < count && skip < 17; skip++) {
            const uint64_t *some = simhashes + skip, query = some[0] ^ (distance < 60 ? 0 : ~0ull);
            size_t found = fs_hamming_scan(some, count - skip, query, distance, positions), n = 0;
            for (size_t i = 0; i < count - skip; i++)
                if (__builtin_popcountll(some[i] ^ query) <= distance)
                    REQUIRE(n < found && positions[n++] == i);
            REQUIRE(n == found);
        }
    free(positions);
}

int main(void)
{
    fs_buffer simhashes = {0};
    char *before = malloc(1);
    uint32_t size, before_size = 0;
    puts(fs_kernel_name());
    while (fread(&size, sizeof size, 1, stdin)) {
        char *text = malloc(size + !size);
        REQUIRE(text && fread(text, 1, size, stdin) == size);
        uint64_t plain, folded;
        uint8_t digest[32];
        double resemblance;
        REQUIRE(!fs_simhash(text, size, 0, &plain) && !fs_simhash(text, size, 1, &folded));
        REQUIRE(fs_digest(&(fs_text){"text", 4}, &(fs_text){text, size}, 1, digest) >= 0);
        REQUIRE(!fs_resemblance(before, before_size, text, size, &resemblance));
        printf("{\"simhash\": %" PRId64 ", \"simhash_folded\": %" PRId64 ", \"resemblance\": %.17e",
               (int64_t)plain, (int64_t)folded, resemblance);
        print_hex("digest", digest, sizeof digest);
        print_fingerprint("print", FS_TEXT, text, size);
        print_fingerprint("title", FS_TITLE, text, size);
        puts("}");
        append(&simhashes, &plain, sizeof plain);
        free(before);
        before = text;
        before_size = size;
    }
    check_scan((const uint64_t *)simhashes.bytes, simhashes.size / sizeof(uint64_t));
    free(simhashes.bytes);
    free(before);
    return 0;
}
