#include "codec/token.h"

#include <string.h>

bool token_parse(Token *token, Span contents)
{
    size_t length = 0;
    bool has_ended = false;
    for (size_t at = 0; at < contents.length; at++) {
        char next = contents.start[at];
        if (next && strchr(" \t\r\n", next))
            has_ended = length > 0;
        else if (has_ended || next < '!' || next > '~' || length + 1 == sizeof token->text)
            return false;
        else
            token->text[length++] = next;
    }
    token->text[length] = '\0';
    return length > 0;
}

bool token_matches(const Token *token, const char *offered)
{
    size_t length = strlen(token->text);
    size_t offered_length = strlen(offered);
    volatile unsigned difference = length != offered_length;
    for (size_t i = 0; i < length; i++)
        difference |= (unsigned char)(token->text[i] ^ offered[MIN(i, offered_length)]);
    return !difference;
}
