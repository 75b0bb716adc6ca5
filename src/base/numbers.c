#include "base/numbers.h"

#include "base/text.h"

enum {
    MOST_WORDED_RANGES = 8,
    MOST_PARSED = 1 << 16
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

static void write_ranges(Buffer *out, const Numbers *numbers, size_t most)
{
    const int *items = numbers->items;
    size_t next = 0;
    for (size_t ranges = 0; next < numbers->count && ranges < most; ranges++) {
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

void numbers_write(Buffer *out, const Numbers *numbers)
{
    write_ranges(out, numbers, SIZE_MAX);
}

void numbers_word(Buffer *out, const char *noun, const Numbers *numbers)
{
    buffer_printf(out, "%s%s ", noun, text_plural(numbers->count));
    write_ranges(out, numbers, MOST_WORDED_RANGES);
}

void numbers_parse(Numbers *numbers, const char *text)
{
    int first;
    int last;
    for (Span range; text_next_token(&text, ",", &range) && parse_range(range, &first, &last);)
        for (int64_t number = first; number <= last && numbers->count < MOST_PARSED; number++)
            ARRAY_ADD(*numbers, (int)number);
}
