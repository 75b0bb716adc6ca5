#include "run/measured.h"

#include "codec/recording/format.h"
#include "os/clock.h"
#include "os/console.h"

#include <errno.h>

#define LAST_SAMPLE_TIMEOUT 0.3 /* seconds by which a hung driver may delay the end */

/* So that a short command is not missed, samples come this often at first. In seconds. */
#define EARLY_INTERVAL 0.2
#define EARLY_SECONDS 5.0

enum {
    MOST_GROUPS_TOLD = 12
};

static void note_write(MeasuredRun *run, int failure)
{
    if (failure && !run->write_failed)
        console_complain("warning: cannot write %s: %s; the recording stops here",
                         run->recording_file.path, strerror(failure));
    run->write_failed |= failure != 0;
}

static bool record(void *context, Watch *watch, Error *error)
{
    (void)error;
    MeasuredRun *run = context;
    note_write(run, recording_writer_add(run->writer, &watch->snapshot));
    return true;
}

static void follow_stacks(MeasuredRun *run)
{
    PidList pids = {0};
    sampled_choose(&pids, &run->watch.snapshot, run->supervisor.command);
    source_follow_stacks(run->watch.source, 0, &pids);
    ARRAY_FREE(pids);
}

static bool take_stacks(void *context, Watch *watch, Error *error)
{
    (void)error;
    sampled_drop_unused(&watch->snapshot);
    follow_stacks(context);
    return true;
}

static void tell_places(const LastPlaces *places)
{
    LastGroups groups = {0};
    Buffer text = {0};
    last_groups_find(&groups, places);
    for (size_t i = 0; i < MIN(groups.count, MOST_GROUPS_TOLD); i++) {
        buffer_clear(&text);
        last_group_add_name(&text, &groups.items[i]);
        buffer_add_text(&text, ": ");
        last_group_add_state(&text, &groups.items[i]);
        buffer_add_text(&text, kept_place_is_known(&groups.items[i].at.place) ? " at " : "");
        kept_place_describe(&text, &groups.items[i].at.place);
        console_complain("  %s", buffer_text(&text));
    }
    if (groups.count > MOST_GROUPS_TOLD)
        console_complain("  and %zu more places", groups.count - MOST_GROUPS_TOLD);
    buffer_free(&text);
    last_groups_free(&groups);
}

static bool tell_of_hang(void *context, Watch *watch, Error *error)
{
    (void)error;
    MeasuredRun *run = context;
    const StackSummary *stacks = &run->summary.stacks;
    ARRAY_EACH (finding, watch->snapshot.findings) {
        if (value_int(finding->kind) != FINDING_HANG || run->job_hang_mentioned)
            continue;
        run->job_hang_mentioned = true;
        console_complain("hang: %s", value_text_or(finding->message, ""));
        tell_places(&stacks->last);
        if (stack_summary_lacks_stacks(stacks))
            console_complain("  stacks could not be read: %s%s%s", stacks->unread_reason,
                             stacks->unread_cure[0] ? ". " : "", stacks->unread_cure);
    }
    return true;
}

static bool take_traces(void *context, Watch *watch, Error *error)
{
    (void)error;
    MeasuredRun *run = context;
    tracing_describe(&run->tracing, &watch->snapshot, run->supervisor.ended);
    return true;
}

/* Kernels are traced without the driver, so then snapshots must go on coming. */
static void do_without_driver(MeasuredRun *run)
{
    Source *source = run->watch.source;
    Demand demand = {RECORDING_GROUPS, RECORDING_ROWS, .interval = run->summary.subject.interval};
    if (source)
        source->methods->close(source);
    run->watch.source = run->tracing.is_on ? source_open_traces(demand, &(Error){0}) : NULL;
}

static void give_up(MeasuredRun *run, const Error *error)
{
    console_complain("warning: GPU use is not measured: %s", error_text(error).text);
    do_without_driver(run);
}

/* Returns whether a snapshot came. */
static bool measure(MeasuredRun *run, Wakeup wakeup)
{
    Error error = {0};
    SourceEvent event = watch_wait(&run->watch, &wakeup, &error);
    if (event == SOURCE_FAILED)
        give_up(run, &error);
    if (!run->driver_hang_mentioned &&
        snapshot_has_finding(&run->watch.snapshot, FINDING_DRIVER_HUNG, NULL)) {
        console_complain("warning: the driver is not answering, so some GPU use is not measured");
        run->driver_hang_mentioned = true;
    }
    return event == SOURCE_SNAPSHOT;
}

/* One more sample closes the energy count, and has the traces' last totals. */
static void take_last_sample(MeasuredRun *run)
{
    Wakeup limit = {-1, clock_monotonic() + LAST_SAMPLE_TIMEOUT};
    source_hurry(run->watch.source);
    bool came = false;
    while (!came && run->watch.source && clock_monotonic() < limit.deadline)
        came = measure(run, limit);
    if (run->watch.source && !run->summary.samples)
        console_complain("warning: the driver did not answer before the command ended");
    if (!came && run->tracing.is_on) {
        do_without_driver(run);
        measure(run, limit);
    }
}

static void measure_until_end(MeasuredRun *run)
{
    Supervisor *supervisor = &run->supervisor;
    double early_until = clock_monotonic() + EARLY_SECONDS;
    double hurry_at = INFINITY;
    for (supervisor_attend(supervisor); !supervisor->ended; supervisor_attend(supervisor)) {
        bool sampled =
            measure(run, (Wakeup){supervisor->signals, MIN(supervisor->wake_at, hurry_at)});
        double now = clock_monotonic();
        if (sampled) {
            bool is_early = now < early_until && !run->summary.processes.count;
            hurry_at = is_early ? now + EARLY_INTERVAL : INFINITY;
        } else if (now >= hurry_at) {
            hurry_at = INFINITY;
            if (run->watch.source)
                source_hurry(run->watch.source);
        }
    }
}

void measured_run_follow(MeasuredRun *run, const Error *failure)
{
    Supervisor *supervisor = &run->supervisor;
    Subject *subject = &run->summary.subject;
    if (failure->kind)
        give_up(run, failure);
    run->watch.filter = (Filter){.own_tree = true}; /* the recording keeps ignored findings */
    bool has_stacks = run->watch.source && (run->watch.source->demand.groups & GROUP_STACKS);
    if (has_stacks) {
        follow_stacks(run);
        watch_add_sink(&run->watch, (Sink){take_stacks, run});
    }
    if (run->tracing.is_on)
        run->watch.supplier = (Sink){take_traces, run};
    if (run->recording_file.is_open) {
        if ((run->writer = recording_writer_open(file_take(&run->recording_file), subject)))
            watch_add_sink(&run->watch, (Sink){record, run});
        else
            note_write(run, ENOMEM);
    }
    watch_add_sink(&run->watch, sink_to_summary(&run->summary));
    if (has_stacks && !kinds_include(run->summary.ignored, FINDING_HANG))
        watch_add_sink(&run->watch, (Sink){tell_of_hang, run});
    watch_add_sink(&run->watch, run->observer);

    double began = clock_monotonic();
    measure_until_end(run);
    subject->run_seconds = value_number(clock_monotonic() - began);
    subject->exit_code = value_number(supervisor_exit_code(supervisor));

    if (run->watch.source)
        take_last_sample(run);
    watch_close(&run->watch);
    tracing_stop(&run->tracing);
    if (run->writer)
        note_write(run, recording_writer_close(run->writer, subject));
    summary_finish(&run->summary);
}
