#include "codec/cells.h"

#include <ctype.h>

static char *trimmed(char *start, char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return start;
}

void cells_split(Cells *cells, char *line, char separator, size_t most)
{
    bool by_blanks = separator == ' ';
    cells->count = 0;
    for (bool more = true; more && cells->count < MOST_CELLS;) {
        char *start = line += strspn(line, by_blanks ? " \t" : " ");
        char *end = start;
        bool is_last = cells->count + 1 == most;
        bool quoted = false;
        if (by_blanks && !*line)
            return;
        for (;
             *line && (quoted || is_last || !(*line == separator || (by_blanks && *line == '\t')));
             line++) {
            if (*line == '"' && quoted && line[1] == '"') /* two quotes stand for one */
                *end++ = *line++;
            else if (*line == '"')
                quoted = !quoted;
            else
                *end++ = *line;
        }
        more = *line++;
        cells->items[cells->count++] = trimmed(start, end);
    }
}

void cell_simplify(char *simple, size_t size, const char *text)
{
    for (; *text && size > 1; text++) {
        if (isascii(*text) && (isalnum((unsigned char)*text) || *text == '%' || *text == '/')) {
            *simple++ = (char)tolower((unsigned char)*text);
            size--;
        }
    }
    *simple = '\0';
}
