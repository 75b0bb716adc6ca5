/* The secret that a server requires and its clients send. */
#pragma once

#include "base/text.h"

typedef struct {
    char text[1024]; /* empty for none */
} Token;

/* From a file's text. False unless that is one word of printable ASCII.
 */
bool token_parse(Token *token, Span contents);

/* Takes the same time wherever the two differ. */
bool token_matches(const Token *token, const char *offered);
