#include "cli/command.h"
#include "cli/session.h"
#include "codec/json.h"
#include "codec/kernel_json.h"
#include "model/kernels/comparable.h"
#include "view/table/kernel_table.h"
#include "view/text/cells.h"
#include "view/text/palette.h"

#include <unistd.h>

#define HOME_AND_CLEAR "\033[H\033[J"

enum {
    MOST_KERNELS = 20,
    MOST_KERNELS_OF_SEVERAL = 5, /* for each job, where there are several */
    MOST_RANKS = 16,
    LEAST_KERNELS = 3,
};

static bool is_running(const TracedProcess *process, const void *context)
{
    (void)context;
    return !process->has_ended;
}

/* A process without a job is a job of its own. */
static bool is_in_job_of(const TracedProcess *process, const void *context)
{
    const TracedProcess *member = context;
    return !process->has_ended &&
           (member->job[0] ? text_equal(process->job, member->job) : process == member);
}

static void add_jobs(Page *page, const KernelProfile *profile, const KernelReport *all,
                     bool is_recent, KernelLayout layout)
{
    for (size_t first = 0; first < all->processes.count;) {
        KernelReport job = kernel_report_make_comparable(
            profile, (KernelSelection){is_recent, is_in_job_of, all->processes.items[first]});
        if (job.processes.count < all->processes.count && !layout.has_whole_names)
            layout.most_kernels = MIN(layout.most_kernels, MOST_KERNELS_OF_SEVERAL);
        if (first)
            page_add(page);
        cell_kernel_title(page_add(page), &job, is_recent, layout.width);
        kernel_table_render(page, &job, layout);
        first += MAX(job.processes.count, 1);
        kernel_report_free(&job);
    }
}

/* Gives up kernels and ranks, and then the last lines, until it is no taller than `height`. */
static void add_fitting_jobs(Page *page, const KernelProfile *profile, const KernelReport *all,
                             KernelLayout layout, size_t height)
{
    size_t top = page->count;
    for (size_t most = MIN(height, MOST_KERNELS);; most--) {
        layout.most_kernels = most;
        layout.most_ranks = MIN(most, MOST_RANKS);
        page->count = top;
        add_jobs(page, profile, all, true, layout);
        if (page->count <= height)
            return;
        if (most <= LEAST_KERNELS)
            break;
    }
    page->count = height - 1;
    line_add(page_add(page), STYLE_FAINT, "… --job or -p shows the rest");
}

static bool print_text(const Watch *watch, const KernelProfile *profile, const KernelReport *all,
                       const Options *options, Error *error)
{
    Output output = options_output(options);
    bool is_full = options->given[OPTION_FULL];
    KernelLayout layout = {output.width, is_full ? SIZE_MAX : MOST_KERNELS,
                           is_full ? SIZE_MAX : MOST_RANKS, .has_whole_names = is_full};
    int height = console_height(STDOUT_FILENO) - 1; /* the cursor has the last line */
    Page page = {0};
    if (watch->snapshot.origin == ORIGIN_DEMO)
        cell_host_title(page_add(&page), &watch->snapshot);
    if (options->given[OPTION_WATCH] && !is_full && height > 1)
        add_fitting_jobs(&page, profile, all, layout, (size_t)height);
    else
        add_jobs(&page, profile, all, options->given[OPTION_WATCH], layout);
    if (!all->processes.count)
        page_add_no_trace(&page,
                          filter_narrows_processes(&watch->filter) ? "No traced process matches."
                          : geteuid() ? "No traced process of yours is running."
                                      : "No traced process is running.",
                          output.width);

    Buffer text = {0};
    if (options->given[OPTION_WATCH] && output.is_terminal)
        buffer_add_text(&text, HOME_AND_CLEAR);
    else if (options->given[OPTION_WATCH])
        page_add(&page);
    page_to_text(&text, &page, output.colors);
    bool written = console_write(&text, error);
    buffer_free(&text);
    page_free(&page);
    return written;
}

static bool print_json(const Snapshot *snapshot, const KernelReport *all, Error *error)
{
    Buffer out = {0};
    json_open(&out, '{');
    json_field(&out, "schema", UNIT_ID, value_number(SNAPSHOT_SCHEMA));
    json_field(&out, "time", UNIT_TIME, value_number(snapshot->time));
    json_pair(&out, "source", origin_name(snapshot->origin));
    kernel_json_write(&out, all);
    json_close(&out, '}');
    buffer_add_char(&out, '\n');
    bool written = console_write(&out, error);
    buffer_free(&out);
    return written;
}

static bool print(const Watch *watch, const KernelProfile *profile, const Options *options,
                  Error *error)
{
    KernelReport all = kernel_report_make(profile, (KernelSelection){.takes = is_running});
    bool written = options->given[OPTION_JSON] ? print_json(&watch->snapshot, &all, error)
                                               : print_text(watch, profile, &all, options, error);
    kernel_report_free(&all);
    return written;
}

static bool add_to_profile(void *profile, Watch *watch, Error *error)
{
    (void)error;
    kernel_profile_add(profile, &watch->snapshot);
    return true;
}

/* Traces are files, which can be read without a driver. */
static bool await_snapshot(Watch *watch, Error *error)
{
    if (watch_next(watch, error))
        return true;
    if (error->kind != ERROR_NO_GPU && error->kind != ERROR_NOT_ANSWERING)
        return false;
    Demand demand = watch->source->demand;
    watch->source->methods->close(watch->source);
    *error = (Error){0};
    watch->source = source_open_traces(demand, error);
    return watch->source && watch_next(watch, error);
}

static bool check_pids(const Options *options, Error *error)
{
    ARRAY_EACH (pid, options->pids)
        if (!options->given[OPTION_DEMO] && !source_process_is_running(*pid))
            return error_set(error, ERROR_FAILURE, "there is no process %d here", *pid);
    return true;
}

static ErrorKind run_kernels(const Options *options, Error *error)
{
    if (!check_pids(options, error))
        return error->kind;
    bool repeats = options->given[OPTION_WATCH];
    KernelProfile profile = {.forgets_ended = true};
    Watch watch;
    if (session_open(&watch, options, (Demand){GROUP_TRACES | GROUP_KERNELS | GROUP_JOBS},
                     repeats ? SESSION_ENDLESS : 0, error)) {
        watch_add_sink(&watch, (Sink){add_to_profile, &profile, .wants_backlog = repeats});
        while (await_snapshot(&watch, error) && print(&watch, &profile, options, error) && repeats)
            continue;
    }
    kernel_profile_free(&profile);
    watch_close(&watch);
    return error->kind;
}

const Command kernels_command = {
    .name = "kernels",
    .summary = "The CUDA kernels of processes under 'run --kernels', by GPU time. Experimental: it "
               "has not yet met a real GPU.",
    .options = OPTIONS(OPTION_JSON, OPTION_WATCH, OPTION_FULL, OPTION_USER, OPTION_PID, OPTION_JOB,
                       OPTIONS_SOURCE, OPTIONS_LOOKS),
    .examples = "warptop run --kernels -- python train.py  start a traced process\n"
                "warptop kernels                           its totals so far\n"
                "warptop kernels --job 8812 --watch        the last few seconds, live\n"
                "warptop kernels -p 41822 --full           every kernel, with its whole name\n",
    .run = run_kernels,
};
