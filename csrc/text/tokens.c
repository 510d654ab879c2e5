#include "tokens.h"

#include "base/kernels.h"
#include "base/set.h"
#include "rules/figures.h"
#include "fold.h"

enum {
    LONG_TEXT_WORDS = 60, /* fold_digits applies from here on */
    UNSPACED_PER_WORD = 3,
};

/* Bit i of each is about byte i of a block of 64. */
typedef struct {
    uint64_t starts, sentences, continues;
} block;

static inline uint64_t load(const void *at)
{
    uint64_t word;
    memcpy(&word, at, 8);
    return word;
}

/* Equals fs_hash, but reads up to 15 bytes too many rather than branch on the size. */
static inline uint64_t hash_in_place(const uint8_t *at, uint32_t size)
{
    static const uint64_t keep[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    uint64_t hash = 0;
    for (; __builtin_expect(size > 16, 0); at += 16, size -= 16)
        hash = fs_hash_block(hash, load(at), load(at + 8));
    const uint8_t *mask = (const uint8_t *)keep + 16 - size;
    return fs_hash_block(hash, load(at) & load(mask), load(at + 8) & load(mask + 8));
}

/* The hash of the text less its blanks, so that "20 %" is "20%". */
static uint64_t hash_without_blanks(const uint8_t *at, uint32_t size)
{
    uint64_t hash = 0, halves[2] = {0, 0};
    unsigned filled = 0;
    for (const uint8_t *end = at + size; at < end; at++) {
        if (*at <= ' ')
            continue;
        halves[filled / 8] |= (uint64_t)*at << filled % 8 * 8;
        if (++filled == 16) {
            hash = fs_hash_block(hash, halves[0], halves[1]);
            halves[0] = halves[1] = filled = 0;
        }
    }
    return filled ? fs_hash_block(hash, halves[0], halves[1]) : hash;
}

/* Marks where tokens start and continue, and returns how many start. */
static size_t mark_blocks(const uint8_t *kinds, block *blocks, size_t count)
{
    const fs_kernel *kernel = fs_kernel_in_use;
    uint64_t letter_before = 0, stop_before = 0;
    size_t starts = 0;
    for (size_t b = 0; b < count; b++) {
        fs_planes planes;
        kernel->planes(kinds + 64 * b, &planes);
        uint64_t after_letter = planes.letters << 1 | letter_before;
        uint64_t gaps = ~(planes.letters | planes.heads | planes.tails);
        /* Adding a stop to its gap carries a bit to the first byte after that gap. */
        __uint128_t carried = (__uint128_t)gaps + planes.stops + stop_before;
        blocks[b].starts = (planes.letters & ~after_letter) | planes.heads;
        blocks[b].continues = (planes.letters & after_letter) | planes.tails;
        blocks[b].sentences = (uint64_t)carried & ~gaps;
        letter_before = planes.letters >> 63;
        stop_before = (uint64_t)(carried >> 64);
        starts += (size_t)fs_hamming(blocks[b].starts, 0);
    }
    return starts;
}

/* The first byte from block `b` on that continues no token. The last block has one. */
static uint32_t end_from(const block *blocks, uint32_t b)
{
    while (blocks[b].continues == UINT64_MAX)
        b++;
    return 64 * b + (uint32_t)__builtin_ctzll(~blocks[b].continues);
}

/* Writes the figure around `digit` as token `n`, or in place of the symbols before it that turn out
 * to be its sign and currency. Returns the new count. */
static uint32_t add_figure(fs_tokens *t, uint32_t n, uint32_t floor, uint32_t digit, int sentence)
{
    const uint8_t *kinds = t->kinds.bytes;
    fs_figure figure = fs_find_figure(t->text, kinds, t->text_size, floor, digit);
    if (figure.start < digit && t->text[digit - 1] == '.') {
        /* A leading point is no full stop. */
        sentence = 0;
        for (uint32_t at = n ? t->ends[n - 1] : 0; at < figure.start; at++)
            sentence |= kinds[at] & FS_KIND_STOP;
    }
    while (n && t->starts[n - 1] >= figure.start)
        sentence = t->flags[--n] & FS_SENTENCE;
    t->hashes[n] = hash_without_blanks(t->text + figure.start, figure.end - figure.start);
    t->flags[n] = FS_FIGURE | (sentence ? FS_SENTENCE : 0);
    t->starts[n] = figure.start;
    t->ends[n] = figure.end;
    return n + 1;
}

/* Cuts the tokens that start at the bits of `left`, up to the first figure, and returns the bits
 * that remain. `beyond` is where a token that reaches the end of the block ends. */
static inline uint64_t cut_words(fs_tokens *t, const block *own, uint32_t base, uint32_t beyond,
                                 uint64_t left)
{
    const uint8_t *text = t->text, *kinds = t->kinds.bytes;
    uint64_t *hashes = t->hashes, lasts = ~own->continues >> 1, sentences = own->sentences;
    uint32_t *starts = t->starts, *ends = t->ends;
    uint8_t *flags = t->flags;
    size_t n = t->count;
    for (; left; left &= left - 1, n++) {
        uint32_t bit = (uint32_t)__builtin_ctzll(left), start = base + bit;
        uint8_t kind = kinds[start];
        if (kind == FS_KIND_DIGIT)
            break;
        uint64_t later = lasts >> bit;
        uint32_t end = later ? start + 1 + (uint32_t)__builtin_ctzll(later) : beyond;
        hashes[n] = hash_in_place(text + start, end - start);
        flags[n] = (uint8_t)((kind & FS_KIND_FLAGS) | (sentences >> bit & 1) * FS_SENTENCE);
        starts[n] = start;
        ends[n] = end;
    }
    t->count = (uint32_t)n;
    return left;
}

static void cut(fs_tokens *t, const block *blocks, uint32_t count)
{
    t->count = 0;
    for (uint32_t b = 0, floor = 0; b < count; b++) {
        uint32_t base = 64 * b;
        uint64_t left = blocks[b].starts;
        uint32_t beyond = left && b + 1 < count ? end_from(blocks, b + 1) : 0;
        for (;;) {
            if (floor > base)
                left &= floor - base < 64 ? UINT64_MAX << (floor - base) : 0;
            if (!(left = cut_words(t, &blocks[b], base, beyond, left)))
                break;
            uint32_t bit = (uint32_t)__builtin_ctzll(left);
            t->count = add_figure(t, t->count, floor, base + bit, blocks[b].sentences >> bit & 1);
            floor = t->ends[t->count - 1];
        }
    }
}

/* Text that is all punctuation becomes one symbol, so that "?!" and "..." differ. */
static void cut_punctuation(fs_tokens *t)
{
    uint32_t start = 0, end = t->text_size;
    while (start < end && t->text[start] <= ' ')
        start++;
    while (start < end && t->text[end - 1] <= ' ')
        end--;
    t->count = start < end;
    t->hashes[0] = hash_without_blanks(t->text + start, end - start);
    t->flags[0] = FS_SYMBOL;
    t->starts[0] = start;
    t->ends[0] = end;
}

/* Turns field_ends from places in the text into counts of tokens. */
static void mark_fields(fs_tokens *t)
{
    uint32_t first = 0;
    for (uint32_t f = 0; f < t->fields; f++) {
        if (first < t->count)
            t->flags[first] |= FS_SENTENCE;
        if (f + 1 == t->fields)
            first = t->count;
        while (first < t->count && t->starts[first] < t->field_ends[f])
            first++;
        t->field_ends[f] = first;
    }
}

/* Each field is long or not by itself: "episode 2" over a long body keeps its figure. */
static void fold_figures(fs_tokens *t, uint32_t first, uint32_t end)
{
    uint64_t length = 0, zero = fs_hash("0", 1);
    for (uint32_t i = first; i < end; i++)
        if (!(t->flags[i] & (FS_FIGURE | FS_SYMBOL)))
            length += t->flags[i] & FS_UNSPACED ? 1 : UNSPACED_PER_WORD;
    if (length < LONG_TEXT_WORDS * UNSPACED_PER_WORD)
        return;
    for (uint32_t i = first; i < end; i++)
        if (t->flags[i] & FS_FIGURE) {
            t->hashes[i] = zero;
            t->flags[i] = (t->flags[i] & FS_SENTENCE) | FS_SYMBOL;
        }
}

static int shingle(fs_tokens *t)
{
    const uint64_t *h = t->hashes;
    if (t->count < 3) {
        t->shingle_count = t->count > 0;
        if (t->count)
            t->shingles[0] = fs_shingle(h[0], t->count > 1 ? h[1] : 0, 0);
        return 0;
    }
    fs_set set;
    if (fs_set_start(&set, &t->table, t->shingles, t->count - 2))
        return -1;
    for (uint32_t i = 0, count = t->count - 2; i < count; i++)
        fs_set_add(&set, fs_shingle(h[i], h[i + 1], h[i + 2]));
    t->shingle_count = set.count;
    return 0;
}

static int make_arrays(fs_tokens *t, size_t count)
{
    t->hashes = fs_reserve(&t->arrays, count * (8 + 8 + 4 + 4 + 1));
    if (!t->hashes)
        return -1;
    t->shingles = t->hashes + count;
    t->starts = (uint32_t *)(t->shingles + count);
    t->ends = t->starts + count;
    t->flags = (uint8_t *)(t->ends + count);
    return 0;
}

static int tokenise(fs_tokens *t, const fs_text *fields, uint32_t count, int fold_digits)
{
    t->folded.size = t->kinds.size = 0;
    t->fields = count;
    t->canonical = 1;
    t->field_ends = fs_reserve(&t->layout, count * sizeof *t->field_ends);
    if (!t->field_ends)
        return -1;
    for (uint32_t f = 0; f < count; f++) {
        if (fs_fold(&t->folded, &t->kinds, fields[f], &t->canonical) || t->folded.size > INT32_MAX)
            return -1;
        t->field_ends[f] = (uint32_t)t->folded.size;
    }
    t->text = t->folded.bytes;
    t->text_size = (uint32_t)t->folded.size - 1;
    memset(t->folded.bytes + t->folded.size, 0, 16);
    memset(t->kinds.bytes + t->kinds.size, 0, 64);

    uint32_t block_count = t->text_size / 64 + 1;
    block *blocks = fs_reserve(&t->table, block_count * sizeof *blocks);
    if (!blocks || make_arrays(t, mark_blocks(t->kinds.bytes, blocks, block_count) + 1))
        return -1;
    cut(t, blocks, block_count);
    if (!t->count)
        cut_punctuation(t);
    mark_fields(t);
    for (uint32_t f = 0; fold_digits && f < count; f++)
        fold_figures(t, f ? t->field_ends[f - 1] : 0, t->field_ends[f]);
    return shingle(t);
}

FS_WIDE static int tokenise_wide(fs_tokens *t, const fs_text *fields, uint32_t count, int fold_digits)
{
    return tokenise(t, fields, count, fold_digits);
}

int fs_tokenise(fs_tokens *t, const fs_text *fields, uint32_t count, int fold_digits)
{
    return (FS_RUNS_WIDE ? tokenise_wide : tokenise)(t, fields, count, fold_digits);
}

void fs_tokens_free(fs_tokens *t)
{
    free(t->folded.bytes);
    free(t->kinds.bytes);
    free(t->layout.bytes);
    free(t->arrays.bytes);
    free(t->table.bytes);
}
