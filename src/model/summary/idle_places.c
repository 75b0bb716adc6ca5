#include "model/summary/idle_places.h"

enum {
    MOST_COUNTED = 1024,
    MOST_REPORTED = 10
};

static int longest_first(const void *first, const void *second)
{
    const IdlePlace *a = first;
    const IdlePlace *b = second;
    return a->seconds != b->seconds ? COMPARE(b->seconds, a->seconds)
                                    : COMPARE(a->place.key, b->place.key);
}

static void keep_longest(IdlePlaces *places, size_t count)
{
    ARRAY_SORT(places->list, longest_first);
    places->list.count = MIN(places->list.count, count);
    INDEX_ARRAY(&places->index, idle, places->list, KEY(idle->place.key));
}

static IdlePlace *find_place(IdlePlaces *places, const Stack *row)
{
    size_t position = index_find(&places->index, KEY(stack_place(row)));
    if (position != INDEX_NONE)
        return &places->list.items[position];
    if (places->list.count == MOST_COUNTED)
        keep_longest(places, MOST_COUNTED / 2);
    IdlePlace *idle = ARRAY_PUSH(places->list);
    if (idle) {
        idle->place = kept_place_of(row);
        index_add(&places->index, KEY(idle->place.key), places->list.count - 1);
    }
    return idle;
}

void idle_places_add(IdlePlaces *places, const Stack *row, double seconds, bool may_be_launcher)
{
    double share = value_or_nan(row->share_percent) / 100;
    IdlePlace *idle = share > 0 && share <= 1 ? find_place(places, row) : NULL;
    if (!idle)
        return;
    idle->seconds += share * seconds;
    idle->samples += value_known(row->sample_count) ? row->sample_count.number : 1;
    places->seconds += share * seconds;
    if (may_be_launcher) {
        idle->launcher_seconds += share * seconds;
        places->launcher_seconds += share * seconds;
    }
}

void idle_places_leave_out_launchers(IdlePlaces *places)
{
    ARRAY_EACH (idle, places->list)
        idle->seconds -= idle->launcher_seconds;
    places->seconds -= places->launcher_seconds;
}

void idle_places_finish(IdlePlaces *places)
{
    ARRAY_KEEP(idle, places->list, idle->samples >= PLACE_LEAST_SAMPLES && idle->seconds > 0);
    keep_longest(places, MOST_REPORTED);
}

void idle_places_free(IdlePlaces *places)
{
    ARRAY_FREE(places->list);
    index_free(&places->index);
}
