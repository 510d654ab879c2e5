#include "terms.h"

#include "stamps.h"

#define LONGEST_TITLE 60 /* tokens */

/* A text is English if a seventh of its words are of these kinds. */
#define ENGLISH_KINDS (1u << FS_KIND_FUNCTION | 1u << FS_KIND_UNIT | 1u << FS_KIND_POLAR)

static uint32_t count_flag(const uint8_t *flags, uint32_t count, uint8_t mask)
{
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++)
        found += (flags[i] & mask) != 0;
    return found;
}

static int has_negative_prefix(const uint8_t *word, uint32_t size)
{
    uint32_t head = word[0] | word[1] << 8 | word[2] << 16;
    return (size >= 6) & ((((head & 0xffff) == ('u' | 'n' << 8)) & (word[4] != 'r' || word[2] != 'd')) |
                          (head == ('n' | 'o' << 8 | 'n' << 16)) |
                          (head == ('d' | 'i' << 8 | 's' << 16)));
}

static int is_year(const uint8_t *figure, uint32_t size)
{
    return size == 4 && (!memcmp(figure, "19", 2) || !memcmp(figure, "20", 2)) &&
           (unsigned)(figure[2] - '0') < 10 && (unsigned)(figure[3] - '0') < 10;
}

/* The kind of a token that cannot be told from its hash alone. */
static unsigned kind_in_context(const fs_field *field, uint32_t at, uint32_t entry)
{
    const fs_tokens *tokens = field->tokens;
    const uint8_t *word = tokens->text + tokens->starts[at];
    uint8_t flags = tokens->flags[at];
    if (flags & FS_FIGURE)
        return is_year(word, tokens->ends[at] - tokens->starts[at]) ? FS_KIND_YEAR : FS_KIND_FIGURE;
    if (flags & FS_SYMBOL && *word == '0') /* a folded figure */
        return FS_KIND_FUNCTION;
    if (flags & FS_SYMBOL && !fs_kind_of(entry))
        return FS_KIND_COUNTED;
    if (fs_role_of(entry) == FS_ROLE_OPENER && flags & FS_SENTENCE)
        return FS_KIND_NOTICE;
    if (at == field->first)
        return fs_kind_of(entry);
    if (fs_role_of(entry) == FS_ROLE_SUFFIX && word[-1] != ' ') {
        int single = tokens->ends[at] == tokens->starts[at] + 1;
        if (!single && tokens->flags[at - 1] & FS_FIGURE)
            return FS_KIND_SKIPPED;
        if (single && tokens->text[tokens->ends[at - 1] - 1] == 'n')
            return FS_KIND_NEGATION;
    }
    if (flags & FS_UNSPACED && !fs_kind_of(entry))
        return fs_kind_of(
            fs_look_up(field->lexicon, fs_pair_hash(tokens->hashes[at - 1], tokens->hashes[at])));
    return fs_kind_of(entry);
}

/* Gives each token a term, lists the figures, and returns how many there are. */
static uint32_t classify(const fs_field *field, int cased, uint32_t *figures)
{
    const fs_tokens *tokens = field->tokens;
    const uint8_t *text = tokens->text;
    uint32_t count = 0;
    for (uint32_t at = field->first; at < field->end; at++) {
        uint32_t entry = fs_look_up(field->lexicon, tokens->hashes[at]);
        uint32_t start = tokens->starts[at], end = tokens->ends[at];
        unsigned flags = tokens->flags[at], kind = fs_kind_of(entry);
        if ((flags & (FS_FIGURE | FS_UNSPACED | FS_SYMBOL)) | (fs_role_of(entry) >= FS_ROLE_OPENER))
            kind = kind_in_context(field, at, entry);

        /* A function word is a name only where nothing else explains its capital: "US", "WHO". */
        unsigned plain = kind == FS_KIND_PLAIN;
        unsigned odd = (kind == FS_KIND_FUNCTION) & !(flags & FS_SENTENCE) & !field->title;
        unsigned name = -((plain | odd) & cased & !!(flags & FS_CAPITAL));
        kind |= -(plain & has_negative_prefix(text + start, end - start)) & FS_KIND_POLAR;
        kind = (kind & ~name) | (name & (FS_KIND_NAME | (text[start + (text[start] >> 7)] & 15)));

        field->terms[at] = (entry & 0xffffff00) | kind | field->title * FS_TERM_TITLE |
                           !!(flags & FS_SENTENCE) * FS_TERM_OPENS |
                           !!(flags & FS_UNSPACED) * FS_TERM_UNSPACED;
        figures[count] = at;
        count += kind - FS_KIND_FIGURE <= FS_KIND_YEAR - FS_KIND_FIGURE;
    }
    return count;
}

static uint32_t value_of(const fs_field *field, const void *word, size_t size)
{
    return fs_look_up(field->lexicon, fs_hash(word, size)) & 0xffffff00;
}

/* For "$2,303,000", the value of "$2.3 million"; 0 for a figure of any other shape. */
static uint32_t rounded(const fs_field *field, uint32_t at)
{
    const uint8_t *figure = field->tokens->text + field->tokens->starts[at];
    uint32_t size = field->tokens->ends[at] - field->tokens->starts[at], signs = 0;
    if (size < 9 || size > 19 || figure[size - 4] != ',' || figure[size - 8] != ',')
        return 0;
    while ((unsigned)(figure[signs] - '0') > 9)
        signs++;
    uint64_t number = 0;
    for (uint32_t i = signs; i < size; i++) {
        if ((size - i) % 4 ? (unsigned)(figure[i] - '0') > 9 : figure[i] != ',')
            return 0;
        number = figure[i] == ',' ? number : number * 10 + figure[i] - '0';
    }
    int billions = number >= 1000000000;
    uint64_t tenths = ((billions ? number / 1000 : number) + 50000) / 100000;
    uint8_t text[32], *end = text + sizeof text, *start = end;
    if (tenths % 10) {
        *--start = (uint8_t)('0' + tenths % 10);
        *--start = '.';
    }
    for (uint64_t whole = tenths / 10; whole; whole /= 10)
        *--start = (uint8_t)('0' + whole % 10);
    start = memcpy(start - signs, figure, signs);
    return value_of(field, start, (size_t)(end - start)) +
           value_of(field, billions ? "billion" : "million", 7);
}

/* A figure takes in its scale word, and may be counting the word that follows it. */
static void read_figure(const fs_field *field, uint32_t at)
{
    const fs_tokens *tokens = field->tokens;
    fs_term *terms = field->terms;
    uint32_t next = at + 1, size = tokens->ends[at] - tokens->starts[at];
    if (next < field->end && fs_kind_of(terms[next]) == FS_KIND_FIGURE &&
        fs_role_of(fs_look_up(field->lexicon, tokens->hashes[next])) == FS_ROLE_SCALE) {
        const uint8_t *figure = tokens->text + tokens->starts[at];
        if (size > 2 && !memcmp(figure + size - 2, ".0", 2))
            terms[at] = (terms[at] & 0xff) | value_of(field, figure, size - 2);
        terms[at] += terms[next] & 0xffffff00;
        terms[next] = fs_with_kind(terms[next], FS_KIND_SKIPPED);
        next++;
    } else if (rounded(field, at)) {
        terms[at] = fs_with_kind(terms[at], FS_KIND_EXACT);
    }
    if (next < field->end && fs_kind_of(terms[next]) == FS_KIND_PLAIN && !field->title &&
        tokens->starts[next] - tokens->ends[next - 1] <= 1 && !(tokens->flags[next] & FS_UNSPACED))
        terms[next] = fs_with_kind(terms[next], FS_KIND_COUNTED);
}

/* Appends the field's terms but for those skipped, whose sentence then opens at the next one.
 * Returns how many are of the kinds that tell English. */
static uint32_t append(const fs_field *field, fs_terms *terms)
{
    fs_term *end = terms->terms + terms->count;
    uint32_t opens = 0, english = 0;
    for (uint32_t at = field->first, last = field->end; at < last; at++) {
        fs_term term = field->terms[at] | opens;
        if (fs_kind_of(term) == FS_KIND_EXACT) {
            *end++ = fs_with_kind(rounded(field, at) | (term & 0xff), FS_KIND_FIGURE);
            term &= ~(fs_term)FS_TERM_OPENS;
        }
        uint32_t skipped = fs_kind_of(term) == FS_KIND_SKIPPED;
        *end = term;
        end += !skipped;
        opens = term & -skipped & FS_TERM_OPENS;
        english += ENGLISH_KINDS >> fs_kind_of(term) & 1;
    }
    uint32_t added = (uint32_t)(end - terms->terms) - terms->count;
    terms->count += added;
    terms->body += field->title ? 0 : added;
    return english;
}

static void add_break(fs_terms *terms, uint32_t field)
{
    for (int i = 0; i < FS_BREAK_TERMS; i++)
        terms->terms[terms->count++] = field << 8 | FS_TERM_OPENS | FS_KIND_BREAK;
}

static void read_figures(const fs_field *field, const uint32_t *figures, uint32_t count, int is_long)
{
    for (const uint32_t *at = figures; is_long && at < figures + count; at++)
        if (field->tokens->flags[*at] & FS_FIGURE &&
            fs_kind_of(field->terms[*at]) != FS_KIND_SKIPPED)
            fs_skip_stamp(field, *at);
    for (const uint32_t *at = figures; at < figures + count; at++)
        if (fs_kind_of(field->terms[*at]) != FS_KIND_SKIPPED)
            read_figure(field, *at);
}

void fs_find_terms(const fs_lexicon *lexicon, const fs_tokens *tokens, fs_terms *terms)
{
    const uint8_t *flags = tokens->flags;
    uint32_t *figures = terms->terms + fs_terms_room(tokens) - tokens->count;
    uint32_t longest = 0, english = 0, all_words = 0;
    for (uint32_t f = 0, first = 0; f < tokens->fields; first = tokens->field_ends[f++])
        if (tokens->field_ends[f] - first > longest)
            longest = tokens->field_ends[f] - first;
    terms->words = tokens->count - count_flag(flags, tokens->count, FS_UNSPACED) / 2;
    terms->count = terms->body = 0;
    terms->legible = 1;

    for (uint32_t f = 0, first = 0; f < tokens->fields; first = tokens->field_ends[f++]) {
        uint32_t size = tokens->field_ends[f] - first;
        int title = size <= LONGEST_TITLE && size * 4 < longest * 3;
        fs_field field = {lexicon, tokens, first, first + size, title, figures - tokens->count};
        uint32_t capitals = count_flag(flags + first, size, FS_CAPITAL);
        uint32_t words = size - count_flag(flags + first, size, FS_FIGURE | FS_SYMBOL);
        int cased = capitals && capitals * 5 < words * 4;
        terms->legible &= cased || title;
        all_words += words;

        uint32_t figure_count = classify(&field, cased, figures);
        read_figures(&field, figures, figure_count, terms->words >= FS_SHORT_WORDS);
        add_break(terms, f);
        english += append(&field, terms);
    }
    add_break(terms, tokens->fields);
    terms->legible &= english * 7 >= all_words;
}
