#include "cli/command.h"
#include "cli/session.h"
#include "codec/snapshot_json.h"
#include "view/table/jobs_table.h"
#include "view/text/cells.h"
#include "watch/sinks.h"

#define USUAL_WINDOW 3.0 /* seconds */

static void print_json(const Snapshot *snapshot, Error *error)
{
    Buffer text = {0};
    snapshot_json_write_jobs(&text, snapshot);
    console_write(&text, error);
    buffer_free(&text);
}

static void print_table(const Snapshot *snapshot, const Options *options, Error *error)
{
    Output output = options_output(options);
    Page page = {0};
    if (snapshot->origin == ORIGIN_DEMO)
        cell_host_title(page_add(&page), snapshot);
    jobs_table_render(&page, snapshot, output.width);
    output_write_page(&output, &page, error);
    page_free(&page);
}

static bool average_over(Watch *watch, double window, Means *means, Error *error)
{
    watch_add_sink(watch, sink_to_means(means));
    if (!watch_for(watch, window, error))
        return false;
    means_apply(means, &watch->snapshot);
    return true;
}

static ErrorKind run_jobs(const Options *options, Error *error)
{
    /* The demo brings its past. */
    double window = options->given[OPTION_WINDOW] || options->given[OPTION_DEMO] ? options->window
                                                                                 : USUAL_WINDOW;
    Watch watch;
    Means means = {0};
    if (session_open(&watch, options,
                     (Demand){GROUPS_FOR_FINDINGS | GROUP_ACTIVITY | GROUP_ALLOCATIONS}, window,
                     error) &&
        average_over(&watch, window, &means, error)) {
        if (options->given[OPTION_JSON])
            print_json(&watch.snapshot, error);
        else
            print_table(&watch.snapshot, options, error);
    }
    means_free(&means);
    return session_close(&watch, error);
}

const Command jobs_command = {
    .name = "jobs",
    .summary = "Jobs, their ranks and what looks wrong, after watching for 3 s.",
    .options = OPTIONS(OPTION_IGNORE, OPTION_JSON, OPTION_WINDOW, OPTIONS_FILTERS, OPTIONS_HOSTS,
                       OPTIONS_SOURCE, OPTIONS_LOOKS),
    .examples = "warptop jobs --job 8812 --window 30      a surer verdict on stragglers\n"
                "warptop jobs --json | jq -r '.findings[].message'\n",
    .run = run_jobs,
};
