/* Tells a time stamp, which says when a text was issued, from a date that the text reports. */
#include "field.h"

#define LONGEST_STAMP 16 /* tokens */
#define MARGIN 40        /* A stamp without a cue is within this many tokens of a field's ends. */

enum { CLOCK = 1, DAY = 2, YEAR = 4, WORD = 8 };

static fs_role role(const fs_field *field, uint32_t at)
{
    if (at < field->first || at >= field->end)
        return FS_ROLE_NONE;
    const uint64_t *hashes = field->tokens->hashes;
    fs_role own = fs_role_of(fs_look_up(field->lexicon, hashes[at]));
    if (own || at == field->first || !(field->tokens->flags[at] & FS_UNSPACED))
        return own;
    return fs_role_of(fs_look_up(field->lexicon, fs_pair_hash(hashes[at - 1], hashes[at])));
}

static int is_figure(const fs_field *field, uint32_t at)
{
    return at >= field->first && at < field->end && field->tokens->flags[at] & FS_FIGURE;
}

static int spelt(const fs_field *field, uint32_t at, const char *word)
{
    return at >= field->first && at < field->end &&
           field->tokens->hashes[at] == fs_hash(word, strlen(word));
}

/* A small word that may join the parts of a stamp: "at", "um", the T of ISO 8601, 年. */
static int is_glue(const fs_field *field, uint32_t at)
{
    const fs_tokens *tokens = field->tokens;
    return at >= field->first && at < field->end && !is_figure(field, at) &&
           tokens->ends[at] - tokens->starts[at] <= 3 &&
           fs_kind_of(field->terms[at]) != FS_KIND_NEGATION &&
           fs_kind_of(field->terms[at]) != FS_KIND_FIGURE;
}

static int has_colon(const fs_field *field, uint32_t at)
{
    const uint8_t *figure = field->tokens->text + field->tokens->starts[at];
    return figure[1] == ':' || figure[2] == ':';
}

static int is_meridiem(const fs_field *field, uint32_t at)
{
    return spelt(field, at + 1, "m") && (spelt(field, at, "a") || spelt(field, at, "p"));
}

/* What a number of one or two digits is, going by the words around it. */
static int small_number(const fs_field *field, uint32_t at)
{
    if (spelt(field, at + 1, "am") || spelt(field, at + 1, "pm") || spelt(field, at + 1, "h") ||
        spelt(field, at - 1, "h") || is_meridiem(field, at + 1))
        return CLOCK;
    if (role(field, at - 1) == FS_ROLE_MONTH &&
        (!is_figure(field, at - 2) || is_glue(field, at + 1)))
        return DAY;
    for (uint32_t next = at + 1; next <= at + 3; next++) {
        if (role(field, next) == FS_ROLE_MONTH)
            return DAY;
        if (!is_glue(field, next))
            break;
    }
    return 0;
}

/* Which part of a date or time a token can be, or 0. */
static int part(const fs_field *field, uint32_t at)
{
    if (is_meridiem(field, at - 1))
        return WORD;
    if (!is_figure(field, at))
        return role(field, at) == FS_ROLE_MONTH || role(field, at) == FS_ROLE_CLOCK ? WORD : 0;
    const fs_tokens *tokens = field->tokens;
    uint32_t size = tokens->ends[at] - tokens->starts[at], colons = 0, points = 0, dashes = 0;
    for (const uint8_t *c = tokens->text + tokens->starts[at], *end = c + size; c < end; c++) {
        if (*c == '%' || *c == '$' || *c == ',' || *c > 127)
            return 0;
        colons += *c == ':';
        points += *c == '.';
        dashes += *c == '-' || *c == '/';
    }
    if (colons)
        return size >= 4 ? CLOCK : 0;
    if (size >= 6 && (points == 2 || dashes == 2))
        return DAY;
    if (fs_kind_of(field->terms[at]) == FS_KIND_YEAR)
        return YEAR;
    if (points == 1 && size <= 5)
        return role(field, at + 1) == FS_ROLE_CLOCK ? CLOCK : 0;
    if (size == 5 && (tokens->text[tokens->starts[at]] == '+' || dashes))
        return is_figure(field, at - 1) && has_colon(field, at - 1) ? WORD : 0; /* UTC offset */
    return size <= 2 ? small_number(field, at) : 0;
}

/* A full stop after a long figure ends a stamp; one after "4" or "Oct" may not. */
static int is_cut(const fs_field *field, uint32_t at)
{
    const fs_tokens *tokens = field->tokens;
    return tokens->flags[at] & FS_SENTENCE && tokens->ends[at - 1] - tokens->starts[at - 1] > 3 &&
           role(field, at - 1) != FS_ROLE_MONTH;
}

/* The last token of the date or time, going from `at` one way, over up to two small words. */
static uint32_t extend(const fs_field *field, uint32_t at, int step, int *parts)
{
    uint32_t last = at, next = at + step;
    for (int taken = 0; taken < LONGEST_STAMP && next >= field->first && next < field->end;
         taken++, next += step) {
        if (is_cut(field, step > 0 ? next : next + 1))
            break;
        int found = part(field, next);
        *parts |= found;
        if (found)
            last = next;
        else if (!is_glue(field, next) || next == last + 3 * step)
            break;
    }
    return last;
}

/* Whether punctuation or a line's end sets this token apart from the one before. */
static int is_set_apart(const fs_field *field, uint32_t at)
{
    if (at == field->first || at == field->end)
        return 1;
    const fs_tokens *tokens = field->tokens;
    uint32_t gap = tokens->starts[at] - tokens->ends[at - 1];
    return !fs_parted_by(tokens, at, ':') &&
           (gap > 1 || fs_parted_by(tokens, at, '\n') ||
            (tokens->flags[at - 1] | tokens->flags[at]) & FS_SYMBOL);
}

/* Where the cue before `from` begins ("Last updated on"), or `from` if there is none. In running
 * text, "published on 4 March" reports a fact. */
static uint32_t cue_before(const fs_field *field, uint32_t from, int parts)
{
    uint32_t cue = from - 1;
    while (from - cue <= 2 && role(field, cue) != FS_ROLE_CUE && is_glue(field, cue))
        cue--;
    if (role(field, cue) != FS_ROLE_CUE)
        return from;
    uint8_t flags = field->tokens->flags[cue];
    if (fs_kind_of(field->terms[cue]) == FS_KIND_NOTICE)
        return parts == YEAR ? cue : from;
    if (parts == YEAR)
        return from;
    if (spelt(field, cue - 1, "last") || spelt(field, cue - 1, "first") ||
        (flags & FS_UNSPACED && cue > field->first))
        return cue - 1;
    return parts & CLOCK || flags & FS_CAPITAL || is_set_apart(field, cue) ? cue : from;
}

static int may_be_clock(const fs_field *field, uint32_t at)
{
    return has_colon(field, at) ||
           (at + 1 < field->end && fs_kind_of(field->terms[at + 1]) == FS_KIND_DATE);
}

void fs_skip_stamp(const fs_field *field, uint32_t at)
{
    if (!field->cued && !may_be_clock(field, at))
        return;
    uint32_t from = at, to = at + 3;
    int parts = CLOCK | DAY;
    if (role(field, at + 2) != FS_ROLE_AGO) {
        if (!(parts = part(field, at)))
            return;
        from = extend(field, at, -1, &parts);
        to = extend(field, at, 1, &parts) + 1;
    } else if (fs_kind_of(field->terms[at + 1]) != FS_KIND_UNIT || spelt(field, at + 1, "years")) {
        return;
    }
    if (spelt(field, to, "z") || spelt(field, to, "日"))
        to++;

    uint32_t cue = cue_before(field, from, parts);
    if (cue == from) {
        int timed = parts & CLOCK && (parts & DAY || from == field->first);
        int marginal = from - field->first < MARGIN || field->end - to < MARGIN;
        int closed = is_set_apart(field, to) || field->tokens->flags[to] & (FS_CAPITAL | FS_FIGURE);
        if (field->title || !timed || !marginal || !closed || !is_set_apart(field, from))
            return;
    }
    /* A copyright sign stays, to mark its notice. */
    for (uint32_t i = cue; i < to; i++)
        if (fs_kind_of(field->terms[i]) != FS_KIND_NOTICE)
            field->terms[i] = fs_with_kind(field->terms[i], FS_KIND_SKIPPED);
}
