#include "model/summary/kept_place.h"

#include "base/text.h"
#include "model/summary/keep.h"

KeptPlace kept_place_of(const Stack *stack)
{
    KeptPlace place = {stack_place(stack), .line = stack->line};
    Value file = stack->file;
    size_t room = sizeof place.file - 16; /* a character that is cut in two grows when cleaned */
    if (value_known(file) && strlen(file.text) > room) /* its end says the most */
        file.text += strlen(file.text) - room;
    KEEP_TEXT(place.file, file);
    KEEP_TEXT(place.function, stack->function);
    KEEP_TEXT(place.call, stack->call);
    return place;
}

void kept_place_describe(Buffer *out, const KeptPlace *place)
{
    Span name = span_basename(span_of(place->file));
    buffer_add(out, name.start, name.length);
    if (name.length && value_known(place->line))
        buffer_printf(out, ":%d", value_int(place->line));
    buffer_printf(out, "%s%s%s%s", name.length ? " " : "", place->function,
                  place->function[0] && place->call[0] ? " > " : "", place->call);
}
