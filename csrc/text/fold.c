#include "fold.h"

#include "base/kernels.h"
#include "unicode.h"

#define L FS_KIND_LETTER
#define U (FS_KIND_LETTER | FS_CAPITAL)
#define D FS_KIND_DIGIT
#define S FS_KIND_SYMBOL
#define E FS_KIND_STOP
const uint8_t fs_ascii_kinds[128] = {
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, /* controls */
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, /* controls */
    0, E, 0, S, S, S, S, 0, 0, 0, 0, S, 0, 0, E, 0, /*  !"#$%&'()*+,-./ */
    D, D, D, D, D, D, D, D, D, D, 0, 0, S, S, S, E, /* 0123456789:;<=>? */
    S, U, U, U, U, U, U, U, U, U, U, U, U, U, U, U, /* @ABCDEFGHIJKLMNO */
    U, U, U, U, U, U, U, U, U, U, U, 0, 0, 0, S, 0, /* PQRSTUVWXYZ[\]^_ */
    0, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, /* `abcdefghijklmno */
    L, L, L, L, L, L, L, L, L, L, L, 0, 0, 0, S, 0, /* pqrstuvwxyz{|}~  */
};

/* The kinds of a character's bytes, the first in the low byte. */
#define KINDS(first, rest) ((first) | (rest) * 0x01010100u)
static const uint32_t role_kinds[] = {
    [FS_IS_GAP] = 0,
    [FS_IS_STOP] = KINDS(E, 0),
    [FS_IS_LETTER] = KINDS(L, L),
    [FS_IS_UNSPACED] = KINDS(FS_KIND_HEAD | FS_UNSPACED, FS_KIND_TAIL),
    [FS_IS_MARK] = 0,
    [FS_IS_DIGIT] = KINDS(D, 0),
    [FS_IS_NUMERAL] = KINDS(S | FS_FIGURE, FS_KIND_TAIL),
    [FS_IS_SYMBOL] = KINDS(S, FS_KIND_TAIL),
    [FS_IS_CURRENCY] = KINDS(S, FS_KIND_TAIL),
    [FS_IS_PERCENT] = KINDS(S, FS_KIND_TAIL),
};

enum {
    DOT_ABOVE = 0x307,     /* is left out after i, so that İ is i */
    INVALID_BASE = 0xdc00, /* plus an invalid byte is a surrogate, which no valid text holds */
    PIECE = 1024,          /* bytes folded between two checks for room */
    MAX_GROWTH = 11        /* U+FDFA folds from 3 bytes to 33 */
};

typedef struct {
    uint8_t *text, *kinds;
    uint32_t mark_kinds; /* a mark belongs to the word, character or symbol before it, if any */
    uint32_t base;       /* the last character without a combining class */
    uint8_t last_class, disordered;
    uint8_t traits; /* of all the characters beyond ASCII */
} writer;

/* Takes in a folded character whose `size` bytes are already at w->text. It does not branch, since
 * marks and letters alternate unpredictably in many scripts. */
static inline void accept(writer *w, uint32_t point, const fs_character *character, int size)
{
    uint32_t inherited = w->mark_kinds & -(character->role == FS_IS_MARK);
    uint32_t kinds = role_kinds[character->role] | inherited;
    uint8_t class = character->combining_class;
    memcpy(w->kinds, &kinds, 4);
    w->kinds += size;
    w->text += size;
    w->mark_kinds = (kinds & 0xffffff00) | kinds >> 24;
    w->base = class ? w->base : point;
    w->disordered |= fs_out_of_order(w->last_class, class);
    w->last_class = class;
}

static inline void after_ascii(writer *w, uint8_t byte)
{
    uint8_t kind = fs_ascii_kinds[byte];
    w->mark_kinds = 0x01010101u * ((kind & L) | (kind & FS_SYMBOL) / FS_SYMBOL * FS_KIND_TAIL);
    w->base = fs_fold_ascii(byte);
    w->last_class = 0;
}

static inline void fold_character(writer *w, uint32_t point, const fs_character *character)
{
    uint8_t *first_kind = w->kinds;
    if (character->traits & FS_ACCENTED) {
        const fs_spelling *spelling = &fs_spellings[character->fold];
        memcpy(w->text, spelling, sizeof *spelling);
        memset(w->kinds, L, 8);
        w->text += character->fold_length;
        w->kinds += character->fold_length;
        w->mark_kinds = KINDS(L, L);
        w->base = spelling->bytes[0]; /* only an ASCII base is ever asked about */
        w->last_class = spelling->last_class;
    } else {
        uint32_t single = point + (uint32_t)character->fold;
        int count = character->fold_length;
        const uint32_t *parts = count == 1 ? &single : fs_expansions + character->fold;
        for (int i = 0; i < count; i++)
            if (parts[i] != DOT_ABOVE || w->base != 'i')
                accept(w, parts[i], fs_lookup(parts[i]), fs_encode(w->text, parts[i]));
    }
    *first_kind |= character->traits & FS_UPPER ? FS_CAPITAL : 0;
}

/* Folds the characters that start before `stop`, and returns where the next one starts. */
static const uint8_t *fold_piece(writer *state, const uint8_t *at, const uint8_t *stop,
                                 const uint8_t *end)
{
    writer w = *state;
    while (at < stop) {
        if (*at < 0x80) {
            size_t run = 1;
            if (stop - at >= 2 && (at[0] == ' ') & (at[1] >= 0x80)) /* not worth a kernel */
                *w.text = ' ', *w.kinds = 0;
            else
                run = fs_kernel_in_use->fold(at, (size_t)(stop - at), w.text, w.kinds);
            at += run;
            w.text += run;
            w.kinds += run;
            after_ascii(&w, at[-1]);
            continue;
        }
        uint32_t point;
        int size = fs_decode(at, end, &point);
        if (__builtin_expect(!size, 0)) {
            point = INVALID_BASE + (uint32_t)*at++;
            accept(&w, point, fs_lookup(point), fs_encode(w.text, point));
            continue;
        }
        const fs_character *character = fs_lookup(point);
        w.traits |= character->traits;
        if (fs_is_syllable(point)) {
            memset(w.kinds, L, 16);
            accept(&w, point, character, fs_split_syllable(w.text, point));
        } else if (!(character->traits & FS_FOLDS) && end - at >= 4) {
            memcpy(w.text, at, 4);
            accept(&w, point, character, size);
        } else {
            fold_character(&w, point, character);
        }
        at += size;
    }
    *state = w;
    return at;
}

int fs_fold(fs_buffer *folded, fs_buffer *kinds, fs_text text, int *canonical)
{
    const uint8_t *at = (const uint8_t *)text.bytes, *end = at + text.size;
    size_t start = folded->size;
    writer w = {0};
    do {
        size_t piece = end - at < PIECE ? (size_t)(end - at) : PIECE;
        size_t room = (piece + 4) * MAX_GROWTH + FS_FOLD_SLACK;
        if (!fs_reserve(folded, room) || !fs_reserve(kinds, room))
            return -1;
        w.text = folded->bytes + folded->size;
        w.kinds = kinds->bytes + kinds->size;
        at = fold_piece(&w, at, at + piece, end);
        folded->size = kinds->size = (size_t)(w.text - folded->bytes);
    } while (at < end);
    folded->bytes[folded->size++] = '\n';
    kinds->bytes[kinds->size++] = 0;
    *canonical &= !(w.traits & (FS_WHITE | FS_UNSTABLE)) && !w.disordered;
    /* All the marks of a run have one kind, so only the text needs sorting. */
    return w.disordered ? fs_order_marks(folded->bytes + start, folded->size - start) : 0;
}
