#include "simhash.h"

#include <errno.h>

#include "base/kernels.h"
#include "base/set.h"

uint64_t fs_simhash_of(const fs_tokens *tokens)
{
    return fs_kernel_in_use->majority(tokens->shingles, tokens->shingle_count);
}

static int simhash_in(fs_tokens *tokens, fs_text text, int fold_digits, uint64_t *simhash)
{
    if (fs_tokenise(tokens, &text, 1, fold_digits))
        return -1;
    *simhash = fs_simhash_of(tokens);
    return 0;
}

int fs_simhash(const char *text, size_t size, int fold_digits, uint64_t *simhash)
{
    fs_tokens tokens = {0};
    int failed = simhash_in(&tokens, (fs_text){text, size}, fold_digits, simhash);
    fs_tokens_free(&tokens);
    return failed;
}

int64_t fs_signed_simhash(const char *text, size_t size, int fold_digits)
{
    uint64_t simhash = 0;
    errno = fs_simhash(text, size, fold_digits, &simhash) ? ENOMEM : 0;
    return (int64_t)simhash;
}

int fs_simhashes(const fs_text *texts, size_t count, int fold_digits, uint64_t *simhashes)
{
    fs_tokens tokens = {0};
    int failed = 0;
    for (size_t i = 0; i < count && !failed; i++) {
        fs_prefetch_texts(texts + i + 1, i + 1 < count);
        failed = simhash_in(&tokens, texts[i], fold_digits, &simhashes[i]);
    }
    fs_tokens_free(&tokens);
    return failed;
}

static int jaccard(fs_tokens *a, const fs_tokens *b, double *resemblance)
{
    size_t total = (size_t)a->shingle_count + b->shingle_count;
    uint64_t *members = malloc((total + 1) * sizeof *members);
    fs_set either;
    int failed = !members || fs_set_start(&either, &a->table, members, total);
    if (!failed) {
        for (uint32_t i = 0; i < a->shingle_count; i++)
            fs_set_add(&either, a->shingles[i]);
        for (uint32_t i = 0; i < b->shingle_count; i++)
            fs_set_add(&either, b->shingles[i]);
        *resemblance = total ? (double)(total - either.count) / either.count : 0;
    }
    free(members);
    return failed;
}

int fs_resemblance(const char *a, size_t a_size, const char *b, size_t b_size, double *resemblance)
{
    fs_tokens first = {0}, second = {0};
    int failed = fs_tokenise(&first, &(fs_text){a, a_size}, 1, 0) ||
                 fs_tokenise(&second, &(fs_text){b, b_size}, 1, 0) ||
                 jaccard(&first, &second, resemblance);
    fs_tokens_free(&first);
    fs_tokens_free(&second);
    return -failed;
}
