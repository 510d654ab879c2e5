/* Builds the lexicon's cuckoo table, passing each word through the tokeniser as texts are. */
#include "lexicon.h"

#include <pthread.h>

#include "text/tokens.h"

#define LONGEST_CONTRACTION 5

static fs_lexicon lexicon;
static int complete;

/* `hashes` has the whole hash of each slot's word, to find its other slot. The table is under
 * half full, and its words are fixed, so the evictions end. */
static void place(uint64_t *hashes, uint64_t hash, uint32_t entry)
{
    uint32_t at = fs_lexicon_slot(hash, 0);
    if (hashes[at] == hash || hashes[fs_lexicon_slot(hash, 1)] == hash)
        return;
    for (;;) {
        uint64_t evicted = hashes[at];
        uint32_t its_entry = (uint32_t)lexicon.slots[at];
        hashes[at] = hash;
        lexicon.slots[at] = hash << 32 | entry;
        if (!evicted)
            return;
        hash = evicted;
        entry = its_entry;
        at = fs_lexicon_slot(hash, at == fs_lexicon_slot(hash, 0));
    }
}

static int is_vowel(char letter)
{
    return strchr("aeiou", letter) != NULL;
}

/* Places the ways to contract a word by dropping its vowels and perhaps more: "hrs", "wk", "pct".
 * `kept` has `count` letters so far, and may go on with those from `rest` up to `last`. */
static void place_contractions(uint64_t *hashes, uint32_t entry, char *kept, size_t count,
                               const char *rest, const char *last)
{
    kept[count] = *last;
    if (count > 1 || last - rest <= 2) /* two letters stand only for a short word */
        place(hashes, fs_hash(kept, count + 1), entry);
    for (; rest < last && count + 1 < LONGEST_CONTRACTION; rest++)
        if (!is_vowel(*rest)) {
            kept[count] = *rest;
            place_contractions(hashes, entry, kept, count + 1, rest + 1, last);
        }
}

/* Places a list's words or, on the second pass, the contractions of those that are measures. */
static int place_list(uint64_t *hashes, fs_tokens *tokens, const fs_word_list *list, int pass)
{
    if (pass && list->kind != FS_KIND_UNIT && list->role != FS_ROLE_SCALE)
        return 0;
    uint32_t value = 0;
    for (const char *word = list->words; *word;) {
        fs_text text = {word, strcspn(word, " =")};
        if (fs_tokenise(tokens, &text, 1, 0))
            return -1;
        const uint64_t *last = tokens->hashes + tokens->count - 1;
        if (word == list->words || word[-1] == ' ')
            value = (uint32_t)*last & 0xffffff00;
        uint32_t entry = value | list->role << 5 | list->kind;
        char kept[LONGEST_CONTRACTION] = {word[0]};
        if (!pass)
            place(hashes, tokens->count > 1 ? fs_pair_hash(last[-1], *last) : *last, entry);
        else if (!is_vowel(word[0]) && !is_vowel(word[text.size - 1]))
            place_contractions(hashes, entry, kept, 1, word + 1, word + text.size - 1);
        word += text.size + (word[text.size] != '\0');
    }
    return 0;
}

static void build(void)
{
    fs_tokens tokens = {0};
    uint64_t *hashes = calloc(FS_LEXICON_SLOTS, sizeof *hashes);
    complete = hashes != NULL;
    for (int pass = 0; pass < 2; pass++)
        for (const fs_word_list *list = fs_word_lists; complete && list->words; list++)
            complete = !place_list(hashes, &tokens, list, pass);
    fs_tokens_free(&tokens);
    free(hashes);
}

const fs_lexicon *fs_the_lexicon(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build);
    return complete ? &lexicon : NULL;
}
