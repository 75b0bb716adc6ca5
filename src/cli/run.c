#include "cli/command.h"
#include "cli/session.h"
#include "codec/recording/writer.h"
#include "codec/summary_json.h"
#include "model/commands/secrets.h"
#include "os/clock.h"
#include "os/io.h"
#include "run/supervisor.h"
#include "store/output_file.h"
#include "view/report/html.h"
#include "view/report/text.h"
#include "view/text/output.h"
#include "view/text/palette.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#define LAST_SAMPLE_TIMEOUT 0.3 /* seconds by which a hung driver may delay the end */

/* Nothing that goes wrong with the monitoring stops the command: it is a warning, given once. */
typedef struct {
    Supervisor supervisor;
    Watch watch; /* without a source once that has failed */
    Summary summary;
    OutputFile recording_file, summary_file, page_file;
    RecordingWriter *writer;
    bool write_failed, hang_mentioned;
} Run;

static void abandon_files(Run *run)
{
    file_abandon(&run->recording_file);
    file_abandon(&run->summary_file);
    file_abandon(&run->page_file);
}

static bool claim_files(Run *run, const Options *options, Error *error)
{
    const char *patterns[] = {options->output, options->summary, options->html};
    OutputFile *files[] = {&run->recording_file, &run->summary_file, &run->page_file};
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(files) && ok; i++) {
        char path[PATH_MAX];
        ok = !patterns[i] ||
             (file_expand(path, patterns[i], error) && file_claim(files[i], path, options, error));
        for (size_t earlier = 0; ok && patterns[i] && earlier < i; earlier++)
            if (files[earlier]->is_open && file_is(files[earlier]->fd, path))
                ok = error_set(error, ERROR_USAGE, "%s is named for two outputs", path);
    }
    if (!ok)
        abandon_files(run);
    return ok;
}

static Subject describe_command(const Options *options)
{
    Subject subject = {SUBJECT_COMMAND, options->interval, .is_rank = source_own_rank() >= 0};
    Buffer words = {0};
    for (int i = 0; i < options->operand_count; i++)
        buffer_printf(&words, "%s%s", i ? " " : "", options->operands[i]);
    subject_set_command(&subject, (Span){buffer_text(&words), words.length});
    buffer_free(&words);
    return subject;
}

static void note_write(Run *run, int failure)
{
    if (failure && !run->write_failed)
        output_complain("warning: cannot write %s: %s; the recording stops here",
                        run->recording_file.path, strerror(failure));
    run->write_failed |= failure != 0;
}

/* Returns whether a snapshot came. */
static bool attend_monitor(Run *run)
{
    Error error = {0};
    SourceEvent event = run->watch.source ? watch_step(&run->watch, &error) : SOURCE_WAITING;
    if (event == SOURCE_FAILED) {
        output_complain("warning: GPU use is not measured: %s", error_text(&error).text);
        watch_close(&run->watch);
    }
    if (event != SOURCE_SNAPSHOT)
        return false;

    Snapshot *snapshot = &run->watch.snapshot;
    if (!run->hang_mentioned && snapshot_has_finding(snapshot, FINDING_DRIVER_HUNG, NULL)) {
        output_complain("warning: the driver is not answering, so some GPU use is not measured");
        run->hang_mentioned = true;
    }
    if (run->writer)
        note_write(run, recording_writer_add(run->writer, snapshot));
    else
        secrets_mask_snapshot(snapshot);
    summary_add(&run->summary, snapshot);
    return true;
}

static void wait_for_either(const Run *run, double deadline)
{
    const Source *source = run->watch.source;
    struct pollfd inputs[] = {{run->supervisor.signals, POLLIN, 0},
                              {source ? source->fd : -1, POLLIN, 0}};
    poll(inputs, COUNT_OF(inputs),
         clock_milliseconds_until(source ? MIN(source->wake_at, deadline) : deadline));
}

static void follow_command(Run *run)
{
    double began = clock_monotonic();
    for (supervisor_attend(&run->supervisor); !run->supervisor.ended;
         supervisor_attend(&run->supervisor)) {
        attend_monitor(run);
        wait_for_either(run, run->supervisor.wake_at);
    }
    run->summary.subject.run_seconds = value_number(clock_monotonic() - began);
    run->summary.subject.exit_code = value_number(supervisor_exit_code(&run->supervisor));

    /* One more sample closes the energy count. */
    double deadline = clock_monotonic() + LAST_SAMPLE_TIMEOUT;
    if (run->watch.source)
        source_hurry(run->watch.source);
    while (!attend_monitor(run) && run->watch.source && clock_monotonic() < deadline)
        io_wait(run->watch.source->fd, MIN(run->watch.source->wake_at, deadline));
    if (run->watch.source && !run->summary.samples)
        output_complain("warning: the driver did not answer before the command ended");
}

static void report(Run *run, const Options *options)
{
    Summary *summary = &run->summary;
    if (run->writer)
        note_write(run, recording_writer_close(run->writer, &summary->subject));
    summary_finish(summary);

    Error error = {0};
    if (!file_write_summary(&run->summary_file, summary_json_write, summary, &error))
        output_complain("warning: %s", error_text(&error).text);
    if (!file_write_summary(&run->page_file, report_html_write, summary, &error))
        output_complain("warning: %s", error_text(&error).text);
    if (options->given[OPTION_QUIET])
        return;

    Output output = output_open_on(STDERR_FILENO, options);
    Page page = {0};
    Buffer text = {0};
    report_text_render(&page, summary, output.width, true);
    page_to_text(&text, &page, output.colors);
    io_write_all(STDERR_FILENO, text.data, text.length);
    buffer_free(&text);
    page_free(&page);
}

/* The command's pipes must close when it closes them, not when we do. */
static void let_go_of_stdio(void)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    if (null > STDERR_FILENO)
        close(null);
}

static void start_monitoring(Run *run, const Options *options)
{
    Error error = {0};
    if (!session_open(&run->watch, options, (Demand){RECORDING_GROUPS, RECORDING_ROWS},
                      SESSION_ENDLESS, &error))
        output_complain("warning: GPU use is not measured: %s", error_text(&error).text);
    run->watch.filter = (Filter){.own_tree = true}; /* the recording keeps ignored findings */
    if (run->recording_file.is_open &&
        !(run->writer =
              recording_writer_open(file_take(&run->recording_file), &run->summary.subject)))
        note_write(run, ENOMEM);
}

static ErrorKind run_run(const Options *options, Error *error)
{
    Run run = {.summary = {describe_command(options), options->ignored}};
    if (!claim_files(&run, options, error))
        return error->kind;

    int failure = supervisor_start(&run.supervisor, options->operands, &signals_ignored_by_us);
    if (failure || run.supervisor.exec_failure) {
        failure = failure ? failure : run.supervisor.exec_failure;
        output_complain("cannot run %s: %s", options->operands[0], strerror(failure));
        abandon_files(&run);
        return (ErrorKind)(failure == ENOENT ? 127 : 126);
    }

    let_go_of_stdio();
    start_monitoring(&run, options);
    follow_command(&run);
    watch_close(&run.watch);
    report(&run, options);
    summary_free(&run.summary);
    supervisor_imitate_death(&run.supervisor);
    return (ErrorKind)supervisor_exit_code(&run.supervisor);
}

const Command run_command = {
    .name = "run",
    .summary = "Runs a command, and reports the GPU use of its process tree.",
    .options =
        OPTIONS(OPTION_IGNORE, OPTION_OUTPUT, OPTION_SUMMARY, OPTION_HTML, OPTION_FORCE,
                OPTION_QUIET, OPTION_INTERVAL, OPTION_TIMEOUT, OPTION_READONLY, OPTIONS_LOOKS),
    .operands = OPERANDS_COMMAND,
    .examples = "warptop run -- python train.py\n"
                "warptop run -o run.jsonl.gz --html run.html -- mpirun -n 4 ./app\n"
                "mpirun warptop run -q -o 'job-%h-%r.jsonl.gz' -- ./app      all nodes\n",
    .run = run_run,
};
