/* Fuzz targets for what reads text and sketches. */
#include "base/kernels.h"
#include "rules/title.h"
#include "rules/title_groups.h"
#include "text/digest.h"
#include "text/simhash.h"
#include "fuzz.h"

static const char *const NAMES[] = {"url", "host", "title"};

static void check_tokens(fs_text text)
{
    fs_tokens tokens = {0};
    REQUIRE(!fs_tokenise(&tokens, &text, 1, 0) && tokens.field_ends[0] == tokens.count);
    for (uint32_t i = 0, end = 0; i < tokens.count; end = tokens.ends[i++]) {
        uint32_t start = tokens.starts[i];
        REQUIRE(end <= start && start < tokens.ends[i] && tokens.ends[i] <= tokens.text_size);
        if (!(tokens.flags[i] & (FS_FIGURE | FS_SYMBOL)))
            REQUIRE(tokens.hashes[i] == fs_hash(tokens.text + start, tokens.ends[i] - start));
    }
    fs_tokens_free(&tokens);
}

static void check_resemblance(fs_text text, size_t cut)
{
    double one_way, other_way;
    REQUIRE(!fs_resemblance(text.bytes, cut, text.bytes + cut, text.size - cut, &one_way));
    REQUIRE(!fs_resemblance(text.bytes + cut, text.size - cut, text.bytes, cut, &other_way));
    REQUIRE(one_way == other_way && one_way >= 0 && one_way <= 1);
}

void fuzz_text(input *in)
{
    fs_recipe recipe = {(fs_method)knob(in, 4), (int)knob(in, 2), 1 + knob(in, 3), NAMES};
    if (recipe.method == FS_TITLE)
        recipe.fields = 3;
    fs_text values[3];
    for (size_t f = 0, at = 0; f < recipe.fields; at += values[f++].size) {
        size_t left = in->text.size - at;
        values[f] = (fs_text){in->text.bytes + at, f + 1 < recipe.fields ? knob(in, left + 1) : left};
    }

    const fs_kernel *best = fs_kernel_in_use;
    fs_prints *fast = fs_fingerprint(&recipe, values, 1);
    fs_kernel_in_use = &fs_portable;
    fs_prints *slow = fs_fingerprint(&recipe, values, 1);
    fs_kernel_in_use = best;
    const fs_print *print = fast->prints;
    REQUIRE(!memcmp(print, slow->prints, offsetof(fs_print, empty) + 1));
    REQUIRE(!memcmp(fast->sketches, slow->sketches, print->sketch_size + print->trace_size));

    if (recipe.fields == 1 && !print->empty) {
        uint8_t digest[32];
        uint64_t simhash;
        REQUIRE(fs_digest(&(fs_text){NAMES[0], 3}, &in->text, 1, digest) == 1);
        REQUIRE(!fs_simhash(in->text.bytes, in->text.size, recipe.fold_digits, &simhash));
        REQUIRE(!memcmp(digest, print->digest, 32) && simhash == print->simhash);
        check_tokens(in->text);
        check_resemblance(in->text, knob(in, in->text.size));
    }
    fs_prints_free(fast);
    fs_prints_free(slow);
}

/* The fingerprint of the text less the stretch from `from` to `to`. */
static fs_prints *print_without(fs_method method, fs_text text, size_t head, size_t from, size_t to)
{
    char *bytes = exact_copy(text.bytes, text.size);
    memmove(bytes + from, bytes + to, text.size - to);
    uint32_t size = (uint32_t)(text.size - (to - from)), first = head < size ? (uint32_t)head : size;
    fs_text values[] = {{bytes, first}, {"", 0}, {bytes + first, size - first}};
    fs_prints *prints = fs_fingerprint(&(fs_recipe){method, 0, 3, NAMES}, values, 1);
    free(bytes);
    return prints;
}

/* Two near copies, each lacking a part of the text. Only the parent's sketch can be damaged, since
 * only it has been on disk. */
void fuzz_verify(input *in)
{
    fs_method method = knob(in, 4) == 3 ? FS_TITLE : FS_TEXT;
    size_t head = knob(in, 128), size = in->text.size;
    fs_prints *both[2];
    for (int i = 0; i < 2; i++) {
        size_t from = knob(in, size + 1), to = from + knob(in, size - from + 1);
        both[i] = print_without(method, in->text, head, from, to);
    }
    size_t new_size = both[0]->prints->sketch_size + both[0]->prints->trace_size;
    size_t old_size = damage(in, both[1]->sketches, both[1]->prints->sketch_size);
    old_size = damage(in, both[1]->sketches, old_size);
    int noise = knob(in, 8) == 7;
    old_size = noise ? size : old_size;
    uint8_t *newcomer = exact_copy(both[0]->sketches, new_size);
    uint8_t *parent = exact_copy(noise ? (const void *)in->text.bytes : both[1]->sketches, old_size);

    fs_finding finding = method == FS_TITLE
                             ? fs_verify_title(newcomer, new_size, parent, old_size, 0.5)
                             : fs_verify(newcomer, new_size, parent, old_size, knob(in, 3));
    REQUIRE(finding.similarity >= 0 && finding.similarity <= 1);
    REQUIRE(!finding.saved_by || (!finding.repeat && fs_saving_rule(finding.saved_by)));
    free(newcomer);
    free(parent);
    fs_prints_free(both[0]);
    fs_prints_free(both[1]);
}

void fuzz_groups(input *in)
{
    uint32_t sizes[MAX_PARTS], parents[MAX_PARTS], count = cut_parts(in->text, sizes);
    double threshold = (100 - knob(in, 100)) / 100.0;
    int64_t hosts[MAX_PARTS];
    for (uint32_t i = 0; i < count; i++)
        hosts[i] = knob(in, 3);
    REQUIRE(!fs_group_titles(in->text.bytes, sizes, hosts, count, threshold, parents));
    for (uint32_t i = 0; i < count; i++)
        REQUIRE(parents[i] <= i && parents[parents[i]] == parents[i] && hosts[parents[i]] == hosts[i]);
}
