#include "tracer/timeline.h"

static const WorkInterval *end_of_run(const WorkInterval *run, const WorkInterval *end)
{
    if (run == end)
        return end;
    while (run + 1 < end && run[0].start <= run[1].start)
        run++;
    return run + 1;
}

static void merge_runs(const WorkInterval *left, const WorkInterval *middle,
                       const WorkInterval *end, WorkInterval *out)
{
    const WorkInterval *right = middle;
    while (left < middle && right < end)
        *out++ = right->start < left->start ? *right++ : *left++;
    while (left < middle)
        *out++ = *left++;
    while (right < end)
        *out++ = *right++;
}

/* A natural merge sort, since each stream's records are in order. Returns one of the two arrays. */
static WorkInterval *sort(WorkInterval *intervals, WorkInterval *scratch, size_t count)
{
    while (end_of_run(intervals, intervals + count) < intervals + count) {
        const WorkInterval *end = intervals + count;
        for (const WorkInterval *left = intervals; left < end;) {
            const WorkInterval *middle = end_of_run(left, end);
            const WorkInterval *next = end_of_run(middle, end);
            merge_runs(left, middle, next, scratch + (left - intervals));
            left = next;
        }
        SWAP(intervals, scratch);
    }
    return intervals;
}

static void extend(IntervalUnion *covered, uint64_t start, uint64_t end)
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

static WorkInterval *at(Timeline *timeline, uint64_t position)
{
    return &timeline->sorted[position % TIMELINE_WINDOW];
}

static Sweep *before_block(Timeline *timeline, uint64_t position)
{
    return &timeline->before_block[position % TIMELINE_WINDOW / TIMELINE_BLOCK];
}

/* `position` is the start of a block, or the end of the last pass. */
static void sweep_from(Timeline *timeline, uint64_t position, Sweep sweep)
{
    if (position == 0)
        sweep = (Sweep){.start = at(timeline, 0)->start, .busy.end = at(timeline, 0)->start};
    for (; position < timeline->end; position++) {
        if (position % TIMELINE_BLOCK == 0)
            *before_block(timeline, position) = sweep;
        sweep_over(&sweep, *at(timeline, position));
    }
    timeline->sweep = sweep;
}

static void make_room(Timeline *timeline)
{
    while (timeline->end - timeline->first + timeline->pending_count > TIMELINE_WINDOW) {
        timeline->first += TIMELINE_BLOCK;
        timeline->horizon = at(timeline, timeline->first - 1)->start;
    }
}

/* Cuts off what lies before the horizon, where nothing is known any more of the other intervals. */
static void trim_pending(Timeline *timeline)
{
    size_t kept = 0;
    for (size_t i = 0; i < timeline->pending_count; i++) {
        WorkInterval interval = timeline->pending[i];
        timeline->late_count += interval.start < timeline->horizon;
        interval.start = MAX(interval.start, timeline->horizon);
        if (interval.start <= interval.end)
            timeline->pending[kept++] = interval;
    }
    timeline->pending_count = kept;
}

/* Merges from the back, and returns the first position that changed. */
static uint64_t insert(Timeline *timeline, const WorkInterval *sorted, size_t count)
{
    uint64_t unmoved = timeline->end, first = timeline->first;
    timeline->end += count;
    for (; count > 0; count--) {
        WorkInterval last = sorted[count - 1];
        for (; unmoved > first && at(timeline, unmoved - 1)->start > last.start; unmoved--)
            *at(timeline, unmoved - 1 + count) = *at(timeline, unmoved - 1);
        *at(timeline, unmoved + count - 1) = last;
    }
    return unmoved;
}

static void merge_pending(Timeline *timeline)
{
    make_room(timeline);
    trim_pending(timeline);
    size_t count = timeline->pending_count;
    timeline->pending_count = 0;

    uint64_t old_end = timeline->end;
    uint64_t changed = insert(timeline, sort(timeline->pending, timeline->scratch, count), count);
    if (changed == old_end)
        sweep_from(timeline, changed, timeline->sweep);
    else
        sweep_from(timeline, changed - changed % TIMELINE_BLOCK, *before_block(timeline, changed));
}

void timeline_add(Timeline *timeline, WorkKind kind, uint64_t start, uint64_t end)
{
    timeline->pending[timeline->pending_count++] =
        (WorkInterval){start, end & TIMELINE_LAST_TIME, kind & 3};
    if (timeline->pending_count == TIMELINE_MOST_PENDING)
        merge_pending(timeline);
}

uint64_t timeline_measure(Timeline *timeline, TraceDevice *device)
{
    merge_pending(timeline);
    const Sweep *sweep = &timeline->sweep;
    device->traced = sweep->busy.end - sweep->start;
    device->busy = sweep->busy.length;
    device->kernel = sweep->kernel.length;
    device->communication = sweep->of_kind[WORK_COMMUNICATION].length;
    device->compute = sweep->of_kind[WORK_COMPUTE].length;
    device->short_gaps = sweep->short_gaps;
    return timeline->late_count;
}
