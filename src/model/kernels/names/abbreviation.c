#include "model/kernels/names/abbreviation.h"

#include "base/utf8.h"

#define ELLIPSIS "…"

enum {
    MOST_PIECES = 64,
};

/* Pieces go in this order. */
typedef enum {
    RANK_FILLER,
    RANK_NUMBER, /* within a word, such as the 80 of cutlass_80_simt */
    RANK_INNER,
    RANK_WRAPPER, /* what is left of the a in a<b<c>> */
    RANK_KEPT,    /* a difference, or the first of any other word, fillers aside */
} Rank;

typedef struct {
    Span text;
    Span joint;    /* what is between it and the piece before, or the word's start */
    Span brackets; /* what is between its word and the one before, if it starts a word */
    bool starts_word, is_dropped;
    Rank rank;
    size_t reach; /* from its word's start to its own end; twice that in a wrapper */
} Piece;

typedef struct {
    Piece items[MOST_PIECES];
    size_t count;
    const char *ending;
} Pieces;

/* The model knows no terminal, so any character beyond ASCII is taken for a wide one. */
static int columns_of(uint32_t character)
{
    return character < 0x80 || character == U'…' ? 1 : 2;
}

/* The length of the longest beginning that fits. */
static size_t fitting_length(Span text, int width)
{
    const char *end = text.start + text.length;
    for (const char *rest = text.start; rest < end;) {
        const char *character = rest;
        width -= *rest & 0x80 ? columns_of(utf8_read(&rest, end)) : (rest++, 1);
        if (width < 0)
            return (size_t)(character - text.start);
    }
    return text.length;
}

static Span span_between(const char *start, const char *end)
{
    return (Span){start, (size_t)(end - start)};
}

static Rank rank_of(Span piece, bool is_first, bool is_in_wrapper)
{
    if (piece_is_filler(piece))
        return RANK_FILLER;
    if (is_first)
        return is_in_wrapper ? RANK_WRAPPER : RANK_KEPT;
    return span_has_only_digits(piece) ? RANK_NUMBER : RANK_INNER;
}

static void split(const char *name, Pieces *pieces)
{
    const char *end = name + strlen(name);
    const char *taken = name;
    const char *words = name;
    for (Span word; pieces->count < MOST_PIECES && word_next(&words, end, &word);) {
        const char *cursor = word.start;
        bool is_first = true;
        bool is_wrapper = word.start == name && strchr(name, '<') != strrchr(name, '<');
        bool is_all_filler = word_is_filler(word);
        for (Span text; pieces->count < MOST_PIECES && piece_next(&cursor, words, &text);
             taken = cursor) {
            bool starts_word = taken <= word.start;
            Rank rank =
                is_all_filler && starts_word ? RANK_KEPT : rank_of(text, is_first, is_wrapper);
            is_first &= rank == RANK_FILLER;
            pieces->items[pieces->count++] = (Piece){
                .text = text,
                .joint = span_between(MAX(taken, word.start), text.start),
                .brackets = span_between(MIN(taken, word.start), word.start),
                .starts_word = starts_word,
                .rank = rank,
                .reach = (size_t)(cursor - word.start) * (is_wrapper ? 2 : 1),
            };
        }
    }
    pieces->ending = taken;
}

static void keep_difference(Pieces *pieces, const char *difference)
{
    for (Piece *piece = pieces->items; piece < pieces->items + pieces->count; piece++) {
        if (piece->text.start + piece->text.length > difference) {
            piece->rank = RANK_KEPT;
            return;
        }
    }
}

/* Of the lowest rank, it takes the piece that is furthest into its word. */
static bool drop_one(Pieces *pieces)
{
    Piece *least = NULL;
    for (Piece *piece = pieces->items; piece < pieces->items + pieces->count; piece++)
        if (!piece->is_dropped && piece->rank != RANK_KEPT &&
            (!least || piece->rank < least->rank ||
             (piece->rank == least->rank && piece->reach >= least->reach)))
            least = piece;
    if (least)
        least->is_dropped = true;
    return least;
}

static void add_pieces(Buffer *out, const Pieces *pieces)
{
    bool is_open = false; /* the last thing added is a piece of this word */
    bool has_ellipsis = false;
    for (const Piece *piece = pieces->items; piece < pieces->items + pieces->count; piece++) {
        if (piece->starts_word) {
            buffer_add(out, piece->brackets.start, piece->brackets.length);
            is_open = has_ellipsis = false;
        }
        if (!piece->is_dropped) {
            if (is_open || piece->starts_word)
                buffer_add(out, piece->joint.start, piece->joint.length);
            buffer_add(out, piece->text.start, piece->text.length);
            is_open = true;
            has_ellipsis = false;
        } else if (piece->rank != RANK_FILLER && !has_ellipsis) {
            buffer_add_text(out, ELLIPSIS);
            is_open = false;
            has_ellipsis = true;
        }
    }
    buffer_add_text(out, pieces->ending + (has_ellipsis ? strspn(pieces->ending, "_") : 0));
}

static bool fits(Span text, int width)
{
    return fitting_length(text, width) == text.length;
}

void kernel_name_add_abbreviated(Buffer *out, const char *name, const Differences *differences,
                                 int width)
{
    if (fits(span_of(name), width)) {
        buffer_add_text(out, name);
        return;
    }
    Pieces pieces = {0};
    split(name, &pieces);
    for (size_t i = 0; i < differences->count; i++)
        keep_difference(&pieces, name + differences->offsets[i]);
    for (Piece *piece = pieces.items; piece < pieces.items + pieces.count; piece++)
        piece->is_dropped = piece->rank == RANK_FILLER;

    size_t start = out->length;
    Span text;
    do {
        buffer_truncate(out, start);
        add_pieces(out, &pieces);
        text = span_of(buffer_text(out) + start);
    } while (!fits(text, width) && drop_one(&pieces));

    if (!fits(text, width)) {
        buffer_truncate(out, start + fitting_length(text, width - 1));
        buffer_add_text(out, ELLIPSIS);
    }
}
