#include "run/measured.h"

#include "os/clock.h"
#include "os/console.h"

#include <errno.h>

#define LAST_SAMPLE_TIMEOUT 0.3 /* seconds by which a hung driver may delay the end */

/* So that a short command is not missed, samples come this often at first. In seconds. */
#define EARLY_INTERVAL 0.2
#define EARLY_SECONDS 5.0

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

static void give_up(MeasuredRun *run, const Error *error)
{
    console_complain("warning: GPU use is not measured: %s", error_text(error).text);
    watch_close(&run->watch);
}

/* Returns whether a snapshot came. */
static bool measure(MeasuredRun *run, Wakeup wakeup)
{
    Error error = {0};
    SourceEvent event = watch_wait(&run->watch, &wakeup, &error);
    if (event == SOURCE_FAILED)
        give_up(run, &error);
    if (!run->hang_mentioned &&
        snapshot_has_finding(&run->watch.snapshot, FINDING_DRIVER_HUNG, NULL)) {
        console_complain("warning: the driver is not answering, so some GPU use is not measured");
        run->hang_mentioned = true;
    }
    return event == SOURCE_SNAPSHOT;
}

/* One more sample closes the energy count. */
static void take_last_sample(MeasuredRun *run)
{
    Wakeup limit = {-1, clock_monotonic() + LAST_SAMPLE_TIMEOUT};
    source_hurry(run->watch.source);
    while (!measure(run, limit) && run->watch.source && clock_monotonic() < limit.deadline)
        continue;
    if (run->watch.source && !run->summary.samples)
        console_complain("warning: the driver did not answer before the command ended");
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
    if (run->recording_file.is_open) {
        if ((run->writer = recording_writer_open(file_take(&run->recording_file), subject)))
            watch_add_sink(&run->watch, (Sink){record, run});
        else
            note_write(run, ENOMEM);
    }
    watch_add_sink(&run->watch, sink_to_summary(&run->summary));

    double began = clock_monotonic();
    measure_until_end(run);
    subject->run_seconds = value_number(clock_monotonic() - began);
    subject->exit_code = value_number(supervisor_exit_code(supervisor));

    if (run->watch.source)
        take_last_sample(run);
    watch_close(&run->watch);
    if (run->writer)
        note_write(run, recording_writer_close(run->writer, subject));
    summary_finish(&run->summary);
}
