#include "terms.h"

#include "base/kernels.h"
#include "field.h"

#define LONGEST_TITLE 60 /* tokens */
#define LONGEST_HEADLINE 16

static uint32_t count_flags(const uint8_t *flags, uint32_t count, uint8_t mask)
{
    uint32_t found = 0, i = 0;
    for (uint64_t eight; i + 8 <= count; i += 8) {
        memcpy(&eight, flags + i, sizeof eight);
        found += __builtin_popcountll(eight & mask * 0x0101010101010101);
    }
    for (; i < count; i++)
        found += __builtin_popcount(flags[i] & mask);
    return found;
}

/* `head` starts with a word's first three bytes. */
static uint32_t has_negative_prefix(uint32_t head, uint32_t size)
{
    return (size >= 6) & (((head & 0xffff) == ('u' | 'n' << 8)) |
                          ((head & 0xffffff) == ('n' | 'o' << 8 | 'n' << 16)) |
                          ((head & 0xffffff) == ('d' | 'i' << 8 | 's' << 16)));
}

/* Two spellings of a name can be told from two names by their first three bytes. */
static uint32_t with_head(uint32_t entry, uint32_t head)
{
    uint32_t sum = head + (head >> 8) * 9 + (head >> 16) * 5;
    return (entry & ~FS_TERM_HEAD) | (sum << 15 & FS_TERM_HEAD);
}

static int is_year(const uint8_t *figure, uint32_t size)
{
    return size == 4 && (!memcmp(figure, "19", 2) || !memcmp(figure, "20", 2)) &&
           (unsigned)(figure[2] - '0') < 10 && (unsigned)(figure[3] - '0') < 10;
}

/* The kind of a token that its hash and its capital do not settle. */
static fs_kind kind_in_context(const fs_field *field, uint32_t at, uint32_t entry)
{
    const fs_tokens *tokens = field->tokens;
    const uint8_t *word = tokens->text + tokens->starts[at];
    uint32_t size = tokens->ends[at] - tokens->starts[at], flags = tokens->flags[at];
    if (flags & FS_FIGURE)
        return is_year(word, size) ? FS_KIND_YEAR : FS_KIND_FIGURE;
    if (flags & FS_SYMBOL && *word == '0') /* a folded figure */
        return FS_KIND_FUNCTION;
    if (flags & FS_SYMBOL && !fs_kind_of(entry))
        return FS_KIND_COUNTED;
    if (fs_role_of(entry) == FS_ROLE_OPENER &&
        (flags & FS_SENTENCE || (field->cased && flags & FS_CAPITAL)))
        return FS_KIND_NOTICE;
    if (fs_role_of(entry) == FS_ROLE_SUFFIX && at > field->first && word[-1] != ' ') {
        if (size > 1 && tokens->flags[at - 1] & FS_FIGURE)
            return FS_KIND_SKIPPED;
        if (size == 1 && tokens->text[tokens->ends[at - 1] - 1] == 'n')
            return FS_KIND_NEGATION;
    }
    return fs_kind_of(field->terms[at]);
}

/* An unlisted word with a negative prefix takes the opposite of its stem's value. */
static void read_prefix(const fs_field *field, uint32_t at)
{
    const uint8_t *word = field->tokens->text + field->tokens->starts[at];
    uint32_t size = field->tokens->ends[at] - field->tokens->starts[at], head;
    memcpy(&head, word, sizeof head);
    if (!has_negative_prefix(head, size) || !memcmp(word, "unde", 4)) /* "under" negates nothing */
        return;
    uint32_t prefix = *word == 'u' ? 2 : 3;
    uint32_t stem = fs_look_up(field->lexicon, fs_hash(word + prefix, size - prefix));
    memcpy(&head, word + prefix, sizeof head);
    stem = stem & 0xff ? stem : with_head(stem, head);
    fs_term term = (field->terms[at] & 0xff) | ((stem & 0xffffff00) ^ FS_TERM_OPPOSITE);
    field->terms[at] = fs_kind_of(term) ? term : fs_with_kind(term, FS_KIND_POLAR);
}

/* Puts each token's lexicon entry in `terms`. `heads` gets its first three bytes, its flags and
 * three bits of the byte after it, so that read_spelling works on one width. */
static void look_up(const fs_field *field, fs_term *restrict terms, uint32_t *restrict heads)
{
    const fs_tokens *tokens = field->tokens;
    for (size_t at = field->first; at < field->end; at++) {
        terms[at] = fs_look_up(field->lexicon, tokens->hashes[at]);
        uint32_t head;
        memcpy(&head, tokens->text + tokens->starts[at], sizeof head);
        heads[at] = (head & 0xffffff) | (uint32_t)tokens->flags[at] << 24 |
                    (uint32_t)tokens->text[tokens->ends[at]] << 29;
    }
}

/* Turns entries into terms, and heads into whether the term needs a closer look. This is most of
 * the work, so it has no branches and compiles to vector code. */
static void read_spelling(const fs_field *field, fs_term *restrict terms, uint32_t *restrict heads)
{
    const uint32_t *starts = field->tokens->starts, *ends = field->tokens->ends;
    uint32_t title = field->title ? FS_TERM_TITLE : 0, cased = field->cased;
    for (size_t at = field->first, end = field->end; at < end; at++) {
        uint32_t entry = terms[at], head = heads[at], flags = head >> 24;
        uint32_t kind = entry & FS_TERM_KIND, plain = kind == FS_KIND_PLAIN;
        /* A function word is a name only where nothing else explains its capital: "US", "WHO". */
        uint32_t odd = (kind == FS_KIND_FUNCTION) & (((flags & FS_SENTENCE) | title) == 0);
        uint32_t name = -((plain | odd) & cased & ((flags & FS_CAPITAL) != 0));
        uint32_t letter = head & 0x80 ? head >> 8 : head;
        uint32_t size = ends[at] - starts[at], prefixed = plain & has_negative_prefix(head, size);
        uint32_t graded = (size <= 3) & ((head >> 29 == ('+' & 7)) | (head >> 29 == ('-' & 7)));
        uint32_t spelt = -((((entry & 0xff) | (flags & FS_FIGURE)) == 0) & (size >= 3));
        entry ^= (entry ^ with_head(entry, head)) & spelt;
        kind = (kind & ~name) | (name & (FS_KIND_NAME | (letter & 15)));
        terms[at] = (entry & 0xffffff00) | kind | title | (flags & FS_SENTENCE ? FS_TERM_OPENS : 0);
        heads[at] = ((flags & (FS_FIGURE | FS_SYMBOL)) != 0) | (kind == FS_KIND_FIGURE) |
                    prefixed | graded | ((entry & 0xff) >= FS_ROLE_CUE << 5);
    }
}

/* Without spaces, a listed word may be two tokens. Returns whether one is a time stamp's cue. */
static int read_pairs(const fs_field *field)
{
    const fs_tokens *tokens = field->tokens;
    int cued = 0;
    for (uint32_t at = field->first + 1; at < field->end; at++) {
        uint32_t entry =
            fs_look_up(field->lexicon, fs_pair_hash(tokens->hashes[at - 1], tokens->hashes[at]));
        if (entry & 0xff && !fs_kind_of(field->terms[at]))
            field->terms[at] |= fs_kind_of(entry);
        cued |= fs_role_of(entry) == FS_ROLE_CUE;
    }
    return cued;
}

/* Settles the terms that `list` flags, and lists the figures there instead. Returns how many. */
static uint32_t read_context(fs_field *field, uint32_t *list)
{
    uint32_t count = 0, figures = 0;
    for (uint32_t at = field->first, end = field->end; at < end; at++) {
        uint32_t flagged = list[at];
        list[count] = at;
        count += flagged;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = list[i], entry = fs_look_up(field->lexicon, field->tokens->hashes[at]);
        fs_kind kind = kind_in_context(field, at, entry);
        field->terms[at] = fs_with_kind(field->terms[at], kind);
        if (kind == FS_KIND_NEGATION && fs_role_of(entry) == FS_ROLE_SUFFIX)
            field->terms[at] = (field->terms[at] & 0xff) | fs_value_of(field, "not", 3);
        if (!(field->tokens->flags[at] & FS_FIGURE)) {
            fs_read_punctuation(field, at);
            if (!(entry & 0xff))
                read_prefix(field, at);
        }
        field->cued |= fs_role_of(entry) == FS_ROLE_CUE || fs_role_of(entry) == FS_ROLE_AGO;
        list[figures] = at;
        figures += (kind == FS_KIND_FIGURE) | (kind == FS_KIND_YEAR);
    }
    return figures;
}

/* Appends the field's terms but for those skipped, whose sentence then opens at the next one. */
static void append(const fs_field *field, fs_terms *terms)
{
    fs_term *end = terms->terms + terms->count;
    const fs_term *last = field->terms + field->end;
    for (fs_term *term = field->terms + field->first; term < last; term++) {
        if (fs_kind_of(*term) == FS_KIND_SKIPPED) {
            if (term + 1 < last)
                term[1] |= *term & FS_TERM_OPENS;
            continue;
        }
        if (fs_kind_of(*term) == FS_KIND_EXACT) {
            uint32_t value = fs_rounded(field, (uint32_t)(term - field->terms));
            *end++ = fs_with_kind(value | (*term & 0xff), FS_KIND_FIGURE);
            *term &= ~(fs_term)FS_TERM_OPENS;
        }
        *end++ = *term;
    }
    uint32_t added = (uint32_t)(end - terms->terms) - terms->count;
    terms->count += added;
    terms->body += field->title ? 0 : added;
}

/* English if a seventh of the words are of kinds that the lexicon lists in English alone. */
static int is_english(const fs_terms *terms, uint32_t words)
{
    const uint32_t kinds = 1u << FS_KIND_FUNCTION | 1u << FS_KIND_UNIT | 1u << FS_KIND_POLAR;
    uint32_t found = 0;
    for (size_t i = 0; i < terms->count; i++)
        found += kinds >> fs_kind_of(terms->terms[i]) & 1;
    return found * 7 >= words;
}

/* A short first line is a headline, and so a sentence even without a full stop. */
static void end_headline(const fs_field *field)
{
    const fs_tokens *tokens = field->tokens;
    uint32_t limit = field->first + LONGEST_HEADLINE;
    for (uint32_t at = field->first + 1; at < field->end && at < limit; at++)
        if (tokens->flags[at] & FS_CAPITAL && fs_parted_by(tokens, at, '\n')) {
            field->terms[at] |= FS_TERM_OPENS;
            return;
        }
}

static void add_break(fs_terms *terms, uint32_t field)
{
    for (int i = 0; i < FS_BREAK_TERMS; i++)
        terms->terms[terms->count++] = field << 8 | FS_TERM_OPENS | FS_KIND_BREAK;
}

static void find_terms(const fs_lexicon *lexicon, const fs_tokens *tokens, fs_terms *terms)
{
    const uint8_t *flags = tokens->flags;
    uint32_t *figures = terms->terms + fs_terms_room(tokens) - tokens->count;
    uint32_t longest = 0, all_words = 0;
    for (uint32_t f = 0, first = 0; f < tokens->fields; first = tokens->field_ends[f++])
        if (tokens->field_ends[f] - first > longest)
            longest = tokens->field_ends[f] - first;
    uint32_t unspaced = count_flags(flags, tokens->count, FS_UNSPACED);
    terms->words = tokens->count - unspaced / 2;
    terms->count = terms->body = 0;
    terms->legible = 1;

    for (uint32_t f = 0, first = 0; f < tokens->fields; first = tokens->field_ends[f++]) {
        uint32_t size = tokens->field_ends[f] - first;
        int title = size <= LONGEST_TITLE && size * 4 < longest * 3;
        uint32_t capitals = count_flags(flags + first, size, FS_CAPITAL);
        uint32_t others = count_flags(flags + first, size, FS_FIGURE | FS_SYMBOL);
        uint32_t words = others < size ? size - others : 0;
        int cased = capitals && capitals * 5 < words * 4;
        terms->legible &= cased || title;
        all_words += words;

        fs_field field = {lexicon, tokens, first, first + size, title, cased,
                          .terms = figures - tokens->count};
        look_up(&field, field.terms, figures);
        read_spelling(&field, field.terms, figures);
        field.cued = unspaced && read_pairs(&field);
        uint32_t figure_count = read_context(&field, figures);
        fs_read_figures(&field, figures, figure_count, terms->words >= FS_SHORT_WORDS);
        end_headline(&field);
        add_break(terms, f);
        append(&field, terms);
    }
    add_break(terms, tokens->fields);
    terms->legible &= is_english(terms, all_words);
}

FS_WIDE static void find_terms_wide(const fs_lexicon *lexicon, const fs_tokens *tokens,
                                    fs_terms *terms)
{
    find_terms(lexicon, tokens, terms);
}

void fs_find_terms(const fs_lexicon *lexicon, const fs_tokens *tokens, fs_terms *terms)
{
    (FS_RUNS_WIDE ? find_terms_wide : find_terms)(lexicon, tokens, terms);
}
