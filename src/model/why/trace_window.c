#include "model/why/trace_window.h"

#define LEAST_SECONDS 1.0
#define LEAST_COVERAGE 0.4 /* of the time that was watched */
#define STALE_SECONDS 3.0
#define MOST_LATE 0.01 /* records, for each launch */

/* What keeps a rank's trace from being used. The later ones say more. */
typedef enum {
    FLAW_UNTRACED,
    FLAW_TOO_SHORT,
    FLAW_SILENT,
    FLAW_NONE, /* a rank's other GPUs may have had no work */
    FLAW_HELD_BACK,
    FLAW_LOST_RECORDS,
    FLAW_FAULT,
} Flaw;

typedef struct {
    Flaw flaw;
    const Trace *row; /* that has it */
    KernelTotals totals;
    double seconds;
} RankTrace;

static Key key_of(const Trace *row)
{
    return (Key){
        {key_value(row->host), key_value(row->trace_id), (uint64_t)value_int(row->device)}};
}

void trace_window_add(TraceWindow *window, const Snapshot *snapshot, double time)
{
    trace_index_build(&window->latest_rows, snapshot);
    ARRAY_EACH (row, snapshot->traces) {
        TraceReading now = {.dropped_count = value_or_nan(row->dropped_count),
                            .late_count = value_or_nan(row->late_count),
                            .time = time};
        if (!kernel_totals_of(row, &now.totals))
            continue;
        size_t position = index_find(&window->positions, key_of(row));
        if (position != INDEX_NONE)
            window->traces.items[position].latest = now;
        else if (ARRAY_ADD(window->traces, (WatchedTrace){key_of(row), now, now, now}))
            index_add(&window->positions, key_of(row), window->traces.count - 1);
    }
}

void trace_window_advance(TraceWindow *window)
{
    ARRAY_KEEP(trace, window->traces, trace->latest.time > trace->next_first.time);
    ARRAY_EACH (trace, window->traces) {
        trace->first = trace->next_first;
        trace->next_first = trace->latest;
    }
    INDEX_ARRAY(&window->positions, trace, window->traces, trace->key);
}

void trace_window_free(TraceWindow *window)
{
    ARRAY_FREE(window->traces);
    index_free(&window->positions);
    trace_index_free(&window->latest_rows);
}

static Flaw measure_row(const TraceWindow *window, const Trace *row, KernelTotals *gain)
{
    size_t position = index_find(&window->positions, key_of(row));
    if (value_known(row->fault))
        return FLAW_FAULT;
    if (value_or_nan(row->held_seconds) > STALE_SECONDS)
        return FLAW_HELD_BACK;
    if (value_or_nan(row->age_seconds) > STALE_SECONDS)
        return FLAW_SILENT;
    if (position == INDEX_NONE)
        return FLAW_TOO_SHORT;

    const TraceReading *first = &window->traces.items[position].first;
    const TraceReading *latest = &window->traces.items[position].latest;
    *gain = kernel_totals_since(&latest->totals, &first->totals);
    if (latest->dropped_count > first->dropped_count ||
        latest->late_count - first->late_count > MOST_LATE * gain->launch_count)
        return FLAW_LOST_RECORDS;
    double least = MAX(LEAST_SECONDS, LEAST_COVERAGE * (latest->time - first->time));
    return gain->traced_seconds >= least ? FLAW_NONE : FLAW_TOO_SHORT;
}

static void take_row(RankTrace *rank, const TraceWindow *window, const Trace *row)
{
    KernelTotals gain;
    Flaw flaw = measure_row(window, row, &gain);
    if (flaw > rank->flaw) {
        rank->flaw = flaw;
        rank->row = row;
    }
    if (flaw == FLAW_NONE) {
        kernel_totals_add(&rank->totals, &gain);
        rank->seconds = MAX(rank->seconds, gain.traced_seconds);
    }
}

static void word_flaw(Buffer *out, const RankTrace *rank)
{
    if (rank->flaw == FLAW_FAULT)
        buffer_add_text(out, rank->row->fault.text);
    else if (rank->flaw == FLAW_LOST_RECORDS)
        buffer_add_text(out, "records were lost while it was watched");
    else if (rank->flaw == FLAW_HELD_BACK)
        buffer_printf(out,
                      "CUDA has held records back for %s, as it does until a kernel ends or once "
                      "another profiler takes CUPTI",
                      format_elapsed_in_words(rank->row->held_seconds.number).text);
    else if (rank->flaw == FLAW_SILENT)
        buffer_printf(out,
                      "CUDA has reported nothing for %s, and reports a kernel only when it ends",
                      format_elapsed_in_words(rank->row->age_seconds.number).text);
    else if (rank->flaw == FLAW_TOO_SHORT)
        buffer_add_text(out, "too little was traced while it was watched");
    else
        buffer_add_text(out, "not started under 'warptop run --kernels'");
}

static LaunchTrace sum_ranks(const Launch *launch, const RankTrace *ranks)
{
    LaunchTrace trace = {0};
    const RankTrace *worst = NULL;
    for (size_t i = 0; i < launch->count; i++) {
        if (ranks[i].flaw != FLAW_NONE) {
            worst = worst && worst->flaw >= ranks[i].flaw ? worst : &ranks[i];
        } else if (ARRAY_ADD(trace.ranks,
                             (TracedRank){launch->ranks[i].process, ranks[i].totals})) {
            kernel_totals_add(&trace.totals, &ranks[i].totals);
            trace.seconds = MAX(trace.seconds, ranks[i].seconds);
        }
    }
    if (worst && trace.ranks.count)
        buffer_printf(&trace.caveat,
                      "without %zu of %zu ranks: ", launch->count - trace.ranks.count,
                      launch->count);
    if (worst && (trace.ranks.count || worst->flaw != FLAW_UNTRACED))
        word_flaw(&trace.caveat, worst);
    return trace;
}

LaunchTrace trace_window_measure(const TraceWindow *window, const Launch *launch)
{
    RankTrace *ranks = launch->count ? calloc(launch->count, sizeof *ranks) : NULL;
    if (!ranks)
        return (LaunchTrace){0};
    for (size_t i = 0; i < launch->count; i++)
        EACH_TRACE_OF (row, &window->latest_rows, launch->ranks[i].process)
            if (!value_true(row->ended))
                take_row(&ranks[i], window, row);
    LaunchTrace trace = sum_ranks(launch, ranks);
    free(ranks);
    return trace;
}

bool launch_trace_exists(const LaunchTrace *trace)
{
    return trace->ranks.count || trace->caveat.length;
}

void launch_trace_free(LaunchTrace *trace)
{
    ARRAY_FREE(trace->ranks);
    buffer_free(&trace->caveat);
}
