#include "terms.h"

#include "stamps.h"

#define LONGEST_TITLE 60 /* tokens */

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
    return (size >= 6) & (((head & 0xffff) == ('u' | 'n' << 8)) |
                          (head == ('n' | 'o' << 8 | 'n' << 16)) |
                          (head == ('d' | 'i' << 8 | 's' << 16)));
}

static int is_year(const uint8_t *figure, uint32_t size)
{
    return size == 4 && (!memcmp(figure, "19", 2) || !memcmp(figure, "20", 2)) &&
           (unsigned)(figure[2] - '0') < 10 && (unsigned)(figure[3] - '0') < 10;
}

/* <b> or </sup>, which say how a text looks. */
static int is_markup(const fs_tokens *tokens, uint32_t at)
{
    const uint8_t *word = tokens->text + tokens->starts[at];
    return tokens->starts[at] && (word[-1] == '<' || word[-1] == '/') &&
           !(tokens->flags[at] & ~FS_SENTENCE) && tokens->ends[at] - tokens->starts[at] <= 6;
}

/* The kind of a token that cannot be told from its hash alone. */
static unsigned kind_in_context(const fs_field *field, uint32_t at, uint32_t entry)
{
    const fs_tokens *tokens = field->tokens;
    const uint8_t *word = tokens->text + tokens->starts[at];
    uint8_t flags = tokens->flags[at];
    if (flags & FS_FIGURE)
        return is_year(word, tokens->ends[at] - tokens->starts[at]) ? FS_KIND_YEAR : FS_KIND_FIGURE;
    if (fs_role_of(entry) == FS_ROLE_OPENER && flags & FS_SENTENCE)
        return FS_KIND_NOTICE;
    if (at == field->first)
        return fs_kind_of(entry);
    if (fs_role_of(entry) == FS_ROLE_CLITIC && tokens->text[tokens->ends[at - 1] - 1] == 'n' &&
        word[-1] != ' ')
        return FS_KIND_NEGATION;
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
        if ((flags & (FS_FIGURE | FS_UNSPACED)) | (fs_role_of(entry) >= FS_ROLE_OPENER))
            kind = kind_in_context(field, at, entry);
        if (text[end] == '>' && is_markup(tokens, at) && kind <= FS_KIND_FUNCTION)
            kind = FS_KIND_SKIPPED;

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

/* A figure takes in its scale word, and makes a unit of the word that follows on its line. */
static void read_after_figure(const fs_field *field, uint32_t at)
{
    const fs_tokens *tokens = field->tokens;
    fs_term *terms = field->terms;
    uint32_t next = at + 1;
    if (next < field->end && fs_kind_of(terms[next]) == FS_KIND_FIGURE &&
        fs_role_of(fs_look_up(field->lexicon, tokens->hashes[next])) == FS_ROLE_SCALE) {
        terms[at] += terms[next] & 0xffffff00;
        terms[next] = fs_with_kind(terms[next], FS_KIND_SKIPPED);
        next++;
    }
    if (next < field->end && fs_kind_of(terms[next]) == FS_KIND_PLAIN &&
        tokens->starts[next] - tokens->ends[next - 1] <= 1 && !(tokens->flags[next] & FS_UNSPACED))
        terms[next] = fs_with_kind(terms[next], FS_KIND_UNIT);
}

/* Closes up the skipped terms, whose sentence then opens at the next one. */
static uint32_t close_up(fs_term *terms, uint32_t count, uint32_t *functions)
{
    uint32_t kept = 0, opens = 0, found = 0;
    for (uint32_t i = 0; i < count; i++) {
        fs_term term = terms[i] | opens;
        uint32_t skipped = fs_kind_of(term) == FS_KIND_SKIPPED;
        terms[kept] = term;
        kept += !skipped;
        opens = term & -skipped & FS_TERM_OPENS;
        found += fs_kind_of(term) == FS_KIND_FUNCTION;
    }
    *functions += found;
    return kept;
}

static void add_break(fs_terms *terms, uint32_t field)
{
    for (int i = 0; i < FS_BREAK_TERMS; i++)
        terms->terms[terms->count++] = field << 8 | FS_TERM_OPENS | FS_KIND_BREAK;
}

void fs_find_terms(const fs_lexicon *lexicon, const fs_tokens *tokens, fs_terms *terms)
{
    uint32_t longest = 0, functions = 0, *figures = terms->terms + fs_terms_room(tokens);
    for (uint32_t f = 0, first = 0; f < tokens->fields; first = tokens->field_ends[f++])
        if (tokens->field_ends[f] - first > longest)
            longest = tokens->field_ends[f] - first;
    terms->words = tokens->count - count_flag(tokens->flags, tokens->count, FS_UNSPACED) / 2;
    terms->count = terms->body = 0;
    terms->legible = 1;

    for (uint32_t f = 0, first = 0; f < tokens->fields; first = tokens->field_ends[f++]) {
        uint32_t size = tokens->field_ends[f] - first;
        add_break(terms, f);
        /* Work in the room that the field would take if nothing before it had been skipped. */
        fs_field field = {lexicon, tokens, first, first + size,
                          size <= LONGEST_TITLE && size * 2 < longest,
                          terms->terms + FS_BREAK_TERMS * (f + 1)};
        uint32_t capitals = count_flag(tokens->flags + first, size, FS_CAPITAL);
        uint32_t others = count_flag(tokens->flags + first, size, FS_FIGURE | FS_SYMBOL);
        int cased = field.title || (capitals && capitals * 5 < (size - others) * 4);
        terms->legible &= cased || !size;

        uint32_t figure_count = classify(&field, cased, figures);
        for (uint32_t i = 0; i < figure_count; i++) {
            if (terms->words >= FS_SHORT_WORDS && tokens->flags[figures[i]] & FS_FIGURE &&
                fs_kind_of(field.terms[figures[i]]) != FS_KIND_SKIPPED)
                fs_skip_stamp(&field, figures[i]);
        }
        for (uint32_t i = 0; i < figure_count; i++)
            if (fs_kind_of(field.terms[figures[i]]) != FS_KIND_SKIPPED)
                read_after_figure(&field, figures[i]);

        size = close_up(field.terms + first, size, &functions);
        memmove(terms->terms + terms->count, field.terms + first, size * sizeof(fs_term));
        terms->count += size;
        terms->body += field.title ? 0 : size;
    }
    add_break(terms, tokens->fields);
    terms->legible &= functions * 6 >= tokens->count;
}
