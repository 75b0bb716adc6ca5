#include "model/commands/arguments.h"

const char *arguments_of(const Process *process)
{
    return value_text_or(process->arguments, value_text_or(process->name, NULL));
}

bool arguments_next(const char **cursor, Buffer *argument)
{
    const char *byte = *cursor;
    if (!byte)
        return false;
    buffer_clear(argument);
    for (; *byte && *byte != ' '; byte++) {
        byte += byte[0] == '\\' && byte[1];
        buffer_add_char(argument, *byte);
    }
    *cursor = *byte ? byte + 1 : NULL;
    return true;
}
