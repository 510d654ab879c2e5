/* Builds the lexicon's cuckoo table, passing each word through the tokeniser as texts are. */
#include "lexicon.h"

#include <pthread.h>

#include "text/tokens.h"

static fs_lexicon lexicon;
static int complete;

/* `hashes` has the whole hash of each slot's word, to find its other slot. The table is about a
 * third full, and its words are fixed, so the evictions end. */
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

static int place_list(uint64_t *hashes, fs_tokens *tokens, const fs_word_list *list)
{
    uint32_t value = 0;
    for (const char *word = list->words; *word;) {
        fs_text text = {word, strcspn(word, " =")};
        if (fs_tokenise(tokens, &text, 1, 0))
            return -1;
        const uint64_t *last = tokens->hashes + tokens->count - 1;
        if (word == list->words || word[-1] == ' ')
            value = (uint32_t)*last & 0xffffff00;
        place(hashes, tokens->count > 1 ? fs_pair_hash(last[-1], *last) : *last,
              value | list->role << 5 | list->kind);
        word += text.size + (word[text.size] != '\0');
    }
    return 0;
}

static void build(void)
{
    fs_tokens tokens = {0};
    uint64_t *hashes = calloc(FS_LEXICON_SLOTS, sizeof *hashes);
    const fs_word_list *list = fs_word_lists;
    while (hashes && list->words && !place_list(hashes, &tokens, list))
        list++;
    complete = !list->words;
    fs_tokens_free(&tokens);
    free(hashes);
}

const fs_lexicon *fs_the_lexicon(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build);
    return complete ? &lexicon : NULL;
}
