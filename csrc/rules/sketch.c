#include "sketch.h"

#include "base/kernels.h"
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
    for (size_t at = 0; at < tokens->text_size; at += 240) {
        uint8_t some = 0; /* a byte-wide sum vectorises best */
        for (size_t i = at; i < (at + 240 < tokens->text_size ? at + 240 : tokens->text_size); i++)
            some += (int8_t)tokens->text[i] >= -64; /* not a continuation byte */
        count += some;
    }
    return count;
}

static void add_to_filter(uint8_t *filter, uint32_t blocks, uint64_t hash)
{
    uint64_t block;
    uint8_t *at = filter + fs_filter_offset(hash, blocks);
    memcpy(&block, at, sizeof block);
    block |= fs_filter_bits(hash);
    memcpy(at, &block, sizeof block);
}

/* Adds every triple to the filter and to the minima, and returns the hash of them all in order.
 * The last would put every text with one sign-off in the same bin, so it goes to no bin. */
static uint64_t add_triples(const fs_terms *terms, uint8_t *filter, uint32_t blocks,
                            uint32_t *minima)
{
    const fs_term *term = terms->terms + FS_BREAK_TERMS, *last = terms->terms + terms->count - 1;
    uint64_t wording = 0, first = 0, second = 0; /* a text opens with two terms of value 0 */
    for (;; term++) {
        uint64_t third = fs_term_hash(*term), triple = fs_triple_hash(first, second, third);
        add_to_filter(filter, blocks, triple);
        wording = wording * WORDING_STEP + triple;
        if (term == last)
            return wording;
        fs_offer_triple(minima, triple);
        first = second;
        second = third;
    }
}

/* Adds the content terms to the filter, writes the facts and up to 3 stray bytes after it, and
 * returns how many facts there are. Listing them first keeps the loops free of branches. */
static uint32_t add_content(const fs_term *terms, uint32_t count, uint32_t *list, uint8_t *filter)
{
    uint32_t blocks = fs_filter_blocks(count), content = 0, facts = 0;
    for (uint32_t i = 0; i < count; i++) {
        list[content] = i;
        content += fs_is_content(terms[i]);
    }
    for (size_t i = 0; i < content; i++) {
        fs_term term = terms[list[i]];
        add_to_filter(filter, blocks, fs_term_hash(term));
        list[facts] = list[i];
        facts += fs_is_fact(term);
    }
    for (size_t i = 0; i < facts; i++) {
        const fs_term *term = terms + list[i];
        fs_fact fact = fs_make_fact(term[-1], term[0], term[1]);
        memcpy(filter + blocks * 8 + i * FS_FACT_SIZE, &fact, sizeof fact);
    }
    return facts;
}

static int make_sketch(const fs_tokens *tokens, fs_print *print, fs_buffer *sketches,
                       fs_buffer *scratch)
{
    const fs_lexicon *lexicon = fs_the_lexicon();
    scratch->size = 0;
    fs_terms terms = {.terms = fs_reserve(scratch, fs_terms_room(tokens) * sizeof(fs_term))};
    if (!lexicon || !terms.terms)
        return -1;
    fs_find_terms(lexicon, tokens, &terms);

    uint32_t count = terms.count <= FS_MAX_TERMS ? terms.count : 0;
    size_t facts_at = sizeof(fs_sketch_header) + fs_filter_blocks(count) * 8;
    /* A text too long for a filter writes its triples to one spare block, which is not kept. */
    size_t room = facts_at + 8 + count * (FS_FACT_SIZE + sizeof(fs_term));
    uint8_t *sketch = fs_reserve(sketches, room);
    if (!sketch)
        return -1;
    memset(sketch, 0, facts_at + 8);
    uint32_t minima[FS_BINS];
    memset(minima, 0xff, sizeof minima);
    uint8_t *filter = sketch + sizeof(fs_sketch_header);
    fs_sketch_header header = {
        .wording = add_triples(&terms, filter, fs_filter_blocks(count), minima),
        .terms = (uint16_t)count,
        .body = (uint16_t)(count ? terms.body : 0),
        .facts = (uint16_t)add_content(terms.terms, count, terms.terms + count, filter),
        .characters = count_characters(tokens),
        .words = (uint8_t)(terms.words < 255 ? terms.words : 255),
        .legible = (uint8_t)terms.legible,
    };
    if (terms.words < FS_TINY_WORDS || !count)
        header.wording += hash_tokens(tokens);
    memcpy(sketch, &header, sizeof header);
    fs_set_keys(&terms, minima, print);

    size_t size = facts_at + header.facts * FS_FACT_SIZE;
    print->trace_size = count * sizeof(fs_term);
    memcpy(sketch + size, terms.terms, print->trace_size);
    sketches->size += size + print->trace_size;
    return 0;
}

FS_WIDE static int make_sketch_wide(const fs_tokens *tokens, fs_print *print, fs_buffer *sketches,
                                    fs_buffer *scratch)
{
    return make_sketch(tokens, print, sketches, scratch);
}

int fs_sketch(const fs_tokens *tokens, fs_print *print, fs_buffer *sketches, fs_buffer *scratch)
{
    return (FS_RUNS_WIDE ? make_sketch_wide : make_sketch)(tokens, print, sketches, scratch);
}
