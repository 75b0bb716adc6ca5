#include "base/brackets.h"

const char *brackets_skip(const char *text)
{
    int round = 0;
    int angle = 0;
    do {
        round += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
        if (!round) /* within parentheses, < and > may be comparisons */
            angle += (*text == '<') - (*text == '>');
    } while (*++text && (round > 0 || angle > 0));
    return text;
}
