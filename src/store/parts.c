#include "store/parts.h"

#include "base/text.h"

#include <ctype.h>

/* What follows a part's number. */
static const char *ending_of(const char *path)
{
    const char *name = span_basename(span_of(path)).start;
    const char *ending = strstr(name, ".jsonl");
    if (!ending)
        ending = *name && strrchr(name + 1, '.') ? strrchr(name, '.') : name + strlen(name);
    return ending;
}

void part_name(char path[PATH_MAX], const char *whole, int number)
{
    const char *ending = ending_of(whole);
    text_format(path, PATH_MAX, "%.*s.%05d%s", (int)(ending - whole), whole, number, ending);
}

static int parse_before(const char *path, const char *ending, char whole[PATH_MAX])
{
    const char *digits = ending;
    while (digits > path && isdigit((unsigned char)digits[-1]))
        digits--;
    int number;
    if (digits == path || !parse_index((Span){digits, (size_t)(ending - digits)}, &number) ||
        number > INT_MAX / 2)
        return 0;
    char again[PATH_MAX];
    text_format(whole, PATH_MAX, "%.*s%s", (int)(digits - 1 - path), path, ending);
    part_name(again, whole, number);
    return text_equal(again, path) ? number : 0;
}

int part_parse(const char *path, char whole[PATH_MAX])
{
    int number = parse_before(path, ending_of(path), whole);
    return number ? number : parse_before(path, path + strlen(path), whole);
}

bool part_precedes(const char *earlier, const char *later)
{
    char first[PATH_MAX];
    char second[PATH_MAX];
    int number = part_parse(earlier, first);
    return number && part_parse(later, second) > number && text_equal(first, second);
}
