#include "title.h"

#include "terms.h"

#define GOLDEN 0x9e3779b97f4a7c15

/* What numbers the parts of a series, beyond the lexicon's figures. The lone letters I, V and X are
 * too often something else. */
static const char ORDINALS[][8] = {
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth",
    "ninth", "tenth",  "ii",    "iii",    "iv",    "vi",    "vii",     "viii",
    "ix",    "xi",     "xii",   "xiii",   "xiv",   "xv",    "xvi",     "一",
};

/* A figure, a month or a negation: one word of these outweighs all that two titles share. */
static int is_decisive(const fs_lexicon *lexicon, const fs_tokens *tokens, uint32_t at)
{
    uint32_t entry = fs_look_up(lexicon, tokens->hashes[at]);
    if (tokens->flags[at] & FS_FIGURE || fs_role_of(entry) == FS_ROLE_MONTH ||
        fs_kind_of(entry) == FS_KIND_FIGURE || fs_kind_of(entry) == FS_KIND_NEGATION)
        return 1;
    uint32_t size = tokens->ends[at] - tokens->starts[at];
    const uint8_t *text = tokens->text + tokens->starts[at];
    if (size == 1 && *text == 't' && at && tokens->text[tokens->ends[at - 1] - 1] == 'n')
        return 1; /* "can't" */
    if (size >= sizeof *ORDINALS)
        return 0;
    uint64_t word, ordinal;
    memcpy(&word, text, 8);
    word &= ((uint64_t)1 << 8 * size) - 1;
    int found = 0;
    for (size_t i = 0; i < sizeof ORDINALS / sizeof *ORDINALS; i++) {
        memcpy(&ordinal, ORDINALS[i], 8);
        found |= word == ordinal;
    }
    return found;
}

/* In a script without spaces, each pair of neighbouring characters stands for a word. */
static uint64_t word_at(const fs_tokens *tokens, uint32_t at)
{
    uint64_t hash = tokens->hashes[at];
    if (tokens->flags[at] & FS_UNSPACED) {
        int paired = at + 1 < tokens->count && tokens->flags[at + 1] & FS_UNSPACED;
        return paired ? fs_shingle(hash, tokens->hashes[at + 1], 0) : hash;
    }
    /* C, C++ and C# are three words. */
    uint8_t next = tokens->ends[at] < tokens->text_size ? tokens->text[tokens->ends[at]] : 0;
    return next == '+' || next == '#' ? fs_mix(hash + next, GOLDEN) : hash;
}

static uint32_t insert_distinct(uint32_t *words, uint32_t count, uint32_t word)
{
    int known = 0;
    for (uint32_t i = 0; i < count; i++)
        known |= words[i] == word;
    if (known)
        return count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t held = words[i];
        words[i] = word < held ? word : held;
        word = word < held ? held : word;
    }
    words[count] = word;
    return count + 1;
}

int fs_title_words(const fs_tokens *tokens, uint64_t host, fs_buffer *sketches)
{
    uint32_t first = tokens->fields > 1 ? tokens->field_ends[tokens->fields - 2] : 0;
    if (tokens->count - first > FS_TITLE_MAX_TOKENS)
        return 0;
    const fs_lexicon *lexicon = fs_the_lexicon();
    if (!lexicon)
        return -1;
    uint32_t words[FS_TITLE_MAX_TOKENS], count = 0;
    uint64_t context = host;
    for (uint32_t at = first; at < tokens->count; at++) {
        if (is_decisive(lexicon, tokens, at))
            context = fs_hash_block(context, tokens->hashes[at], 0);
        else if (tokens->flags[at] & FS_SYMBOL)
            continue;
        count = insert_distinct(words, count, (uint32_t)word_at(tokens, at));
    }
    if (!count)
        return 0;
    size_t size = FS_TITLE_CONTEXT + count * sizeof *words;
    uint8_t *sketch = fs_reserve(sketches, size);
    if (!sketch)
        return -1;
    memcpy(sketch, &context, FS_TITLE_CONTEXT);
    memcpy(sketch + FS_TITLE_CONTEXT, words, count * sizeof *words);
    sketches->size += size;
    return 0;
}

/* MinHash bands. Narrow ones serve low thresholds; wide ones stay rare on a host whose titles all
 * end in the site's name. The last key is of the whole set, so an equal title is always found. */
static const uint8_t BAND_WIDTHS[FS_MAX_KEYS - 1] = {2, 2, 2, 2, 2, 3, 3, 3, 3,
                                                     4, 4, 4, 4, 4, 4, 5, 5};

int fs_title_sketch(const fs_tokens *tokens, const fs_text *values, fs_print *print,
                    fs_buffer *sketches)
{
    size_t start = sketches->size;
    if (fs_title_words(tokens, fs_hash(values[1].bytes, values[1].size), sketches))
        return -1;
    size_t size = sketches->size - start;
    if (!size)
        return 0;
    const uint8_t *sketch = sketches->bytes + start;
    uint32_t count = fs_title_size(size);
    uint64_t context, seed = 0;
    memcpy(&context, sketch, FS_TITLE_CONTEXT);
    for (size_t band = 0; band < sizeof BAND_WIDTHS; band++) {
        uint64_t key = context;
        for (int row = 0; row < BAND_WIDTHS[band]; row++) {
            uint64_t least = UINT64_MAX;
            seed += GOLDEN;
            for (uint32_t i = 0; i < count; i++) {
                uint64_t hash = fs_hash_block(0, fs_title_word(sketch, i), seed);
                least = hash < least ? hash : least;
            }
            key = fs_hash_block(key, least, 0);
        }
        print->keys[print->key_count++] = (uint32_t)key;
    }
    print->keys[print->key_count++] = (uint32_t)fs_hash(sketch, size);
    /* A bit for each word: two outlines differ in about as many bits as the titles do in words. */
    for (uint32_t i = 0; i < count; i++) {
        uint32_t word = fs_title_word(sketch, i);
        print->outline[word / 64 % FS_OUTLINE_WORDS] |= (uint64_t)1 << word % 64;
    }
    return 0;
}

static int well_formed(size_t size)
{
    return size > FS_TITLE_CONTEXT && size % 4 == 0 &&
           size <= FS_TITLE_CONTEXT + 4 * FS_TITLE_MAX_TOKENS;
}

fs_finding fs_verify_title(const uint8_t *newcomer, size_t newcomer_size, const uint8_t *parent,
                           size_t parent_size, double threshold)
{
    if (!well_formed(newcomer_size) || !well_formed(parent_size) ||
        memcmp(newcomer, parent, FS_TITLE_CONTEXT))
        return (fs_finding){0};
    uint32_t ours = fs_title_size(newcomer_size), theirs = fs_title_size(parent_size), shared = 0;
    for (uint32_t i = 0, j = 0; i < ours && j < theirs;) {
        uint32_t a = fs_title_word(newcomer, i), b = fs_title_word(parent, j);
        shared += a == b;
        i += a <= b;
        j += b <= a;
    }
    uint32_t all = ours + theirs - shared;
    return (fs_finding){.repeat = (uint8_t)fs_title_reaches(shared, all, threshold),
                        .similarity = (float)shared / (float)all};
}
