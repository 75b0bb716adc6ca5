#include "codec/hosts/lines.h"

#include <ctype.h>

static bool skip(HostLines *lines, const char *text)
{
    bool is_there = span_starts_with(lines->rest, text);
    if (is_there)
        lines->rest = (Span){lines->rest.start + strlen(text), lines->rest.length - strlen(text)};
    return is_there;
}

static bool skip_ending(HostLines *lines)
{
    bool is_there = skip(lines, "\r\n") || skip(lines, "\n") || skip(lines, "\r");
    lines->endings += is_there;
    return is_there;
}

/* Files that were joined keep their byte-order marks, which count as blanks. */
static bool skip_blank(HostLines *lines)
{
    static const char *const blanks[] = {" ",        "\t",           "\"",      "'",
                                         "\xC2\xA0", "\xEF\xBB\xBF", "\xFF\xFE"};
    TABLE_EACH (blank, blanks)
        if (skip(lines, *blank))
            return true;
    return false;
}

/* A quoted value stays one word. */
static bool take_quoted(HostLines *lines)
{
    char quote = *lines->rest.start;
    size_t length = 1;
    if (quote != '"' && quote != '\'')
        return false;
    while (length < lines->rest.length &&
           !strchr((char[]){quote, '\r', '\n', 0}, lines->rest.start[length]))
        length++;
    if (length == lines->rest.length || lines->rest.start[length] != quote)
        return false;
    for (size_t i = 1; i < length; i++)
        buffer_add_char(&lines->text,
                        isblank((unsigned char)lines->rest.start[i]) ? '_' : lines->rest.start[i]);
    lines->rest = (Span){lines->rest.start + length + 1, lines->rest.length - length - 1};
    return true;
}

static void take_line(HostLines *lines)
{
    Buffer *text = &lines->text;
    bool in_comment = false;
    bool after_blank = true;
    while (lines->rest.length) {
        if (skip_ending(lines)) {
            if (in_comment || !text->length || text->data[text->length - 1] != '\\')
                return;
            buffer_truncate(text, text->length - 1 -
                                      (text->length > 1 && text->data[text->length - 2] == ' '));
            after_blank = true; /* the line goes on */
        } else if (lines->is_in_block_comment && skip(lines, "*/")) {
            lines->is_in_block_comment = false;
        } else if (!in_comment && !lines->is_in_block_comment && after_blank && skip(lines, "/*")) {
            lines->is_in_block_comment = true;
            lines->block_comment_line = lines->endings + 1;
        } else if (!in_comment && text->length && text->data[text->length - 1] == '=' &&
                   take_quoted(lines)) {
            after_blank = false;
        } else if (skip_blank(lines)) {
            after_blank = true;
        } else {
            char next = *lines->rest.start;
            in_comment |= !lines->is_in_block_comment &&
                          (next == '#' ||
                           (after_blank && (next == ';' || span_starts_with(lines->rest, "//"))));
            lines->rest = (Span){lines->rest.start + 1, lines->rest.length - 1};
            if (in_comment || lines->is_in_block_comment || !next)
                continue;
            if (after_blank && text->length && next != '=' && text->data[text->length - 1] != '=')
                buffer_add_char(text, ' ');
            buffer_add_char(text, next);
            after_blank = false;
        }
    }
}

bool host_lines_next(HostLines *lines)
{
    buffer_clear(&lines->text);
    while (!lines->text.length && lines->rest.length) {
        lines->number = lines->endings + 1;
        lines->raw = lines->rest;
        take_line(lines);
        lines->raw.length -= lines->rest.length;
        while (lines->raw.length && isspace((unsigned char)lines->raw.start[lines->raw.length - 1]))
            lines->raw.length--;
    }
    return lines->text.length;
}
