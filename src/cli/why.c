#include "cli/command.h"
#include "cli/session.h"
#include "codec/why_json.h"
#include "os/names.h"
#include "view/table/why_table.h"
#include "view/text/cells.h"
#include "watch/sinks.h"

#include <unistd.h>

/* In seconds. */
#define USUAL_WINDOW 5.0
#define USUAL_INTERVAL 0.5

#define LEAST_SNAPSHOTS 10

/* A pid may be that of one rank, so the inquiry chooses by pids and the watch keeps them all. */
static Options settle_options(const Options *given, Buffer *own_user)
{
    Options options = *given;
    options.given[OPTION_PID] = false;
    options.pids = (PidList){0};
    if (!given->given[OPTION_WINDOW] && !given->given[OPTION_DEMO]) /* the demo brings its past */
        options.window = USUAL_WINDOW;

    /* Sampling begins with the second snapshot, so a window needs several. */
    double longest = MAX(options.window / LEAST_SNAPSHOTS, USUAL_INTERVAL);
    options.interval =
        given->given[OPTION_INTERVAL] ? MIN(given->interval, longest) : USUAL_INTERVAL;

    if (!given->pids.count && !given->given[OPTION_JOB] && !given->given[OPTION_USER] &&
        !given->given[OPTION_DEMO]) {
        /* Other hosts may number their users differently. */
        const char *name = options_name_hosts(given) ? names_own_user() : NULL;
        buffer_add_text(own_user, name ? name : format_fixed(geteuid(), 0).text);
        options.users = *own_user;
        options.given[OPTION_USER] = true;
    }
    return options;
}

static bool check_options(const Options *options, Error *error)
{
    if (options->given[OPTION_NATIVE] && options->given[OPTION_READONLY])
        return error_set(error, ERROR_USAGE,
                         "--native stops processes briefly, which --readonly forbids");
    ARRAY_EACH (pid, options->pids)
        if (!options_name_hosts(options) && !options->given[OPTION_DEMO] &&
            !source_process_is_running(*pid))
            return error_set(error, ERROR_FAILURE, "there is no process %d here", *pid);
    return true;
}

static void print_text(const Snapshot *snapshot, const Explanations *jobs, const Options *options,
                       Error *error)
{
    Output output = options_output(options);
    Page page = {0};
    if (snapshot->origin == ORIGIN_DEMO)
        cell_host_title(page_add(&page), snapshot);
    why_table_render(&page, jobs, output.width);
    if (!jobs->count)
        line_add(page_add(&page), STYLE_FAINT,
                 options->given[OPTION_USER]
                     ? "That user has no job on a GPU."
                     : "You have no job on a GPU. --user, --job or --pid names another's.");
    ARRAY_EACH (finding, snapshot->findings)
        if (value_int(finding->kind) == FINDING_HOST_UNREACHABLE)
            page_add_finding(&page, finding, CURES_NONE, output.width);
    page_add_caveats(&page, snapshot, output.width);
    output_write_page(&output, &page, error);
    page_free(&page);
}

/* Returns whether any job is unwell. */
static bool answer(const Inquiry *inquiry, const Options *options, Error *error)
{
    Explanations jobs = {0};
    Buffer json = {0};
    inquiry_explain(inquiry, &jobs);
    if (!jobs.count && options->given[OPTION_JOB] && snapshot_answers(&inquiry->judged)) {
        error_set(error, ERROR_FAILURE,
                  "no GPU process belongs to '%s'; 'warptop jobs' lists the jobs",
                  buffer_text(&options->jobs));
    } else if (options->given[OPTION_JSON]) {
        why_json_write(&json, inquiry, &jobs);
        console_write(&json, error);
    } else {
        print_text(&inquiry->judged, &jobs, options, error);
    }
    bool is_unwell = jobs.count && jobs.items->outcome == OUTCOME_FINDING;
    buffer_free(&json);
    explanations_free(&jobs);
    return is_unwell;
}

static ErrorKind run_why(const Options *given, Error *error)
{
    if (!check_options(given, error))
        return error->kind;
    Buffer own_user = {0};
    Options options = settle_options(given, &own_user);
    Demand demand = {GROUPS_FOR_FINDINGS | INQUIRY_GROUPS, given->pids.count ? ROWS_ANCESTORS : 0,
                     .native = given->given[OPTION_NATIVE]};
    Inquiry inquiry = {given->pids.count ? &given->pids : NULL, .ignored = given->ignored,
                       .window = options.window};
    Watch watch;
    bool is_unwell = false;
    if (session_open(&watch, &options, demand, options.window, error)) {
        watch_add_sink(&watch, sink_to_inquiry(&inquiry));
        is_unwell = watch_for(&watch, options.window, error) && answer(&inquiry, given, error);
    }
    inquiry_free(&inquiry);
    ErrorKind result = session_close(&watch, error);
    buffer_free(&own_user);
    return is_unwell && !error->kind ? ERROR_NOT_WELL : result;
}

const Command why_command = {
    .name = "why",
    .summary = "Why a job is slow, hung or dying, and at which line, after 5 s.",
    .options = OPTIONS(OPTION_JSON, OPTION_NATIVE, OPTION_WINDOW, OPTION_USER, OPTION_PID,
                       OPTION_JOB, OPTION_IGNORE, OPTIONS_HOSTS, OPTIONS_SOURCE, OPTIONS_LOOKS),
    .examples = "warptop why                    your own jobs\n"
                "warptop why -p 41810 --native  with the stacks of C and Fortran\n"
                "warptop why --job 8812 --hosts 'node[01-16]'\n",
    .run = run_why,
};
