#include "codec/smi_log/log.h"

#include "codec/smi_log/parser.h"

#include <ctype.h>

LogSearch log_search(Lines *lines, Error *error)
{
    Flaws flaws = {0};
    LogParser parser = {.flaws = &flaws};
    LogSearch found = LOG_NONE;
    size_t bytes = 0;
    size_t count = 0;
    lines_seek(lines, 0);
    for (char *text; found != LOG_FOUND && count++ < LOG_MOST_LINES_BEFORE_HEADER &&
                     bytes < LOG_MOST_BYTES_BEFORE_HEADER && (text = lines_next(lines, error));) {
        Row row;
        const char *host;
        bytes += strlen(text);
        log_parser_read(&parser, (LogLine){text, lines->number}, &row, &host);
        if (parser.tally.headers || parser.first_header.length)
            found = LOG_FOUND;
        else if (strstr(text, "=NVSMI LOG=") || strstr(text, "<nvidia_smi_log>"))
            found = LOG_OF_QUERY;
        else if (found == LOG_NONE)
            found = strpbrk(text, "0123456789") &&
                            (isdigit((unsigned char)text[strspn(text, " ")]) || strstr(text, ", "))
                        ? LOG_WITHOUT_HEADER
                        : LOG_NONE;
    }
    log_parser_free(&parser);
    return found;
}
