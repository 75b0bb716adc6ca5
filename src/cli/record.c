#include "cli/command.h"
#include "cli/notify.h"
#include "cli/session.h"
#include "codec/recording/format.h"
#include "os/signals.h"
#include "watch/sinks.h"

static bool any_is_running(const PidList *pids)
{
    ARRAY_EACH (pid, *pids)
        if (source_process_is_running(*pid))
            return true;
    return false;
}

static void reject_pids(const PidList *pids, Error *error)
{
    Buffer list = {0};
    ARRAY_EACH (pid, *pids)
        buffer_printf(&list, "%s%d", list.length ? "," : "", *pid);
    error_set(error, ERROR_FAILURE, "there is no process %s", buffer_text(&list));
    buffer_free(&list);
}

static void record_until_done(Watch *watch, const Options *options, const PidList *pids,
                              Error *error)
{
    Wakeup ending = {signals_catch_endings(), INFINITY};
    double end = INFINITY;
    while (!ending.has_input && !error->kind) {
        if (watch_wait(watch, &ending, error) != SOURCE_SNAPSHOT)
            continue;
        if (options->duration > 0 && isinf(end))
            end = watch->snapshot.uptime + options->duration;
        if (watch->snapshot.uptime >= end - MIN(options->interval, options->duration) / 10 ||
            (pids && !any_is_running(pids)))
            return;
        source_schedule(watch->source, MIN(watch->source->due_at, end));
    }
}

static ErrorKind run_record(const Options *options, Error *error)
{
    Filter filter = options_filter(options);
    const PidList *pids =
        (options->given[OPTION_DEMO] || options_name_hosts(options)) ? NULL : filter.pids;
    if (!options->output)
        error_set(error, ERROR_USAGE, "name the recording with -o FILE");
    else if (options->keep && options->rotate_size == 0 && options->rotate_time == 0)
        error_set(error, ERROR_USAGE, "--keep needs --rotate-size or --rotate-time");
    else if (pids && !any_is_running(pids))
        reject_pids(pids, error);

    Recorder recorder = {
        {filter_narrows_processes(&filter) ? SUBJECT_SELECTION : SUBJECT_MACHINE,
         options->interval},
        {options->rotate_size, options->rotate_time, options->keep},
        options_file_rules(options),
    };
    Watch watch = {0};
    Notifier notifier = {0};
    if (!error->kind && notify_open(&notifier, options, VARIABLE_TRIED, error) &&
        file_expand(recorder.path, options->output, source_own_rank(), error) &&
        recorder_open(&recorder, error) &&
        session_open(&watch, options,
                     (Demand){RECORDING_GROUPS | GROUP_ALLOCATIONS, RECORDING_ROWS},
                     SESSION_ENDLESS, error)) {
        watch_add_sink(&watch, sink_to_recorder(&recorder));
        watch_add_sink(&watch, sink_to_notifier(&notifier));
        if (options->rotate_size == 0 && options->rotate_time == 0)
            notify_point_to(&notifier, recorder.path);
        record_until_done(&watch, options, pids, error);
    }
    recorder_close(&recorder, error);
    notifier_close(&notifier, NOTIFIER_USUAL_PATIENCE);
    if (!error->kind && !snapshot_answers(&watch.snapshot))
        console_complain("a GPU or host was lost or not answering when the recording ended");
    return session_close(&watch, error);
}

const Command record_command = {
    .name = "record",
    .summary = "Records the machine, or what the filters select.",
    .options =
        OPTIONS(OPTION_OUTPUT, OPTION_DURATION, OPTION_ROTATE_SIZE, OPTION_ROTATE_TIME, OPTION_KEEP,
                OPTION_FORCE, OPTIONS_NOTIFY, OPTIONS_FILTERS, OPTIONS_HOSTS, OPTIONS_SOURCE),
    .examples = "warptop record -o job.jsonl.gz -p 41810              until that process ends\n"
                "warptop record -o gpus.jsonl.gz --rotate-time 1d --keep 30\n",
    .run = run_record,
};
