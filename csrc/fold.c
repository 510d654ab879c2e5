#include "fold.h"

#include "kernels.h"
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
    [FS_IS_DIGIT] = KINDS(D, 0),
    [FS_IS_NUMERAL] = KINDS(S | FS_FIGURE, FS_KIND_TAIL),
    [FS_IS_SYMBOL] = KINDS(S, FS_KIND_TAIL),
    [FS_IS_CURRENCY] = KINDS(S, FS_KIND_TAIL),
    [FS_IS_PERCENT] = KINDS(S, FS_KIND_TAIL),
};

enum {
    DOT_ABOVE = 0x307,
    INVALID_BASE = 0xdc00, /* plus an invalid byte is a surrogate, which no valid text holds */
    PIECE = 1024,          /* bytes folded between two checks for room */
    MAX_GROWTH = 11        /* U+FDFA folds from 3 bytes to 33 */
};

typedef struct {
    uint8_t *text, *kinds;
    size_t size;
    size_t marks_end; /* where the last mark with a combining class ended */
    int last_class, after_i, disordered;
} writer;

/* A mark belongs to the word, character or symbol before it; after anything else it is a gap.
 * Returns 0 for the dot that makes İ differ from i, which is left out. */
static inline int place_mark(writer *w, uint32_t point, int class, uint32_t *kinds)
{
    uint8_t before = w->size ? w->kinds[w->size - 1] : 0;
    uint32_t kind = before & (FS_KIND_TAIL | FS_SYMBOL) ? FS_KIND_TAIL : before & L;
    *kinds = KINDS(kind, kind);
    if (!class)
        return 1;
    if (w->marks_end != w->size) {
        w->last_class = 0;
        w->after_i = w->size && w->text[w->size - 1] == 'i';
    }
    if (point == DOT_ABOVE && w->after_i)
        return 0;
    w->disordered |= class < w->last_class;
    w->last_class = class;
    w->marks_end = w->size + (point < 0x800 ? 2 : point < 0x10000 ? 3 : 4);
    return 1;
}

static inline __attribute__((always_inline)) void put(writer *w, uint32_t point,
                                                      const fs_character *character)
{
    uint32_t kinds = role_kinds[character->role];
    if (character->role == FS_IS_MARK && !place_mark(w, point, character->combining_class, &kinds))
        return;
    memcpy(w->kinds + w->size, &kinds, 4);
    w->size += (size_t)fs_encode(w->text + w->size, point);
}

static inline void fold_character(writer *w, uint32_t point)
{
    if (fs_is_syllable(point)) {
        memset(w->kinds + w->size, L, 16);
        w->size += (size_t)fs_split_syllable(w->text + w->size, point);
        return;
    }
    const fs_character *character = fs_lookup(point);
    if (character->fold_length == 1 && !character->fold) {
        put(w, point, character);
        return;
    }
    uint8_t *first_kind = w->kinds + w->size;
    uint32_t single = point + (uint32_t)character->fold;
    const uint32_t *parts = character->fold_length == 1 ? &single : fs_expansions + character->fold;
    for (int i = 0; i < character->fold_length; i++)
        put(w, parts[i], fs_lookup(parts[i]));
    if (character->traits & FS_UPPER)
        *first_kind |= FS_CAPITAL;
}

/* Folds the characters that start before `stop`, and returns where the next one starts. */
static const uint8_t *fold_piece(writer *state, const uint8_t *at, const uint8_t *stop,
                                 const uint8_t *end)
{
    const fs_kernel *kernel = fs_kernel_in_use;
    writer w = *state;
    while (at < stop) {
        if (*at >= 0x80) {
            uint32_t point;
            int size = fs_decode(at, end, &point);
            fold_character(&w, size ? point : INVALID_BASE + (uint32_t)*at);
            at += size ? size : 1;
        } else if (stop - at >= 8 && fs_eight_ascii(at)) {
            size_t run = kernel->fold(at, (size_t)(stop - at), w.text + w.size, w.kinds + w.size);
            at += run;
            w.size += run;
        } else {
            w.kinds[w.size] = fs_ascii_kinds[*at];
            w.text[w.size++] = fs_fold_ascii(*at++);
        }
    }
    *state = w;
    return at;
}

int fs_fold(fs_buffer *folded, fs_buffer *kinds, fs_text text)
{
    const uint8_t *at = (const uint8_t *)text.bytes, *end = at + text.size;
    size_t start = folded->size;
    writer w = {.size = start, .marks_end = SIZE_MAX};
    do {
        size_t piece = end - at < PIECE ? (size_t)(end - at) : PIECE;
        size_t room = (piece + 4) * MAX_GROWTH + FS_FOLD_SLACK;
        if (!fs_reserve(folded, room) || !fs_reserve(kinds, room))
            return -1;
        w.text = folded->bytes;
        w.kinds = kinds->bytes;
        at = fold_piece(&w, at, at + piece, end);
        folded->size = kinds->size = w.size;
    } while (at < end);
    folded->bytes[folded->size++] = '\n';
    kinds->bytes[kinds->size++] = 0;
    /* All the marks of a run have one kind, so only the text needs sorting. */
    return w.disordered ? fs_order_marks(w.text + start, w.size - start) : 0;
}
