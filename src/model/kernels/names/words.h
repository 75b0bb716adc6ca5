/* A word is an identifier or a number. Its pieces are what underscores and capitals divide it into.
 */
#pragma once

#include "base/text.h"

enum {
    MOST_DIFFERENCES = 8
};

/* The offsets at which a text differs from others that would be shortened to the same. */
typedef struct {
    size_t offsets[MOST_DIFFERENCES];
    size_t count;
} Differences;

/* Each takes the next one that starts before `end`; false when none is left. */
bool word_next(const char **cursor, const char *end, Span *word);
bool piece_next(const char **cursor, const char *end, Span *piece);

/* Steps back to where a word of the text begins. */
const char *word_start(const char *text, const char *within);

/* Whether it is one of a list of lower-case texts that ends with NULL, in any case. */
bool word_is_among(Span word, const char *const *list);
bool word_has_piece_among(Span word, const char *const *list);

/* Whether it says nothing of what a kernel does, as "kernel", "cuda" and "impl" do not. */
bool piece_is_filler(Span piece);
bool word_is_filler(Span word);
