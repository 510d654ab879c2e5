/* Punctuation is no token, but some of it changes what a token says. */
#include "field.h"

static int is_letter(uint8_t byte)
{
    return (byte >= 'a' && byte <= 'z') || byte >= 0x80;
}

static int is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

/* The marks that end a grade such as "BBB-", "A+" or "C++", as a number; 0 for any other word.
 * After other letters a hyphen is that of "pre- and post-war". */
static uint32_t marks_of_grade(const uint8_t *word, uint32_t size)
{
    for (uint32_t i = 0; i < size; i++)
        if (size > 3 || !strchr("abcdefo", word[i]))
            return 0;
    const uint8_t *mark = word + size;
    uint32_t count = *mark == '+' ? 1 + (mark[1] == '+') : *mark == '-';
    int joins = is_letter(mark[count]) || is_digit(mark[count]) || mark[count] == '-';
    return joins ? 0 : *mark * count;
}

/* Whether this symbol is one of those marks, which the word's term now stands for. */
static int ends_grade(const fs_field *field, uint32_t at)
{
    const fs_tokens *tokens = field->tokens;
    for (uint32_t back = 1; back <= 2 && at >= field->first + back; back++) {
        uint32_t start = tokens->starts[at - back], end = tokens->ends[at - back];
        if (end + back - 1 == tokens->starts[at] && tokens->text[end + back - 1] == '+' &&
            marks_of_grade(tokens->text + start, end - start))
            return 1;
    }
    return 0;
}

/* Around a word, as in "<jo@example.org>", these compare nothing. */
static int is_bracket(uint8_t before, uint8_t symbol, uint8_t after)
{
    if (symbol == '<')
        return before <= ' ' && is_letter(after);
    return symbol == '>' && before > ' ' && before != '-' && before != '=' && before != '<' &&
           (after <= ' ' || strchr(".,;:)'", after));
}

void fs_read_punctuation(const fs_field *field, uint32_t at)
{
    const fs_tokens *tokens = field->tokens;
    const uint8_t *word = tokens->text + tokens->starts[at];
    uint8_t before = tokens->starts[at] ? word[-1] : ' ';
    fs_term *term = field->terms + at;
    if (!(tokens->flags[at] & FS_SYMBOL)) {
        uint32_t marks = marks_of_grade(word, tokens->ends[at] - tokens->starts[at]);
        if (marks)
            *term = fs_with_kind(*term + (marks << 24), FS_KIND_FIGURE);
    } else if (*word == '=' && before == '!') {
        *term ^= FS_TERM_OPPOSITE;
    } else if (is_bracket(before, word[0], word[1]) || ends_grade(field, at)) {
        *term = fs_with_kind(*term, FS_KIND_SKIPPED);
    }
}
