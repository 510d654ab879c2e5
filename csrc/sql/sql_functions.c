#include "sql_functions.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "base/kernels.h"
#include "rules/verify.h"
#include "text/digest.h"
#include "text/simhash.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define SHORT_TEXT 65536
#define SIMHASH_DISTANCE 3 /* the simhash preset's default */

static const char NO_MEMORY[] = "out of memory";

static char lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c + 'a' - 'A') : c;
}

static bool has_at(fs_text text, size_t at, const char *word)
{
    for (; *word; word++, at++)
        if (at >= text.size || lower(text.bytes[at]) != *word)
            return false;
    return true;
}

static bool is(fs_text text, const char *word)
{
    return text.size == strlen(word) && has_at(text, 0, word);
}

static bool has_tag_at(fs_text text, size_t at)
{
    static const char *const tags[] = {"<!doctype", "<html", "<body", "<div",  "<p",
                                       "<article",  "<main", "<h1",   "<table"};
    for (size_t i = 0; i < LENGTH(tags); i++) {
        size_t end = at + strlen(tags[i]);
        if (end < text.size && has_at(text, at, tags[i]) &&
            (lower(text.bytes[end]) < 'a' || lower(text.bytes[end]) > 'z'))
            return true;
    }
    return false;
}

/* True of every text that firstseen/pages.py would change, even as one of several fields. */
static bool is_captured_page(fs_text text)
{
    bool line_opens = true;
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = (uint8_t)text.bytes[at];
        if (byte == '<' && has_tag_at(text, at))
            return true;
        if (line_opens && (has_at(text, at, "http/") || has_at(text, at, "warc/") ||
                           has_at(text, at, "content-type:")))
            return true;
        line_opens = byte == '\n' || (line_opens && (byte <= ' ' || byte >= 0x80));
    }
    return false;
}

/* Reads the preset that may follow the first `texts` arguments. */
static const char *read_recipe(const fs_text *arguments, int count, int texts, fs_recipe *recipe)
{
    static const char *const names[] = {"first", "second"};
    *recipe = (fs_recipe){.method = FS_TEXT, .fields = 1, .names = names};
    if (count == texts || is(arguments[texts], "text"))
        return NULL;
    fs_text preset = arguments[texts];
    if (is(preset, "exact"))
        recipe->method = FS_EXACT;
    else if (is(preset, "simhash"))
        recipe->method = FS_SIMHASH;
    else if (is(preset, "pages"))
        *recipe = (fs_recipe){.method = FS_TEXT, .fold_digits = 1, .fields = 2, .names = names};
    else if (is(preset, "links") || is(preset, "search"))
        return "SQL cannot parse URLs as the presets links and search do: use firstseen backfill";
    else
        return "unknown preset: use 'text', 'exact', 'simhash' or 'pages'";
    for (int i = 0; recipe->fold_digits && i < texts; i++)
        if (is_captured_page(arguments[i]))
            return "SQL cannot take the main text out of HTML or an HTTP capture: pass plain "
                   "text, or use firstseen backfill --preset pages";
    return NULL;
}

/* SQL asks for one row at a time, so a short text works in the memory that the last one left. */
static fs_tokens spare;
static atomic_flag spare_in_use = ATOMIC_FLAG_INIT;

__attribute__((destructor)) static void free_spare(void)
{
    if (!atomic_flag_test_and_set(&spare_in_use))
        fs_tokens_free(&spare);
}

static int simhash_of(fs_text text, int fold_digits, uint64_t *simhash)
{
    if (text.size > SHORT_TEXT || atomic_flag_test_and_set(&spare_in_use))
        return fs_simhash(text.bytes, text.size, fold_digits, simhash);
    int failed = fs_tokenise(&spare, &text, 1, fold_digits);
    if (!failed)
        *simhash = fs_simhash_of(&spare);
    atomic_flag_clear(&spare_in_use);
    return failed;
}

const char *fs_sql_simhash(const fs_text *arguments, int count, fs_sql_result *result)
{
    fs_recipe recipe;
    uint64_t simhash = 0;
    const char *error = read_recipe(arguments, count, 1, &recipe);
    if (error)
        return error;
    if (simhash_of(arguments[0], recipe.fold_digits, &simhash))
        return NO_MEMORY;
    result->type = FS_SQL_INTEGER;
    result->integer = (int64_t)simhash;
    return NULL;
}

const char *fs_sql_resemblance(const fs_text *arguments, int count, fs_sql_result *result)
{
    (void)count;
    fs_text a = arguments[0], b = arguments[1];
    result->type = FS_SQL_REAL;
    return fs_resemblance(a.bytes, a.size, b.bytes, b.size, &result->real) ? NO_MEMORY : NULL;
}

const char *fs_sql_content_digest(const fs_text *arguments, int count, fs_sql_result *result)
{
    if (count < 2 || count % 2)
        return "give pairs of a field's name and its value, as in ('title', title, 'body', body)";
    for (int i = 0; i < count; i += 2)
        if (memchr(arguments[i].bytes, 0, arguments[i].size))
            return "a field's name cannot hold a NUL";
    fs_text *names = calloc((size_t)count, sizeof *names);
    if (!names)
        return NO_MEMORY;
    fs_text *values = names + count / 2;
    for (int i = 0; i < count; i++)
        (i % 2 ? values : names)[i / 2] = arguments[i];
    uint8_t digest[32];
    int filled = fs_digest(names, values, (uint32_t)count / 2, digest);
    free(names);
    if (filled < 0)
        return NO_MEMORY;
    result->type = FS_SQL_HEX;
    for (int i = 0; i < 64; i++)
        result->hex[i] = "0123456789abcdef"[digest[i / 2] >> (i % 2 ? 0 : 4) & 15];
    result->hex[64] = 0;
    return NULL;
}

/* A keyspace verifies only the candidates that its index finds, so the same limits hold here. */
static bool is_candidate(const fs_print *a, const fs_print *b, fs_strictness strictness)
{
    int apart = 0;
    for (int i = 0; i < FS_OUTLINE_WORDS; i++)
        apart += fs_hamming(a->outline[i], b->outline[i]);
    for (int i = 0; i < a->key_count; i++)
        for (int j = 0; j < b->key_count; j++)
            if (a->keys[i] == b->keys[j])
                return apart <= fs_outline_reach(strictness);
    return false;
}

static bool repeats(const fs_prints *newcomer, const fs_prints *parent, fs_method method,
                    fs_strictness strictness)
{
    const fs_print *a = newcomer->prints, *b = parent->prints;
    if (a->empty || b->empty)
        return false;
    if (!memcmp(a->digest, b->digest, sizeof a->digest))
        return true;
    if (method == FS_SIMHASH)
        return fs_hamming(a->simhash, b->simhash) <= SIMHASH_DISTANCE;
    return method == FS_TEXT && is_candidate(a, b, strictness) &&
           fs_verify(newcomer->sketches + a->sketch_at, a->sketch_size + a->trace_size,
                     parent->sketches + b->sketch_at, b->sketch_size, strictness)
               .repeat;
}

const char *fs_sql_is_repeat(const fs_text *arguments, int count, fs_sql_result *result)
{
    fs_recipe recipe;
    const char *error = read_recipe(arguments, count, 2, &recipe);
    if (error)
        return error;
    fs_strictness strictness = FS_NORMAL;
    if (count == 4 && is(arguments[3], "loose"))
        strictness = FS_LOOSE;
    else if (count == 4 && is(arguments[3], "strict"))
        strictness = FS_STRICT;
    else if (count == 4 && !is(arguments[3], "normal"))
        return "unknown strictness: use 'loose', 'normal' or 'strict'";

    fs_prints *prints[2];
    for (int i = 0; i < 2; i++) {
        /* A page's first field is its headline, and plain text has none. */
        fs_text fields[] = {{"", 0}, arguments[i]};
        prints[i] = fs_fingerprint(&recipe, fields + 2 - recipe.fields, 1);
    }
    bool made = prints[0] && prints[1];
    result->type = FS_SQL_INTEGER;
    result->integer = made && repeats(prints[0], prints[1], recipe.method, strictness);
    fs_prints_free(prints[0]);
    fs_prints_free(prints[1]);
    return made ? NULL : NO_MEMORY;
}

const fs_sql_function *fs_sql_function_at(size_t position)
{
    static const fs_sql_function functions[] = {
        {"simhash", 1, fs_sql_simhash},         {"simhash", 2, fs_sql_simhash},
        {"resemblance", 2, fs_sql_resemblance}, {"content_digest", -1, fs_sql_content_digest},
        {"is_repeat", 2, fs_sql_is_repeat},     {"is_repeat", 3, fs_sql_is_repeat},
        {"is_repeat", 4, fs_sql_is_repeat},
    };
    return position < LENGTH(functions) ? &functions[position] : NULL;
}
