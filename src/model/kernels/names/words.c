#include "model/kernels/names/words.h"

#include <strings.h>

/* Not ctype's, whose answers depend on the locale. */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

/* Signs belong to numbers: -2, or a lambda's #2. */
static bool is_in_piece(char c)
{
    return is_lower(c) || is_upper(c) || is_digit(c) || c == '-' || c == '#' || c & 0x80;
}

static bool is_in_word(char c)
{
    return is_in_piece(c) || c == '_' || c == '.' || c == '$';
}

bool word_next(const char **cursor, const char *end, Span *word)
{
    const char *start = *cursor;
    while (start < end && !is_in_word(*start))
        start++;
    for (*cursor = start; *cursor < end && is_in_word(**cursor);)
        ++*cursor;
    *word = (Span){start, (size_t)(*cursor - start)};
    return word->length;
}

const char *word_start(const char *text, const char *within)
{
    while (within > text && is_in_word(within[-1]))
        within--;
    return within;
}

/* As in Fill|Functor, CUDA|Kernel and tilesize|64x64. */
static bool starts_piece(const char *at)
{
    if (is_upper(*at))
        return is_lower(at[-1]) || is_lower(at[1]);
    if (!is_digit(*at) || !is_lower(at[-1]) || at[-1] == 'x')
        return false;
    while (is_digit(*at))
        at++;
    return *at == 'x';
}

bool piece_next(const char **cursor, const char *end, Span *piece)
{
    const char *start = *cursor;
    while (start < end && !is_in_piece(*start))
        start++;
    for (*cursor = start;
         *cursor < end && is_in_piece(**cursor) && (*cursor == start || !starts_piece(*cursor));)
        ++*cursor;
    *piece = (Span){start, (size_t)(*cursor - start)};
    return piece->length;
}

bool word_is_among(Span word, const char *const *list)
{
    for (; *list; list++)
        if ((**list | ' ') == (*word.start | ' ') && strlen(*list) == word.length &&
            strncasecmp(*list, word.start, word.length) == 0)
            return true;
    return false;
}

bool word_has_piece_among(Span word, const char *const *list)
{
    const char *cursor = word.start;
    for (Span piece; piece_next(&cursor, word.start + word.length, &piece);)
        if (word_is_among(piece, list))
            return true;
    return false;
}

bool piece_is_filler(Span piece)
{
    static const char *const fillers[] = {
        "kernel", "kernel2", "cuda",   "gpu",     "device",  "global",   "impl", "internal",
        "detail", "functor", "launch", "execute", "codegen", "tensorop", "xmma", NULL};
    return word_is_among(piece, fillers);
}

bool word_is_filler(Span word)
{
    const char *cursor = word.start;
    for (Span piece; piece_next(&cursor, word.start + word.length, &piece);)
        if (!piece_is_filler(piece))
            return false;
    return true;
}
