#include "sketch.h"

#include "keys.h"

#define WORDING_STEP 0xd1342543de82ef95

static uint64_t hash_tokens(const fs_tokens *tokens)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < tokens->count; i++)
        hash = fs_mix(hash + tokens->hashes[i], WORDING_STEP);
    return hash;
}

static uint16_t count_characters(const fs_tokens *tokens)
{
    uint16_t count = 0;
    for (size_t i = 0; i < tokens->text_size; i++)
        count += (int8_t)tokens->text[i] >= -64; /* not a continuation byte */
    return count;
}

static void add_to_filter(uint8_t *filter, uint32_t blocks, uint64_t hash, uint64_t wanted)
{
    uint64_t block;
    uint8_t *at = filter + fs_filter_offset(hash, blocks);
    memcpy(&block, at, sizeof block);
    block |= fs_filter_bits(hash) & wanted;
    memcpy(at, &block, sizeof block);
}

/* Writes the filter and the facts, with up to 8 stray bytes after them, and returns their end. */
static uint8_t *describe(const fs_terms *all, fs_sketch_header *header, uint8_t *filter)
{
    const fs_term *terms = all->terms;
    uint32_t count = all->count, blocks = fs_filter_blocks(count);
    uint8_t *facts = filter + blocks * 8, *end = facts;
    uint64_t wording = 0;
    memset(filter, 0, blocks * 8);
    for (uint32_t i = 1; i + 1 < count; i++) {
        uint64_t triple = fs_triple_hash(terms[i - 1], terms[i], terms[i + 1]);
        wording = wording * WORDING_STEP + triple;
        add_to_filter(filter, blocks, triple, UINT64_MAX);
        add_to_filter(filter, blocks, fs_term_hash(terms[i]), -(uint64_t)fs_is_content(terms[i]));
        fs_fact fact = fs_make_fact(terms[i - 1], terms[i], terms[i + 1]);
        memcpy(end, &fact, sizeof fact);
        end += fs_is_fact(terms[i]) * FS_FACT_SIZE;
    }
    *header = (fs_sketch_header){
        .wording = wording,
        .terms = (uint16_t)count,
        .body = (uint16_t)all->body,
        .facts = (uint16_t)((end - facts) / FS_FACT_SIZE),
        .words = (uint8_t)(all->words < 255 ? all->words : 255),
        .legible = (uint8_t)all->legible,
    };
    return end;
}

int fs_sketch(const fs_tokens *tokens, fs_print *print, fs_buffer *sketches, fs_buffer *scratch)
{
    const fs_lexicon *lexicon = fs_the_lexicon();
    scratch->size = 0;
    fs_terms terms = {.terms = fs_reserve(scratch, fs_terms_room(tokens) * sizeof(fs_term))};
    if (!lexicon || !terms.terms)
        return -1;
    fs_find_terms(lexicon, tokens, &terms);
    fs_set_keys(tokens, &terms, print);

    if (terms.count > FS_MAX_TERMS)
        terms = (fs_terms){.terms = terms.terms};
    fs_sketch_header header;
    uint8_t *start = fs_reserve(sketches, sizeof header + fs_filter_blocks(terms.count) * 8 +
                                              terms.count * (FS_FACT_SIZE + sizeof(fs_term)) + 8);
    if (!start)
        return -1;
    uint8_t *end = describe(&terms, &header, start + sizeof header);
    header.characters = count_characters(tokens);
    if (terms.words < FS_TINY_WORDS)
        header.wording = hash_tokens(tokens);
    memcpy(start, &header, sizeof header);
    print->trace_size = terms.count * sizeof(fs_term);
    memcpy(end, terms.terms, print->trace_size);
    sketches->size += (size_t)(end - start) + print->trace_size;
    return 0;
}
