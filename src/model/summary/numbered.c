#include "model/summary/numbered.h"

#include "base/text.h"

enum {
    MOST_RANGES = 8
};

static int lowest_first(const void *first, const void *second)
{
    return COMPARE(*(const int *)first, *(const int *)second);
}

void numbers_settle(Numbers *numbers)
{
    ARRAY_SORT(*numbers, lowest_first);
    ARRAY_KEEP(number, *numbers, number == numbers->items || *number != number[-1]);
}

void numbered_add(Buffer *out, const char *noun, const Numbers *numbers)
{
    buffer_printf(out, "%s%s ", noun, text_plural(numbers->count));

    const int *items = numbers->items;
    size_t next = 0;
    for (int ranges = 0; next < numbers->count && ranges < MOST_RANGES; ranges++) {
        size_t first = next++;
        while (next < numbers->count && items[next] - 1 == items[next - 1])
            next++;
        buffer_printf(out, "%s%d", first ? "," : "", items[first]);
        if (next - first > 1)
            buffer_printf(out, "-%d", items[next - 1]);
    }
    if (next < numbers->count)
        buffer_printf(out, " and %zu more", numbers->count - next);
}
