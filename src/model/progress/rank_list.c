#include "model/progress/rank_list.h"

#include "base/text.h"

enum {
    MOST_WORDED_RANGES = 6,
    MOST_PARSED_RANKS = 1 << 16
};

static int lowest_first(const void *first, const void *second)
{
    return COMPARE(*(const int *)first, *(const int *)second);
}

static void write_ranges(Buffer *out, RankList *ranks, size_t most)
{
    ARRAY_SORT(*ranks, lowest_first);
    const int *items = ranks->items;
    for (size_t first = 0, last = 0; first < ranks->count; first = ++last) {
        if (!most--) {
            buffer_printf(out, " and %zu more", ranks->count - first);
            return;
        }
        while (last + 1 < ranks->count && items[last + 1] - items[last] <= 1)
            last++;
        buffer_printf(out, "%s%d", first ? "," : "", items[first]);
        if (items[last] > items[first])
            buffer_printf(out, "-%d", items[last]);
    }
}

void rank_list_write(Buffer *out, RankList *ranks)
{
    write_ranges(out, ranks, SIZE_MAX);
}

void rank_list_word(Buffer *out, RankList *ranks)
{
    buffer_printf(out, "rank%s ", text_plural(ranks->count));
    write_ranges(out, ranks, MOST_WORDED_RANGES);
}

void rank_list_parse(RankList *ranks, const char *text)
{
    int first, last;
    for (Span range; text_next_token(&text, ",", &range) && parse_range(range, &first, &last);)
        for (int64_t rank = first; rank <= last && ranks->count < MOST_PARSED_RANKS; rank++)
            ARRAY_ADD(*ranks, (int)rank);
}
