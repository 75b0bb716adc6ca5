#include "cli/command.h"
#include "cli/session.h"
#include "codec/snapshot_json.h"
#include "view/table/status_table.h"
#include "view/text/palette.h"

#define HOME_AND_CLEAR "\033[H\033[J"

static bool print_status(Watch *watch, const Options *options, Output output, Error *error)
{
    Hosts hosts = watch_hosts(watch);
    Buffer text = {0};
    if (options->given[OPTION_JSON] && watch_names_hosts(watch)) {
        snapshot_json_write_array(&text, hosts.items, hosts.count);
    } else if (options->given[OPTION_JSON]) {
        snapshot_json_write(&text, &watch->snapshot);
    } else {
        bool watches = options->given[OPTION_WATCH];
        Page page = {0};
        ARRAY_EACH (host, hosts) {
            if (host != hosts.items)
                page_add(&page);
            status_table_render(&page, host, output.width);
        }
        if (watches && output.is_terminal)
            buffer_add_text(&text, HOME_AND_CLEAR);
        else if (watches)
            page_add(&page);
        page_to_text(&text, &page, output.colors);
        page_free(&page);
    }
    bool written = console_write(&text, error);
    buffer_free(&text);
    return written;
}

static bool take_once(Watch *watch, double window, Error *error)
{
    Source *source = watch->source;
    if (!watch_for(watch, window, error))
        return false;
    if ((source->demand.groups & GROUP_JOBS) || !detector_moment_needs_jobs(&watch->snapshot))
        return true;
    source_show(source,
                (Shown){source->demand.groups | GROUP_JOBS, source->demand.rows, DEMAND_EVERY_GPU});
    return watch_next(watch, error);
}

static ErrorKind run_status(const Options *options, Error *error)
{
    bool watches = options->given[OPTION_WATCH];
    MetricGroups groups =
        GROUPS_FOR_FINDINGS | (watches || options->window > 0 ? GROUP_ALLOCATIONS : 0);
    if (options->given[OPTION_JSON])
        groups |= GROUPS_CHEAP | (options->window > 0 && !watches ? GROUP_PCIE : 0);
    else if (!watches && options->window == 0 && !options_name_hosts(options))
        groups &= ~GROUP_JOBS; /* the table names no jobs, so they are read only for a finding */

    Watch watch;
    Demand demand = {groups, .sparing = !options->given[OPTION_JSON]};
    if (session_open(&watch, options, demand, watches ? SESSION_ENDLESS : options->window, error)) {
        Output output = options_output(options); /* while the sampler starts */
        if (watches)
            while (watch_next(&watch, error) &&
                   print_status(&watch, options, options_output(options), error))
                continue; /* the terminal may be resized between prints */
        else if (take_once(&watch, options->window, error) &&
                 (options->given[OPTION_JSON] || session_await_rates(&watch, false, error)))
            print_status(&watch, options, output, error);
    }
    return session_close(&watch, error);
}

const Command status_command = {
    .name = "status",
    .summary = "One line per GPU, with who uses it.",
    .options = OPTIONS(OPTION_IGNORE, OPTION_JSON, OPTION_WATCH, OPTION_WINDOW, OPTIONS_FILTERS,
                       OPTIONS_HOSTS, OPTIONS_SOURCE, OPTIONS_LOOKS),
    .examples = "warptop status --watch -d 5\n"
                "warptop status --json | jq '.gpus[].memory_used_bytes'\n"
                "warptop status --json --window 2     with rates, such as CPU and PCIe use\n",
    .run = run_status,
};
