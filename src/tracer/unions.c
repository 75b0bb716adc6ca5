#include "tracer/unions.h"

enum {
    DIGIT_BITS = 10,
    DIGIT_COUNT = 1 << DIGIT_BITS,
};

static void sort_by_digit(const WorkInterval *in, WorkInterval *out, size_t count, uint64_t origin,
                          unsigned shift)
{
    uint32_t places[DIGIT_COUNT + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[((in[i].start - origin) >> shift) % DIGIT_COUNT + 1]++;
    for (size_t digit = 1; digit < DIGIT_COUNT; digit++)
        places[digit] += places[digit - 1];
    for (size_t i = 0; i < count; i++)
        out[places[((in[i].start - origin) >> shift) % DIGIT_COUNT]++] = in[i];
}

/* A radix sort, as comparisons of interleaved streams are mispredicted. Returns either array. */
static WorkInterval *sort(WorkInterval *intervals, WorkInterval *scratch, size_t count)
{
    uint64_t earliest = UINT64_MAX, latest = 0;
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        is_sorted &= intervals[i].start >= latest;
        earliest = MIN(earliest, intervals[i].start);
        latest = MAX(latest, intervals[i].start);
    }
    uint64_t range = is_sorted ? 0 : latest - earliest;
    for (unsigned shift = 0; range > 0; shift += DIGIT_BITS, range >>= DIGIT_BITS) {
        sort_by_digit(intervals, scratch, count, earliest, shift);
        SWAP(intervals, scratch);
    }
    return intervals;
}

static void extend(Coverage *covered, uint64_t start, uint64_t end)
{
    uint64_t new_end = MAX(covered->end, end);
    covered->length += new_end - MAX(covered->end, start);
    covered->end = new_end;
}

static void sweep_over(Sweep *sweep, WorkInterval interval)
{
    uint64_t start = interval.start, end = interval.end;
    uint64_t gap = MAX(start, sweep->busy.end) - sweep->busy.end;
    sweep->short_gaps += gap <= TRACE_SHORT_GAP_NS ? gap : 0;
    extend(&sweep->busy, start, end);
    extend(&sweep->of_kind[interval.kind], start, end);
    if (interval.kind != WORK_MEMORY)
        extend(&sweep->kernel, start, end);
}

static WorkInterval *at(Unions *unions, uint64_t position)
{
    return &unions->sorted[position % UNIONS_WINDOW];
}

static Sweep *before_block(Unions *unions, uint64_t position)
{
    return &unions->before_block[position % UNIONS_WINDOW / UNIONS_BLOCK];
}

/* `position` is the start of a block, or the end of the last pass. */
static void sweep_from(Unions *unions, uint64_t position, Sweep sweep)
{
    if (position == 0)
        sweep = (Sweep){.start = at(unions, 0)->start, .busy.end = at(unions, 0)->start};
    for (; position < unions->end; position++) {
        if (position % UNIONS_BLOCK == 0)
            *before_block(unions, position) = sweep;
        sweep_over(&sweep, *at(unions, position));
    }
    unions->sweep = sweep;
}

static void make_room(Unions *unions)
{
    while (unions->end - unions->first + unions->pending_count > UNIONS_WINDOW) {
        unions->first += UNIONS_BLOCK;
        unions->horizon = at(unions, unions->first - 1)->start;
    }
}

/* Cuts off what lies before the horizon, where nothing is known any more of the other intervals. */
static void trim_pending(Unions *unions)
{
    size_t kept = 0;
    for (size_t i = 0; i < unions->pending_count; i++) {
        WorkInterval interval = unions->pending[i];
        unions->late_count += interval.start < unions->horizon;
        interval.start = MAX(interval.start, unions->horizon);
        if (interval.start <= interval.end)
            unions->pending[kept++] = interval;
    }
    unions->pending_count = kept;
}

/* Merges from the back, and returns the first position that changed. */
static uint64_t insert(Unions *unions, const WorkInterval *sorted, size_t count)
{
    uint64_t unmoved = unions->end, first = unions->first;
    unions->end += count;
    for (; count > 0; count--) {
        WorkInterval last = sorted[count - 1];
        for (; unmoved > first && at(unions, unmoved - 1)->start > last.start; unmoved--)
            *at(unions, unmoved - 1 + count) = *at(unions, unmoved - 1);
        *at(unions, unmoved + count - 1) = last;
    }
    return unmoved;
}

static void merge_pending(Unions *unions)
{
    make_room(unions);
    trim_pending(unions);
    size_t count = unions->pending_count;
    unions->pending_count = 0;

    uint64_t old_end = unions->end;
    uint64_t changed = insert(unions, sort(unions->pending, unions->scratch, count), count);
    if (changed == old_end)
        sweep_from(unions, changed, unions->sweep);
    else
        sweep_from(unions, changed - changed % UNIONS_BLOCK, *before_block(unions, changed));
}

void unions_add(Unions *unions, WorkKind kind, uint64_t start, uint64_t end)
{
    unions->pending[unions->pending_count++] =
        (WorkInterval){start, end & UNIONS_LAST_TIME, kind & 3};
    if (unions->pending_count == UNIONS_MOST_PENDING)
        merge_pending(unions);
}

uint64_t unions_measure(Unions *unions, TraceDevice *device)
{
    merge_pending(unions);
    const Sweep *sweep = &unions->sweep;
    device->start = sweep->start;
    device->traced = sweep->busy.end - sweep->start;
    device->busy = sweep->busy.length;
    device->kernel = sweep->kernel.length;
    device->communication = sweep->of_kind[WORK_COMMUNICATION].length;
    device->compute = sweep->of_kind[WORK_COMPUTE].length;
    device->short_gaps = sweep->short_gaps;
    return unions->late_count;
}
