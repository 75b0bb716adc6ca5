#include "cli/command.h"
#include "cli/limits.h"
#include "cli/notify.h"
#include "cli/session.h"
#include "codec/summary_json.h"
#include "os/io.h"
#include "view/report/html.h"
#include "view/report/text.h"
#include "view/text/palette.h"

#include "run/measured.h"
#include <errno.h>
#include <unistd.h>

typedef struct {
    MeasuredRun measured;
    Notifier notifier;
    OutputFile summary_file, page_file;
} Run;

static void abandon_files(Run *run)
{
    file_abandon(&run->measured.recording_file);
    file_abandon(&run->summary_file);
    file_abandon(&run->page_file);
}

static bool claim_files(Run *run, const Options *options, Error *error)
{
    const char *patterns[] = {options->output, options->summary, options->html};
    OutputFile *files[] = {&run->measured.recording_file, &run->summary_file, &run->page_file};
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(files) && ok; i++) {
        char path[PATH_MAX];
        if (!patterns[i])
            continue;
        ok = file_expand(path, patterns[i], source_own_rank(), error);
        for (size_t earlier = 0; ok && earlier < i; earlier++)
            if (files[earlier]->is_open && file_is(files[earlier]->fd, path))
                ok = error_set(error, ERROR_USAGE, "%s is named for two outputs", path);
        ok = ok && file_claim(files[i], path, options_file_rules(options), error);
    }
    if (!ok)
        abandon_files(run);
    file_postpone(&run->summary_file);
    file_postpone(&run->page_file);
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

static void report(Run *run, const Options *options)
{
    Summary *summary = &run->measured.summary;

    Error error = {0};
    if (!file_write_summary(&run->summary_file, summary_json_write, summary, &error))
        console_complain("warning: %s", error_text(&error).text);
    if (!file_write_summary(&run->page_file, report_html_write, summary, &error))
        console_complain("warning: %s", error_text(&error).text);
    if (options->given[OPTION_QUIET])
        return;

    Output output =
        output_inspect(STDERR_FILENO, (ColorChoice)options->color, options->given[OPTION_ASCII]);
    Page page = {0};
    Buffer text = {0};
    report_text_render(&page, summary, output.width, true);
    page_to_text(&text, &page, output.colors);
    io_write_all(STDERR_FILENO, text.data, text.length);
    buffer_free(&text);
    page_free(&page);
}

static ErrorKind run_run(const Options *options, Error *error)
{
    Run run = {.measured.summary = {describe_command(options), options->ignored}};
    if (!limits_check_usage(options, false, error) ||
        !notify_open(&run.notifier, options, VARIABLE_TRIED, error) ||
        !claim_files(&run, options, error)) {
        notifier_close(&run.notifier, NOTIFIER_USUAL_PATIENCE);
        return error->kind;
    }
    notify_point_to(&run.notifier, run.measured.recording_file.path);
    run.measured.observer = sink_to_notifier(&run.notifier);

    if (options->given[OPTION_KERNELS])
        tracing_start(&run.measured.tracing);
    int failure = supervisor_start(&run.measured.supervisor, options->operands);
    if (failure || run.measured.supervisor.exec_failure) {
        failure = failure ? failure : run.measured.supervisor.exec_failure;
        console_complain("cannot run %s: %s", options->operands[0], strerror(failure));
        tracing_stop(&run.measured.tracing);
        abandon_files(&run);
        notifier_close(&run.notifier, NOTIFIER_USUAL_PATIENCE);
        return (ErrorKind)(failure == ENOENT ? 127 : 126);
    }

    console_release(); /* the command's pipes must close when it closes them */
    io_close_inherited();
    Error trouble = {0};
    Demand demand = {RECORDING_GROUPS | (options->given[OPTION_WHY] ? GROUP_STACKS : 0),
                     RECORDING_ROWS};
    session_open(&run.measured.watch, options, demand, SESSION_ENDLESS, &trouble);
    measured_run_follow(&run.measured, &trouble);
    report(&run, options);
    ErrorKind verdict = limits_judge_summary(options, &run.measured.summary);
    summary_free(&run.measured.summary);
    notifier_close(&run.notifier, NOTIFIER_USUAL_PATIENCE);
    supervisor_imitate_death(&run.measured.supervisor);
    int exit_code = supervisor_exit_code(&run.measured.supervisor);
    return exit_code ? (ErrorKind)exit_code : verdict;
}

const Command run_command = {
    .name = "run",
    .summary = "Runs a command, and reports the GPU use of its process tree.",
    .options =
        OPTIONS(OPTION_IGNORE, OPTION_OUTPUT, OPTION_SUMMARY, OPTION_HTML, OPTION_FORCE,
                OPTION_QUIET, OPTION_WHY, OPTION_KERNELS, OPTION_FAIL_IF, OPTIONS_NOTIFY,
                OPTION_VENDOR, OPTION_INTERVAL, OPTION_TIMEOUT, OPTION_READONLY, OPTIONS_LOOKS),
    .operands = OPERANDS_COMMAND,
    .examples = "warptop run -- python train.py\n"
                "warptop run --why -o run.jsonl.gz -- torchrun --nproc-per-node 8 train.py\n"
                "warptop run --kernels -- ./app      then 'warptop kernels' in another terminal\n"
                "warptop run -o run.jsonl.gz --html run.html -- mpirun -n 4 ./app\n"
                "mpirun warptop run -q -o 'job-%h-%r.jsonl.gz' -- ./app      all nodes\n",
    .run = run_run,
};
