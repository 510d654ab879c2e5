#include "fingerprint.h"

#include "rules/markup.h"
#include "rules/sketch.h"
#include "rules/title.h"
#include "digest.h"
#include "simhash.h"

#define LONGEST_LIKELY 65536

/* What a batch reuses from one document to the next. */
typedef struct {
    const fs_recipe *recipe;
    fs_text *names;
    const fs_text *values;
    fs_tokens tokens;
    fs_buffer scratch, sketches;
} workspace;

static int sketch(workspace *w, fs_print *print)
{
    if (w->recipe->method == FS_TITLE)
        return fs_title_sketch(&w->tokens, w->values, print, &w->sketches);
    if (w->recipe->method != FS_TEXT)
        return 0;
    if (fs_ignore_markup(&w->tokens, w->values, w->recipe->fold_digits, &w->scratch))
        return -1;
    return fs_sketch(&w->tokens, print, &w->sketches, &w->scratch);
}

static int fingerprint(workspace *w, fs_print *print)
{
    const fs_recipe *recipe = w->recipe;
    if (fs_tokenise(&w->tokens, w->values, recipe->fields, recipe->fold_digits))
        return -1;
    uint32_t digested = recipe->method == FS_TITLE ? 1 : recipe->fields;
    int filled = fs_digest_in(&w->scratch, w->names, w->values, digested, w->tokens.canonical,
                              print->digest);
    if (filled <= 0) {
        *print = (fs_print){.empty = 1};
        return filled;
    }
    print->simhash = fs_simhash_of(&w->tokens);
    print->sketch_at = w->sketches.size;
    w->scratch.size = 0;
    int failed = sketch(w, print);
    print->sketch_size = (uint32_t)(w->sketches.size - print->sketch_at) - print->trace_size;
    return failed;
}

static int fingerprint_all(workspace *w, fs_prints *out)
{
    const fs_recipe *recipe = w->recipe;
    for (uint32_t f = 0; f < recipe->fields; f++)
        w->names[f] = (fs_text){recipe->names[f], strlen(recipe->names[f])};
    for (uint32_t i = 0; i < out->count; i++, w->values += recipe->fields) {
        if (i + 1 < out->count)
            fs_prefetch_texts(w->values + recipe->fields, recipe->fields);
        if (fingerprint(w, &out->prints[i]))
            return -1;
    }
    return 0;
}

/* What the sketches and traces of prose take. Growing to it would copy them again and again. */
static size_t likely_size(const fs_recipe *recipe, const fs_text *values, uint32_t count)
{
    size_t size = 0;
    for (size_t i = 0; recipe->method == FS_TEXT && i < (size_t)count * recipe->fields; i++)
        size += (values[i].size < LONGEST_LIKELY ? values[i].size : LONGEST_LIKELY) * 3 / 2 + 32;
    return size;
}

fs_prints *fs_fingerprint(const fs_recipe *recipe, const fs_text *values, uint32_t count)
{
    fs_prints *out = calloc(1, sizeof *out + count * sizeof(fs_print));
    if (!out)
        return NULL;
    out->count = count;
    out->prints = (fs_print *)(out + 1);

    workspace w = {recipe, calloc(recipe->fields, sizeof(fs_text)), .values = values};
    int failed = !w.names || !fs_reserve(&w.sketches, likely_size(recipe, values, count)) ||
                 fingerprint_all(&w, out);
    out->sketches = w.sketches.bytes;
    out->sketches_size = w.sketches.size;
    free(w.names);
    free(w.scratch.bytes);
    fs_tokens_free(&w.tokens);
    if (failed) {
        fs_prints_free(out);
        return NULL;
    }
    return out;
}

void fs_prints_free(fs_prints *prints)
{
    if (prints)
        free(prints->sketches);
    free(prints);
}
