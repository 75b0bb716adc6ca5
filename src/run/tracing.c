#include "run/tracing.h"

#include "os/clock.h"
#include "os/console.h"

#include <unistd.h>

/* Kernels by name would be most of a recording, so the time between two lists is this share of the
 * run so far, up to a limit in seconds. They are counters, so nothing is lost. */
#define LIST_SPACING 0.1
#define LONGEST_LIST_SPACING 60.0

static void warn_once(Tracing *tracing, const char *what, const Error *fault)
{
    if (fault->kind && !tracing->has_warned)
        console_complain("warning: %s: %s", what, error_text(fault).text);
    tracing->has_warned |= fault->kind != ERROR_NONE;
}

void tracing_start(Tracing *tracing)
{
    *tracing = (Tracing){.is_on = true, .began = clock_monotonic()};
    if (trace_folder_make(&tracing->folder, &tracing->obstacle))
        trace_folder_inject(&tracing->folder);
    warn_once(tracing, "kernels are not traced", &tracing->obstacle);
}

static void describe_obstacle(const Tracing *tracing, Snapshot *snapshot)
{
    ARRAY_ADD(snapshot->traces,
              (Trace){.trace_id = snapshot_printf(snapshot, "%d-%.6f", getpid(), tracing->began),
                      .fault = snapshot_text(snapshot, span_of(tracing->obstacle.problem)),
                      .cure = snapshot_text(snapshot, span_of(tracing->obstacle.cure))});
}

static void describe_survivors(Snapshot *snapshot)
{
    ARRAY_EACH (row, snapshot->traces)
        if (!value_true(row->ended) && value_known(row->device) && !value_known(row->fault))
            row->fault = value_text("still running as the command ended, so later kernels are "
                                    "missing");
}

void tracing_describe(Tracing *tracing, Snapshot *snapshot, bool is_last)
{
    double now = clock_monotonic();
    bool with_kernels = is_last || now >= tracing->list_at;
    if (with_kernels)
        tracing->list_at = now + MIN((now - tracing->began) * LIST_SPACING, LONGEST_LIST_SPACING);
    snapshot->groups |= GROUP_TRACES | GROUP_KERNELS;
    if (tracing->folder.listing)
        trace_reader_add_own(&tracing->reader, &tracing->folder, with_kernels, snapshot);
    warn_once(tracing, "a process's kernels are not traced", &tracing->reader.first_fault);

    if (!tracing->obstacle.kind && !trace_folder_check(&tracing->folder, &tracing->obstacle))
        warn_once(tracing, "kernels are no longer traced", &tracing->obstacle);
    if (is_last)
        describe_survivors(snapshot);

    tracing->has_seen_process |= snapshot->traces.count > 0;
    if (is_last && !tracing->has_seen_process && !tracing->obstacle.kind) {
        error_set(&tracing->obstacle, ERROR_FAILURE,
                  "no process of the command started CUDA with the tracer");
        error_add_cure(&tracing->obstacle,
                       snapshot_main_vendor(snapshot) == VENDOR_NVIDIA
                           ? "If it uses CUDA in a container, on other hosts or as "
                             "another user, put 'warptop run --kernels' in there"
                           : "Kernels are traced only on NVIDIA's GPUs");
        warn_once(tracing, "no kernels were traced", &tracing->obstacle);
    }
    if (tracing->obstacle.kind)
        describe_obstacle(tracing, snapshot);
}

void tracing_stop(Tracing *tracing)
{
    trace_folder_remove(&tracing->folder);
    trace_reader_free(&tracing->reader);
}
