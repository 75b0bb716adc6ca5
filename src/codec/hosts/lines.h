/* The lines of a host file, as words with one blank between them, none around an equals sign, and
 * no comments. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"

/* Starts zeroed but for `rest`. Free `text` afterwards. */
typedef struct {
    Span rest;
    size_t endings;
    bool is_in_block_comment;
    size_t block_comment_line;

    Buffer text;
    Span raw;      /* as it is written, without its ending */
    size_t number; /* of the line on which it begins */
} HostLines;

/* Takes the next line that has a word. */
bool host_lines_next(HostLines *lines);
